/* Arrow arrays as values. Numbers are views of Arrow's memory. Bits, strings and arrays with nulls are copied, and so
 * are offsets, which are checked on the way. */
#include "ops/arrow/arrow.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/packing.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"
#include "text/scan.h"

#include <math.h>
#include <ravel/arrange.h>
#include <ravel/map.h>
#include <stdlib.h>
#include <string.h>

/* Some of the slots of an array. With none, `array` may be NULL. */
typedef struct part {
    const rv_arrow_schema *schema;
    const rv_arrow_array *array;
    int64_t start, length; /* in its buffers */
    rv_array *owner;
    int depth;
} part;

static rv_array *import_part(rv_ctx *cx, part slots);

static void *malformed(rv_ctx *cx, const char *what) {
    return rv_fail(cx, RV_ERROR_VALUE, "in the Arrow array, %s", what);
}

static bool bit_at(const uint8_t *bits, int64_t index) { return bits[index / 8] >> (index % 8) & 1; }

/* NULL if every slot is valid. */
static const uint8_t *validity_of(part slots) {
    const uint8_t *bits =
        slots.length && slots.array->null_count && slots.array->n_buffers ? slots.array->buffers[0] : NULL;
    for (int64_t i = 0; bits && i < slots.length; i++)
        if (!bit_at(bits, slots.start + i)) return bits;
    return NULL;
}

/* One that must be there if there are any slots. */
static const void *buffer_of(rv_ctx *cx, part slots, int64_t index) {
    if (!slots.length) return NULL;
    const void *buffer = index < slots.array->n_buffers ? slots.array->buffers[index] : NULL;
    return buffer ? buffer : malformed(cx, "a buffer is missing");
}

/* Slots [start, start + length) of another array of the same import. */
static rv_array *import_other(rv_ctx *cx, part from, const rv_arrow_schema *schema, const rv_arrow_array *array,
                              int64_t start, int64_t length) {
    if (!schema || !schema->format || (length && !array)) return malformed(cx, "a child is missing");
    if (from.depth >= RV_MAX_NESTING)
        return rv_fail(cx, RV_ERROR_LIMIT, "nesting is past the limit of %d", RV_MAX_NESTING);
    if (array && (array->offset < 0 || array->length < 0 || array->offset > (INT64_MAX >> 5) - array->length))
        return malformed(cx, "a length or an offset is out of range");
    if (array && (array->n_children != schema->n_children || (array->n_buffers && !array->buffers)))
        return malformed(cx, "the buffers or children are not those of the schema");
    if (length && length > array->length - start) return malformed(cx, "the offsets pass the end of the values");
    part slots = {schema, array, length ? array->offset + start : 0, length, from.owner, from.depth + 1};
    return rv_proceed(cx) ? import_part(cx, slots) : NULL;
}

static rv_array *import_child(rv_ctx *cx, part slots, int64_t index, int64_t start, int64_t length) {
    if (index >= slots.schema->n_children || !slots.schema->children) return malformed(cx, "a child is missing");
    const rv_arrow_array *child = slots.array && slots.array->children ? slots.array->children[index] : NULL;
    return import_other(cx, slots, slots.schema->children[index], child, start, length);
}

static rv_array *import_numbers(rv_ctx *cx, part slots, rv_dtype dtype) {
    const uint8_t *data = buffer_of(cx, slots, 1);
    if (data && dtype != RV_BOOL)
        return rv_new_alias(cx, slots.owner, data + slots.start * rv_width(dtype), dtype, 1, &slots.length, NULL);
    rv_array *bools = rv_new_vector(cx, dtype, slots.length);
    for (int64_t i = 0; bools && data && i < slots.length; i++) bools->data[i] = (char)bit_at(data, slots.start + i);
    return bools;
}

/* As i64 that start at 0. `first` is what they started at. */
static rv_array *import_offsets(rv_ctx *cx, part slots, bool are_wide, int64_t *first) {
    const char *data = buffer_of(cx, slots, 1);
    rv_array *offsets = rv_new_vector(cx, RV_I64, slots.length + 1);
    if (!offsets) return NULL;
    int64_t *at = (int64_t *)offsets->data, before = at[0] = *first = 0;
    for (int64_t i = 0; data && i <= slots.length; i++) {
        int64_t wide = 0;
        int32_t narrow = 0;
        if (are_wide) memcpy(&wide, data + 8 * (slots.start + i), 8);
        if (!are_wide) memcpy(&narrow, data + 4 * (slots.start + i), 4);
        int64_t offset = are_wide ? wide : narrow;
        if (offset < before) return malformed(cx, "the offsets decrease, or are negative");
        if (i == 0) *first = offset;
        at[i] = (before = offset) - *first;
    }
    return offsets;
}

/* A view holds a short string itself, and says where a longer one is. NULL after an error. */
static const char *viewed_text(rv_ctx *cx, part slots, const char *view, int64_t *bytes) {
    enum { LONGEST_INLINE = 12, OTHER_BUFFERS = 3 };
    int32_t fields[4];
    memcpy(fields, view, sizeof fields);
    *bytes = fields[0];
    if (*bytes >= 0 && *bytes <= LONGEST_INLINE) return view + 4;
    int64_t buffers = slots.array->n_buffers - OTHER_BUFFERS, size = 0;
    const char *sizes = slots.array->buffers[slots.array->n_buffers - 1];
    if (*bytes < 0 || fields[2] < 0 || fields[2] >= buffers || !sizes)
        return malformed(cx, "a string view is out of range");
    memcpy(&size, sizes + 8 * (int64_t)fields[2], 8);
    const char *text = buffer_of(cx, slots, 2 + (int64_t)fields[2]);
    if (fields[3] < 0 || fields[3] + *bytes > size) return malformed(cx, "a string passes the end of its buffer");
    return text ? text + fields[3] : NULL;
}

static bool is_utf8(const char *text, int64_t bytes) { return rv_skip_utf8(text, text + bytes) == text + bytes; }

static rv_array *import_strings(rv_ctx *cx, part slots) {
    if (!slots.length) return rv_new_empty_list(cx, 1, &slots.length);
    bool are_views = slots.schema->format[0] == 'v';
    int64_t first = 0;
    const rv_array *offsets = are_views ? NULL : import_offsets(cx, slots, slots.schema->format[0] == 'U', &first);
    const int64_t *at = offsets ? (const int64_t *)offsets->data : NULL;
    const char *data = are_views ? buffer_of(cx, slots, 1) : at && at[slots.length] ? buffer_of(cx, slots, 2) : NULL;
    const uint8_t *valid = validity_of(slots);
    rv_array *list = rv_new_list(cx, slots.length);
    for (int64_t i = 0; i < slots.length && !rv_failed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        bool is_null = valid && !bit_at(valid, slots.start + i); /* and so may hold any bytes */
        int64_t bytes = at && !is_null ? at[i + 1] - at[i] : 0;
        const char *text = at && bytes ? data + first + at[i] : "";
        if (are_views && !is_null) text = viewed_text(cx, slots, data + 16 * (slots.start + i), &bytes);
        if (text && !is_utf8(text, bytes)) text = malformed(cx, "a string is not UTF-8");
        if (text) rv_put(cx, list, i, rv_string_sized(cx, text, (size_t)bytes));
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : list;
}

typedef rv_array *column_maker(rv_ctx *cx, rv_array *column, const void *state);

/* What `make` gives for an array, or for each column of a table. */
static rv_array *by_columns(rv_ctx *cx, rv_array *value, column_maker *make, const void *state) {
    if (!value || value->kind != RV_RECORD) return value ? make(cx, value, state) : NULL;
    rv_array **columns = rv_scratch(cx, value->size, sizeof *columns);
    for (int64_t i = 0; columns && i < value->size; i++) columns[i] = by_columns(cx, value->cells[i], make, state);
    return rv_failed(cx) ? NULL : rv_new_record(cx, rv_field_names(value), columns, value->size);
}

static rv_array *cut_at(rv_ctx *cx, rv_array *values, const void *offsets) {
    return rv_cut(cx, (rv_array *)offsets, values, true);
}

static rv_array *import_lists(rv_ctx *cx, part slots) {
    int64_t first = 0;
    rv_array *offsets = import_offsets(cx, slots, slots.schema->format[1] == 'L', &first);
    if (!offsets) return NULL;
    return by_columns(cx, import_child(cx, slots, 0, first, ((int64_t *)offsets->data)[slots.length]), cut_at, offsets);
}

/* The type gives the rows their length, so numbers are a matrix. */
static rv_array *fold_into(rv_ctx *cx, rv_array *values, const void *state) {
    const int64_t *sizes = state;
    int64_t shape[RV_MAX_RANK + 1] = {sizes[0], sizes[1]};
    memcpy(shape + 2, values->shape + 1, (size_t)(values->rank - 1) * sizeof *shape);
    if (rv_is_dense(values)) return rv_new_view(cx, values, values->data, values->rank + 1, shape, NULL);
    rv_array *offsets = rv_new_vector(cx, RV_I64, sizes[0] + 1);
    for (int64_t i = 0; offsets && i <= sizes[0]; i++) ((int64_t *)offsets->data)[i] = i * sizes[1];
    return rv_cut(cx, offsets, values, true);
}

static rv_array *import_fixed_lists(rv_ctx *cx, part slots) {
    int64_t width = strtoll(slots.schema->format + strlen("+w:"), NULL, 10), end = 0;
    if (width < 0 || __builtin_mul_overflow(slots.start + slots.length, width, &end))
        return malformed(cx, "the size of a list is out of range");
    rv_array *values = import_child(cx, slots, 0, slots.start * width, slots.length * width);
    return by_columns(cx, values, fold_into, (int64_t[]){slots.length, width});
}

static rv_array *import_table(rv_ctx *cx, part slots) {
    int64_t count = slots.schema->n_children;
    rv_array **columns = rv_scratch(cx, count, 2 * sizeof *columns);
    for (int64_t i = 0; i < count && !rv_failed(cx); i++) {
        columns[i] = import_child(cx, slots, i, slots.start, slots.length);
        const rv_arrow_schema *field = slots.schema->children ? slots.schema->children[i] : NULL;
        const char *name = field && field->name ? field->name : "";
        size_t bytes = strlen(name);
        if (!is_utf8(name, (int64_t)bytes)) return malformed(cx, "the name of a column is not UTF-8");
        if (!(columns[count + i] = rv_string_sized(cx, name, bytes))) rv_elaborate(cx, ", in column \"%.60s\"", name);
    }
    return rv_failed(cx) ? NULL : rv_new_record(cx, columns + count, columns, count);
}

static rv_array *import_nulls(rv_ctx *cx, int64_t length) {
    rv_array *list = rv_new_list(cx, length), *null = rv_null(cx);
    for (int64_t i = 0; i < length && !rv_failed(cx); i++) rv_put(cx, list, i, null);
    return rv_pack(cx, list);
}

static rv_array *pick(rv_ctx *cx, rv_array *entries, const void *codes) {
    return rv_items_at(cx, entries, (rv_array *)codes);
}

static rv_array *decoded(rv_ctx *cx, part slots, rv_array *codes) {
    const rv_arrow_array *dictionary = slots.length ? slots.array->dictionary : NULL;
    if (!codes || !rv_is_integer(codes->dtype)) return malformed(cx, "a dictionary's indices are not integers");
    if (!(codes = rv_copy(cx, codes, RV_I64))) return NULL;
    int64_t size = dictionary ? dictionary->length : 0, *each = (int64_t *)codes->data;
    const uint8_t *valid = validity_of(slots);
    for (int64_t i = 0; i < slots.length; i++) {
        if (valid && !bit_at(valid, slots.start + i)) {
            each[i] = 0;
        } else if (each[i] < 0 || each[i] >= size) {
            return malformed(cx, "an index passes the end of the dictionary");
        }
    }
    rv_array *entries = import_other(cx, slots, slots.schema->dictionary, dictionary, 0, size);
    if (!entries || size || !slots.length) return by_columns(cx, entries, pick, codes);
    bool takes_nan = rv_is_float(entries->dtype) && entries->rank == 1; /* every slot is null */
    return takes_nan ? rv_zeros(cx, RV_DIMS(slots.length), entries->dtype) : import_nulls(cx, slots.length);
}

static rv_array *with_nulls(rv_ctx *cx, rv_array *value, const void *state) {
    const part *slots = state;
    const uint8_t *valid = slots->array->buffers[0];
    if (rv_is_float(value->dtype) && value->rank == 1) {
        rv_array *copy = rv_copy(cx, value, value->dtype), *nan = rv_as(cx, rv_float(cx, NAN), value->dtype);
        int64_t width = rv_width(value->dtype);
        for (int64_t i = 0; nan && i < slots->length; i++)
            if (!bit_at(valid, slots->start + i)) memcpy(copy->data + i * width, nan->data, (size_t)width);
        return copy;
    }
    rv_array *list = rv_new_list(cx, slots->length), *null = rv_null(cx);
    for (int64_t i = 0; i < slots->length && !rv_failed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_put(cx, list, i, bit_at(valid, slots->start + i) ? rv_item(cx, value, i) : null);
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : list;
}

static const char *kind_of(const char *format) {
    static const char *const kinds[][2] = {
        {"t", "dates, times and durations"}, {"d:", "decimals"},  {"+m", "maps"}, {"+u", "unions"},
        {"+r", "run-end encoding"},          {"+v", "list views"}};
    for (int i = 0; i < RV_COUNT(kinds); i++)
        if (strncmp(format, kinds[i][0], strlen(kinds[i][0])) == 0) return kinds[i][1];
    return strpbrk(format, "zZw") ? "binary data" : "type";
}

static rv_array *import_values(rv_ctx *cx, part slots) {
    const char *format = slots.schema->format;
    for (int dtype = 0; dtype < RV_DTYPES; dtype++)
        if (rv_arrow_format(dtype) && strcmp(format, rv_arrow_format(dtype)) == 0)
            return import_numbers(cx, slots, dtype);
    if (!strcmp(format, "u") || !strcmp(format, "U") || !strcmp(format, "vu")) return import_strings(cx, slots);
    if (!strcmp(format, "+l") || !strcmp(format, "+L")) return import_lists(cx, slots);
    if (!strncmp(format, "+w:", strlen("+w:"))) return import_fixed_lists(cx, slots);
    if (!strcmp(format, "+s")) return import_table(cx, slots);
    if (!strcmp(format, "n")) return import_nulls(cx, slots.length);
    return rv_fail(cx, RV_ERROR_TYPE, "Ravel lacks Arrow's %s (format \"%.40s\"); cast to numbers or strings first",
                   kind_of(format), format);
}

static rv_array *import_part(rv_ctx *cx, part slots) {
    rv_array *value = import_values(cx, slots);
    if (value && slots.schema->dictionary) value = decoded(cx, slots, value);
    return value && validity_of(slots) ? by_columns(cx, value, with_nulls, &slots) : value;
}

void rv_release_arrow_import(void *moved) {
    rv_arrow_array *array = moved;
    array->release(array);
    free(array);
}

/* A NULL `array` stands for an empty one. */
static rv_array *import_whole(rv_ctx *cx, const rv_arrow_schema *schema, rv_arrow_array *array) {
    part whole = {0};
    if (array && !array->release) return rv_fail(cx, RV_ERROR_VALUE, "the Arrow array has been released");
    if (array) {
        rv_arrow_array *moved = malloc(sizeof *moved);
        if (!moved) {
            array->release(array);
            return rv_fail(cx, RV_ERROR_MEMORY, "out of memory");
        }
        *moved = *array;
        array->release = NULL;
        whole.owner = rv_wrap_with(cx, NULL, RV_U8, RV_DIMS(0),
                                   &(rv_wrap_options){.release = rv_release_arrow_import, .user = moved});
        if (!whole.owner) return NULL;
        array = moved;
    }
    if (!rv_present(cx, schema)) return NULL;
    if (!schema->release) return rv_fail(cx, RV_ERROR_VALUE, "the Arrow schema has been released");
    return import_other(cx, whole, schema, array, 0, array ? array->length : 0);
}

rv_array *rv_from_arrow(rv_ctx *cx, const rv_arrow_schema *schema, rv_arrow_array *array) {
    rv_frame frame = rv_enter_recording(cx, "fromArrow");
    rv_present(cx, array);
    return rv_leave(cx, frame, import_whole(cx, schema, array));
}

static bool succeeded(rv_ctx *cx, rv_arrow_stream *stream, int code) {
    rv_call_returned(cx);
    if (code == 0) return true;
    const char *reason = stream->get_last_error(stream);
    return rv_fail(cx, RV_ERROR_VALUE, "the Arrow stream failed with code %d: %.600s", code, reason ? reason : "");
}

/* A chunk of fixed-size lists is a matrix unless it has a null, and concat would refuse the two shapes. */
static rv_array *joined_arrays(rv_ctx *cx, rv_array **chunks, int count) {
    bool has_matrix = false, has_list = false;
    int64_t length = 0;
    for (int i = 0; i < count; i++) {
        has_matrix |= rv_is_dense(chunks[i]) && chunks[i]->rank > 1;
        has_list |= chunks[i]->kind == RV_LIST;
        length += rv_length(chunks[i]);
    }
    if (!has_matrix || !has_list) return rv_concat(cx, chunks, count, 0);
    rv_array *list = rv_new_list(cx, length);
    for (int64_t i = 0, next = 0; i < count; i++) {
        for (int64_t k = 0; k < rv_length(chunks[i]) && !rv_failed(cx); k++) {
            rv_frame frame = rv_enter(cx, NULL);
            rv_put(cx, list, next++, rv_item(cx, chunks[i], k));
            rv_leave(cx, frame, NULL);
        }
    }
    return rv_failed(cx) ? NULL : list;
}

/* Chunks have one schema, so their tables have the same columns. */
static rv_array *joined(rv_ctx *cx, rv_array **chunks, int count) {
    if (count == 1) return chunks[0];
    if (chunks[0]->kind != RV_RECORD) return joined_arrays(cx, chunks, count);
    int64_t fields = chunks[0]->size;
    rv_array **columns = rv_scratch(cx, fields + count, sizeof *columns);
    for (int64_t field = 0; field < fields && !rv_failed(cx); field++) {
        for (int i = 0; i < count; i++) {
            if (chunks[i]->kind != RV_RECORD) return malformed(cx, "the chunks differ in type");
            columns[fields + i] = chunks[i]->cells[field];
        }
        columns[field] = joined(cx, columns + fields, count);
    }
    return rv_failed(cx) ? NULL : rv_new_record(cx, rv_field_names(chunks[0]), columns, fields);
}

static rv_array *import_chunks(rv_ctx *cx, rv_arrow_stream *stream, const rv_arrow_schema *schema) {
    rv_array **chunks = NULL;
    int count = 0;
    for (rv_arrow_array array = {0};
         rv_proceed(cx) && succeeded(cx, stream, stream->get_next(stream, &array)) && array.release;) {
        if (array.length == 0) {
            array.release(&array);
            continue;
        }
        rv_array *chunk = import_whole(cx, schema, &array);
        if ((count & (count - 1)) == 0) {
            rv_array **more = rv_scratch(cx, 2 * (int64_t)count + 1, sizeof *more);
            if (more && chunks) memcpy(more, chunks, (size_t)count * sizeof *more);
            chunks = more;
        }
        if (chunks) chunks[count++] = chunk;
    }
    return rv_failed(cx) ? NULL : chunks ? joined(cx, chunks, count) : import_whole(cx, schema, NULL);
}

rv_array *rv_from_arrow_stream(rv_ctx *cx, rv_arrow_stream *stream) {
    rv_frame frame = rv_enter_recording(cx, "fromArrow");
    rv_arrow_schema schema = {0};
    rv_array *value = NULL;
    if (rv_present(cx, stream) && !stream->release) rv_fail(cx, RV_ERROR_VALUE, "the Arrow stream has been released");
    if (!rv_failed(cx) && succeeded(cx, stream, stream->get_schema(stream, &schema))) {
        value = import_chunks(cx, stream, &schema);
        if (schema.release) schema.release(&schema);
    }
    if (stream && stream->release) stream->release(stream);
    return rv_leave(cx, frame, value);
}
