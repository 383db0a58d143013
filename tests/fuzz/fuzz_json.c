/* Any bytes as JSON. What reads must survive printing, and agree with the language and with strtod. */
#include "properties.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rv_ctx *cx = small_context();
    char *terminated = copy_of(data, size, 1);
    rv_array *value = rv_from_json(cx, (const char *)data, size);
    if (succeeded(cx, value)) {
        if (rv_dtype_of(value) == RV_F64 && rv_dims_of(value).rank == 0) {
            double read = rv_to_float(cx, value);
            require(cx,
                    read == strtod(terminated + strspn(terminated, "\xef\xbb\xbf"), NULL) || strstr(terminated, "NaN"),
                    "a float is rounded correctly");
        }
        const char *text = rv_to_string(cx, rv_to_json(cx, value));
        require(cx, text, "what is read can be printed");
        if (rv_error(cx) == RV_OK) {
            require_same_text(cx, value, rv_from_json(cx, text, strlen(text)), "what is printed reads back");
            require_same_text(cx, value, rv_eval(cx, text, NULL, NULL), "JSON is a program with the same value");
        }
    }
    finish(cx);
    free(terminated);
    return 0;
}
