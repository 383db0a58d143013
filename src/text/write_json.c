/* Writing values as JSON, spaced as Python's json.dumps does it, through a buffer that is passed on when full. */
#include "array/scope.h"
#include "coerce/parts.h"
#include "run/reader.h"

#include <ravel/text.h>
#include <stdio.h>
#include <string.h>

enum { BUFFER_BYTES = 1 << 16 };

typedef struct writer {
    rv_ctx *cx;
    rv_sink *write;
    void *user;
    char *buffer;
    size_t used;
} writer;

/* A numeric array's elements, handed out one at a time. */
typedef struct cursor {
    const rv_array *array;
    rv_reader *reader;
    const char *block;
    int64_t position;
} cursor;

static bool flush(writer *json) {
    size_t bytes = json->used;
    json->used = 0;
    if (!rv_proceed(json->cx)) return false;
    rv_call_out(json->cx);
    bool written = json->write(json->user, json->buffer, bytes);
    rv_call_returned(json->cx);
    return written || rv_fail(json->cx, RV_ERROR_FILE, "cannot write the text");
}

/* `bytes` is small. */
static inline bool put_bytes(writer *json, const char *text, size_t bytes) {
    if (json->used + bytes > BUFFER_BYTES && !flush(json)) return false;
    memcpy(json->buffer + json->used, text, bytes);
    json->used += bytes;
    return true;
}

static inline bool put(writer *json, const char *text) { return put_bytes(json, text, strlen(text)); }

static bool put_escape(writer *json, char c) {
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *found = memchr(special, c, sizeof special - 1);
    char text[8];
    if (found) return put_bytes(json, (char[]){'\\', letters[found - special]}, 2);
    snprintf(text, sizeof text, "\\u%04x", (unsigned char)c);
    return put(json, text);
}

/* DEL and U+0080 to U+009F are escaped too, since terminals act on them. */
static bool put_string(writer *json, const rv_array *string) {
    bool ok = put(json, "\"");
    for (const char *at = string->data, *end = at + string->size; ok && at < end; at++) {
        bool high_control = (unsigned char)*at == 0xc2 && at + 1 < end && (unsigned char)at[1] < 0xa0;
        at += high_control;
        bool escaped = high_control || (unsigned char)*at < ' ' || *at == 0x7f || *at == '"' || *at == '\\';
        ok = escaped ? put_escape(json, *at) : put_bytes(json, at, 1);
    }
    return ok && put(json, "\"");
}

static bool put_element(writer *json, cursor *elements) {
    const rv_array *array = elements->array;
    int64_t position = elements->position++, within = position % RV_BLOCK;
    if (within == 0)
        elements->block = elements->reader
                              ? rv_read(elements->reader, 0, position, rv_lesser(RV_BLOCK, array->size - position))
                              : array->data;
    if (json->used + RV_ELEMENT_TEXT_BYTES > BUFFER_BYTES && !flush(json)) return false;
    const char *element = elements->block + within * rv_width(array->dtype);
    json->used += (size_t)rv_format_element(json->buffer + json->used, element, array->dtype);
    return true;
}

static bool put_axis(writer *json, cursor *elements, int axis) {
    if (axis == elements->array->rank) return put_element(json, elements);
    bool ok = put(json, "[");
    for (int64_t i = 0; ok && i < elements->array->shape[axis]; i++)
        ok = (i == 0 || put(json, ", ")) && put_axis(json, elements, axis + 1);
    return ok && put(json, "]");
}

/* Takes a numeric array, or an empty one of any kind. */
static bool put_array(writer *json, rv_array *array) {
    cursor elements = {.array = array};
    if (array->size <= 1) return put_axis(json, &elements, 0);
    rv_frame frame = rv_enter(json->cx, NULL);
    elements.reader = rv_reader_open(json->cx, array, array->dtype, 1);
    bool ok = elements.reader && put_axis(json, &elements, 0);
    rv_leave(json->cx, frame, NULL);
    return ok;
}

static bool put_complex(writer *json, rv_array *z) {
    rv_frame frame = rv_enter(json->cx, NULL);
    rv_parts parts = rv_parts_of(json->cx, z);
    bool ok = parts.imag && put(json, "{\"real\": ") && put_array(json, parts.real) && put(json, ", \"imag\": ") &&
              put_array(json, parts.imag) && put(json, "}");
    rv_leave(json->cx, frame, NULL);
    return ok;
}

static bool put_value(writer *json, rv_array *value);

static bool put_field(writer *json, rv_array *record, int64_t index) {
    rv_frame frame = rv_enter(json->cx, NULL);
    rv_array *value = rv_field_at(json->cx, record, index);
    bool ok = value && put_string(json, rv_field_name(record, index)) && put(json, ": ") && put_value(json, value);
    rv_leave(json->cx, frame, NULL);
    return ok;
}

static bool put_item(writer *json, rv_array *list, int64_t index) {
    if (!list->packed) return put_value(json, list->cells[index]);
    rv_frame frame = rv_enter(json->cx, NULL);
    rv_array *row = rv_item(json->cx, list, index);
    bool ok = row && put_value(json, row);
    rv_leave(json->cx, frame, NULL);
    return ok;
}

static bool put_cells(writer *json, rv_array *holder) {
    bool is_list = holder->kind == RV_LIST, ok = put(json, is_list ? "[" : "{");
    for (int64_t i = 0; ok && i < holder->size; i++)
        ok = (i == 0 || put(json, ", ")) && (is_list ? put_item(json, holder, i) : put_field(json, holder, i));
    return ok && put(json, is_list ? "]" : "}");
}

static bool put_value(writer *json, rv_array *value) {
    switch (value->kind) {
    case RV_NULL: return put(json, "null");
    case RV_STRING: return put_string(json, value);
    case RV_RECORD: return put_cells(json, value);
    case RV_LIST: return value->size ? put_cells(json, value) : put_array(json, value);
    case RV_FUNCTION: return rv_fail(json->cx, RV_ERROR_TYPE, "a function cannot be written as JSON");
    default: return (rv_is_complex(value->dtype) ? put_complex : put_array)(json, value);
    }
}

rv_status rv_write_json(rv_ctx *cx, rv_array *value, rv_sink *write, void *user) {
    rv_frame frame = rv_enter_with_complex(cx, "toJson");
    if (rv_known(cx, value) && rv_present(cx, write ? value : NULL)) {
        writer json = {cx, write, user, rv_scratch(cx, BUFFER_BYTES, 1), 0};
        if (json.buffer && put_value(&json, value)) flush(&json);
    }
    rv_leave(cx, frame, NULL);
    return rv_error(cx);
}

/* The text so far is in a list of one string, which outlives the frames that the writer enters and leaves. */
typedef struct collector {
    rv_ctx *cx;
    rv_array *holder;
    int64_t used;
} collector;

static bool collect(void *user, const char *text, size_t bytes) {
    collector *all = user;
    const rv_array *string = all->holder->cells[0];
    if (!string || all->used + (int64_t)bytes > string->size) {
        rv_array *larger = rv_new_string(all->cx, 2 * all->used + (int64_t)bytes);
        if (larger && string) memcpy(larger->data, string->data, (size_t)all->used);
        if (!rv_put(all->cx, all->holder, 0, larger)) return false;
    }
    memcpy(all->holder->cells[0]->data + all->used, text, bytes);
    all->used += (int64_t)bytes;
    return true;
}

rv_array *rv_to_json(rv_ctx *cx, rv_array *value) {
    rv_frame frame = rv_enter_with_complex(cx, "toJson");
    collector all = {cx, rv_known(cx, value) ? rv_new_list(cx, 1) : NULL, 0};
    bool ok = all.holder && rv_write_json(cx, value, collect, &all) == RV_OK;
    return rv_leave(cx, frame, ok ? rv_string_sized(cx, all.holder->cells[0]->data, (size_t)all.used) : NULL);
}
