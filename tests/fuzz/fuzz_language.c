/* Any text, parsed and run on a few inputs. */
#include "properties.h"

#include <stdlib.h>

/* Long enough to be fused, and one of them strided. */
static rv_array *inputs(rv_ctx *cx) {
    enum { ROWS = 3, COLUMNS = 100 };
    static uint8_t bytes[ROWS * COLUMNS];
    static float floats[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++) bytes[i] = (uint8_t)(i * 37), floats[i] = (float)(i % 17) - 4.5f;
    rv_wrap_options transposed = {.strides = (int64_t[]){sizeof(float), ROWS * sizeof(float)}};
    rv_array *values[] = {rv_wrap(cx, bytes, RV_U8, RV_DIMS(ROWS, COLUMNS)),
                          rv_wrap_with(cx, floats, RV_F32, RV_DIMS(ROWS, COLUMNS), &transposed)};
    return rv_record(cx, (const char *[]){"U", "F"}, values, 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *source = copy_of(data, size, 1);
    rv_ctx *cx = small_context();
    bool is_incomplete = rv_is_incomplete(cx, source);
    rv_array *variables = NULL;
    rv_begin(cx);
    rv_array *value = rv_eval(cx, source, inputs(cx), size % 4 ? NULL : &variables);
    if (succeeded(cx, value)) {
        require(cx, !is_incomplete, "a program that runs is complete");
        rv_array *text = rv_to_json(cx, value);
        if (succeeded(cx, text))
            require(cx, rv_from_json(cx, rv_to_string(cx, text), (size_t)rv_length(text)), "a result prints as JSON");
    }
    rv_end(cx);
    finish(cx);
    free(source);
    return 0;
}
