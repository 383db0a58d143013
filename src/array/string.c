/* Strings, and null. */
#include "array/describe.h"
#include "array/scope.h"

#include <string.h>

rv_array *rv_null(rv_ctx *cx) { return rv_new_value(cx, RV_NULL, 0, 0, 0); }

rv_array *rv_string_sized(rv_ctx *cx, const char *text, size_t bytes) {
    rv_array *string = !bytes || rv_given(cx, text) ? rv_new_string(cx, (int64_t)bytes) : NULL;
    if (string && bytes) memcpy(string->data, text, bytes);
    return string;
}

rv_array *rv_string(rv_ctx *cx, const char *text) {
    return rv_given(cx, text) ? rv_string_sized(cx, text, strlen(text)) : NULL;
}

int rv_compare_strings(const rv_array *a, const rv_array *b) {
    /* UTF-8 bytes sort as their code points do. */
    int order = memcmp(a->data, b->data, (size_t)rv_lesser(a->size, b->size));
    return order ? (order > 0) - (order < 0) : (a->size > b->size) - (a->size < b->size);
}

const char *rv_to_string(rv_ctx *cx, rv_array *atom) {
    if (!rv_given(cx, atom)) return NULL;
    if (atom->kind == RV_STRING) return atom->data;
    return rv_fail(cx, RV_ERROR_TYPE, "expected a string, but got %s", rv_describe(atom).text);
}
