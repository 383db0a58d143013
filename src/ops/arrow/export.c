/* Values as Arrow arrays. Contiguous numbers and offsets are shared. Each struct owns its own memory, since a consumer
 * may move a child out and release it apart. */
#include "ops/arrow/arrow.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/packing.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BUFFERS = 3 };

typedef struct held_buffers {
    rv_array *values[MOST_BUFFERS];
    const void *buffers[MOST_BUFFERS];
    rv_arrow_array children[]; /* and then pointers to them */
} held_buffers;

static void release_array(rv_arrow_array *array) {
    held_buffers *held = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (held->children[i].release) held->children[i].release(held->children + i);
    for (int i = 0; i < MOST_BUFFERS; i++) rv_release(held->values[i]);
    free(held);
    array->release = NULL;
}

static void release_schema(rv_arrow_schema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

/* Its children are blank. False if there is no memory. */
static bool new_schema(rv_arrow_schema *schema, const char *format, const char *name, int64_t count) {
    size_t format_bytes = strlen(format) + 1, name_bytes = strlen(name) + 1;
    rv_arrow_schema *children =
        calloc(1, (size_t)count * (sizeof *schema + sizeof(void *)) + format_bytes + name_bytes);
    if (!children) return false;
    rv_arrow_schema **pointers = (rv_arrow_schema **)(children + count);
    for (int64_t i = 0; i < count; i++) pointers[i] = children + i;
    char *text = memcpy(pointers + count, format, format_bytes);
    *schema = (rv_arrow_schema){text,
                                memcpy(text + format_bytes, name, name_bytes),
                                .flags = RV_ARROW_NULLABLE,
                                .n_children = count,
                                .children = pointers,
                                .release = release_schema,
                                .private_data = children};
    return true;
}

/* Where a value goes. */
typedef struct target {
    rv_arrow_schema *schema;
    rv_arrow_array *array;
    const char *name;
} target;

static target child_of(target parent, int64_t index, const char *name) {
    return (target){parent.schema->children[index], parent.array->children[index], name};
}

static void hold(rv_arrow_array *array, int index, rv_array *value) {
    held_buffers *held = array->private_data;
    held->values[index] = rv_share(value);
    held->buffers[index] = value->data;
    array->n_buffers = rv_greater(array->n_buffers, index + 1);
}

/* An array with no nulls, and blank children. `data` is NULL, or its buffer after the validity. */
static bool start(rv_ctx *cx, target to, const char *format, int64_t length, rv_array *data, int64_t count) {
    if (rv_failed(cx)) return false;
    held_buffers *held = calloc(1, sizeof *held + (size_t)count * (sizeof(rv_arrow_array) + sizeof(void *)));
    if (!held) return rv_fail(cx, RV_ERROR_MEMORY, "out of memory");
    rv_arrow_array **pointers = (rv_arrow_array **)(held->children + count);
    for (int64_t i = 0; i < count; i++) pointers[i] = held->children + i;
    *to.array = (rv_arrow_array){length,
                                 .n_buffers = format[0] != 'n',
                                 .n_children = count,
                                 .buffers = held->buffers,
                                 .children = pointers,
                                 .release = release_array,
                                 .private_data = held};
    if (data) hold(to.array, 1, data);
    return new_schema(to.schema, format, to.name, count) || rv_fail(cx, RV_ERROR_MEMORY, "out of memory");
}

static rv_array *as_bits(rv_ctx *cx, const rv_array *bools) {
    rv_array *bits = bools ? rv_new_vector(cx, RV_U8, rv_divide_up(bools->size, 8)) : NULL;
    if (!bits) return NULL;
    uint8_t *bytes = memset(bits->data, 0, (size_t)bits->size);
    for (int64_t i = 0; i < bools->size; i++) bytes[i / 8] |= (uint8_t)((bools->data[i] != 0) << (i % 8));
    return bits;
}

static bool export_value(rv_ctx *cx, target to, rv_array *value);

static bool export_numbers(rv_ctx *cx, target to, rv_array *x) {
    rv_dtype dtype = x->dtype == RV_BF16 ? RV_F32 : x->dtype;
    if (!rv_arrow_format(dtype)) return rv_fail(cx, RV_ERROR_TYPE, "Arrow has no type for %s", rv_dtype_name(dtype));
    if (!(x = rv_as(cx, x, dtype))) return false;
    if (x->rank == 1) return start(cx, to, rv_arrow_format(dtype), x->size, dtype == RV_BOOL ? as_bits(cx, x) : x, 0);
    if (x->shape[1] > INT32_MAX)
        return rv_fail(cx, RV_ERROR_LIMIT, "the rows of %s are too long for Arrow", rv_describe(x).text);
    char format[32];
    snprintf(format, sizeof format, "+w:%lld", (long long)x->shape[1]);
    rv_dims shape = rv_dims_from(x->shape + 1, x->rank - 1);
    shape.sizes[0] *= x->shape[0];
    return start(cx, to, format, x->shape[0], NULL, 1) &&
           export_value(cx, child_of(to, 0, "item"), rv_reshaped(cx, x, shape.rank, shape.sizes));
}

static bool export_table(rv_ctx *cx, target to, rv_array *table) {
    if (!start(cx, to, "+s", 0, NULL, table->size)) return false;
    for (int64_t i = 0; i < table->size; i++) {
        const rv_array *name = rv_field_name(table, i);
        target column = child_of(to, i, name->data);
        if ((int64_t)strlen(name->data) != name->size) rv_fail(cx, RV_ERROR_VALUE, "an Arrow name cannot hold a NUL");
        if (export_value(cx, column, rv_field_at(cx, table, i)) && i > 0 && column.array->length != to.array->length)
            rv_fail(cx, RV_ERROR_SHAPE, "there are %lld rows after %lld", (long long)column.array->length,
                    (long long)to.array->length);
        if (rv_failed(cx)) {
            rv_elaborate(cx, ", in column \"%.60s\"", name->data);
            return false;
        }
        to.array->length = column.array->length;
    }
    return true;
}

static bool export_strings(rv_ctx *cx, target to, rv_array *list) {
    rv_array *offsets = rv_new_vector(cx, RV_I64, list->size + 1);
    if (!offsets) return false;
    int64_t *at = (int64_t *)offsets->data;
    at[0] = 0;
    for (int64_t i = 0; i < list->size; i++) at[i + 1] = at[i] + list->cells[i]->size;
    rv_array *text = rv_new_vector(cx, RV_U8, at[list->size]);
    if (!text || !start(cx, to, "U", list->size, offsets, 0)) return false;
    for (int64_t i = 0; i < list->size; i++)
        memcpy(text->data + at[i], list->cells[i]->data, (size_t)list->cells[i]->size);
    hold(to.array, 2, text);
    return true;
}

static bool are_of_a_kind(const rv_array *a, const rv_array *b) {
    return rv_is_atom(a) == rv_is_atom(b) && (!rv_is_atom(a) || a->kind == b->kind);
}

/* Each null gives way to a blank of the other items' kind, and is then noted in the validity bits. */
static bool export_list(rv_ctx *cx, target to, rv_array *list) {
    if (list->size == 0)
        return list->rank > 1 ? export_value(cx, to, rv_as_marked(cx, list)) : export_strings(cx, to, list);
    rv_array *model = NULL, *valid = rv_new_vector(cx, RV_BOOL, list->size), *filled = rv_new_list(cx, list->size);
    int64_t nulls = 0;
    for (int64_t i = 0; filled && i < list->size; i++) {
        rv_array *item = list->cells[i];
        nulls += !(valid->data[i] = (char)(item->kind != RV_NULL));
        if (item->kind == RV_NULL) continue;
        if (!model) model = item;
        if (item->kind == RV_RECORD || item->kind == RV_FUNCTION)
            return rv_fail(cx, RV_ERROR_TYPE, "a list cannot hold %s; a table is a record of columns",
                           rv_describe(item).text);
        if (!are_of_a_kind(item, model))
            return rv_fail(cx, RV_ERROR_TYPE, "an Arrow array has one type, but %s is with %s", rv_describe(item).text,
                           rv_describe(model).text);
    }
    if (!model) return start(cx, to, "n", list->size, NULL, 0) && (to.array->null_count = nulls);
    rv_array *blank = rv_is_atom(model) ? rv_zero_of(cx, model) : rv_new_untyped(cx, 1, &(int64_t){0});
    for (int64_t i = 0; i < list->size && !rv_failed(cx); i++)
        rv_put(cx, filled, i, valid->data[i] ? list->cells[i] : blank);
    rv_array *whole = rv_failed(cx) ? NULL : rv_is_atom(model) ? rv_pack(cx, filled) : rv_as_marked(cx, filled);
    if (whole && rv_is_atom(model) && rv_is_dense(model) && !rv_is_dense(whole))
        return rv_fail(cx, RV_ERROR_TYPE, "no one dtype holds the numbers of %s", rv_describe(list).text);
    if (!whole || !(model->kind == RV_STRING ? export_strings : export_value)(cx, to, whole)) return false;
    rv_array *bits = nulls ? as_bits(cx, valid) : NULL;
    if (bits) hold(to.array, 0, bits);
    to.array->null_count = nulls;
    return !rv_failed(cx);
}

static bool export_value(rv_ctx *cx, target to, rv_array *value) {
    if (!rv_known(cx, value) || !rv_proceed(cx)) return false;
    if (value->kind == RV_RECORD) return export_table(cx, to, value);
    if (rv_is_atom(value))
        return rv_fail(cx, RV_ERROR_TYPE, "Arrow takes an array or a table, not %s", rv_describe(value).text);
    if (rv_is_dense(value)) return export_numbers(cx, to, value);
    if (!value->packed) return export_list(cx, to, value);
    return start(cx, to, "+L", value->size, rv_packing_of(value)->offsets, 1) &&
           export_value(cx, child_of(to, 0, "item"), rv_values_of(value));
}

bool rv_to_arrow(rv_ctx *cx, rv_array *value, rv_arrow_schema *schema, rv_arrow_array *array) {
    rv_frame frame = rv_enter(cx, "toArrow");
    if (schema) *schema = (rv_arrow_schema){0};
    if (array) *array = (rv_arrow_array){0};
    if (rv_present(cx, schema) && rv_present(cx, array)) export_value(cx, (target){schema, array, ""}, value);
    rv_leave(cx, frame, NULL);
    if (rv_failed(cx) && schema && schema->release) schema->release(schema);
    if (rv_failed(cx) && array && array->release) array->release(array);
    return !rv_failed(cx);
}

typedef struct one_chunk {
    rv_arrow_schema schema;
    rv_arrow_array array;
} one_chunk;

static bool copy_schema(rv_arrow_schema *copy, const rv_arrow_schema *schema) {
    if (!new_schema(copy, schema->format, schema->name, schema->n_children)) return false;
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (copy_schema(copy->children[i], schema->children[i])) continue;
        release_schema(copy);
        return false;
    }
    return true;
}

static int get_schema(rv_arrow_stream *stream, rv_arrow_schema *out) {
    return copy_schema(out, &((one_chunk *)stream->private_data)->schema) ? 0 : ENOMEM;
}

static int get_next(rv_arrow_stream *stream, rv_arrow_array *out) {
    one_chunk *chunk = stream->private_data;
    *out = chunk->array;
    chunk->array.release = NULL;
    return 0;
}

static const char *get_last_error(rv_arrow_stream *stream) {
    (void)stream;
    return "out of memory";
}

static void release_stream(rv_arrow_stream *stream) {
    one_chunk *chunk = stream->private_data;
    release_schema(&chunk->schema);
    if (chunk->array.release) release_array(&chunk->array);
    free(chunk);
    stream->release = NULL;
}

bool rv_to_arrow_stream(rv_ctx *cx, rv_array *value, rv_arrow_stream *stream) {
    if (stream) *stream = (rv_arrow_stream){0};
    one_chunk *chunk = rv_present(cx, stream) ? malloc(sizeof *chunk) : NULL;
    if (!chunk) return rv_fail(cx, RV_ERROR_MEMORY, "out of memory");
    if (!rv_to_arrow(cx, value, &chunk->schema, &chunk->array)) {
        free(chunk);
        return false;
    }
    *stream = (rv_arrow_stream){get_schema, get_next, get_last_error, release_stream, chunk};
    return true;
}
