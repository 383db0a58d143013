/* Splitting a string into a list of strings, and joining one again. Each measures first, and then allocates once. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "array/scope.h"
#include "base/os.h"

#include <string.h>

static bool check_string(rv_ctx *cx, const rv_array *value, const char *what) {
    if (!rv_given(cx, value)) return false;
    if (value->kind == RV_STRING) return true;
    return rv_fail(cx, RV_ERROR_TYPE, "%s must be a string, got %s", what, rv_describe(value).text);
}

/* Where the piece that starts at `start` ends: at the next separator, or with an empty one at the next code point. */
static int64_t piece_end(const rv_array *text, int64_t start, const rv_array *separator) {
    if (separator->size > 0) {
        const char *found = rv_os_find(text->data + start, text->size - start, separator->data, separator->size);
        return found ? found - text->data : text->size;
    }
    int64_t end = start + 1;
    while (end < text->size && (text->data[end] & 0xc0) == 0x80) end++;
    return end;
}

static rv_array *split(rv_ctx *cx, const rv_array *text, const rv_array *separator) {
    /* A separator at the very end has an empty piece after it. */
    int64_t last_start = separator->size > 0 ? text->size : text->size - 1, count = 0;
    for (int64_t start = 0; start <= last_start; count++) start = piece_end(text, start, separator) + separator->size;
    rv_array *pieces = rv_new_list(cx, count);
    for (int64_t i = 0, start = 0; i < count && rv_proceed(cx); i++) {
        int64_t end = piece_end(text, start, separator);
        rv_frame frame = rv_enter(cx, NULL);
        rv_put(cx, pieces, i, rv_string_sized(cx, text->data + start, end - start));
        rv_leave(cx, frame, NULL);
        start = end + separator->size;
    }
    return pieces;
}

rv_array *rv_split(rv_ctx *cx, rv_array *text, rv_array *separator) {
    rv_frame frame = rv_enter(cx, "split");
    bool valid = check_string(cx, text, "the text") && check_string(cx, separator, "the separator");
    return rv_leave(cx, frame, valid ? split(cx, text, separator) : NULL);
}

static rv_array *join(rv_ctx *cx, const rv_array *list, const rv_array *separator) {
    if (list->rank != 1 || (list->kind != RV_LIST && list->size > 0))
        return rv_fail(cx, RV_ERROR_TYPE, "needs a list of strings, got %s", rv_describe(list).text);
    int64_t bytes = 0;
    for (int64_t i = 0; i < list->size; i++) {
        if (!check_string(cx, list->cells[i], "each item")) return NULL;
        if (__builtin_add_overflow(bytes, list->cells[i]->size + (i > 0 ? separator->size : 0), &bytes))
            return rv_fail(cx, RV_ERROR_LIMIT, "the length of the text does not fit in 64 bits");
    }
    rv_array *text = rv_new_string(cx, bytes);
    if (!text) return NULL;
    char *end = text->data;
    for (int64_t i = 0; i < list->size; i++) {
        int64_t gap = i > 0 ? separator->size : 0;
        memcpy(end, separator->data, gap);
        memcpy(end + gap, list->cells[i]->data, list->cells[i]->size);
        end += gap + list->cells[i]->size;
    }
    return text;
}

rv_array *rv_join(rv_ctx *cx, rv_array *list, rv_array *separator) {
    rv_frame frame = rv_enter(cx, "join");
    bool valid = rv_given(cx, list) && check_string(cx, separator, "the separator");
    return rv_leave(cx, frame, valid ? join(cx, list, separator) : NULL);
}
