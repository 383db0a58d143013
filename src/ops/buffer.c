/* Buffers. A buffer lives in the data of a shared value, whose one cell is its storage: so it uses the context's
 * allocator, outlives the context, and its views keep old storage alive by themselves. A load writes in place when the
 * size stays and the memory is writable, and otherwise fills new storage and then swaps it in. */
#include "ops/buffer.h"

#include "array/describe.h"
#include "array/packed.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/faults.h"
#include "graph/view.h"
#include "run/compute.h"
#include "run/faults.h"
#include "run/store.h"

#include <inttypes.h>
#include <string.h>

struct rv_buffer {
    rv_array *holder; /* the value whose data this is */
    bool dynamic;
    bool read_only; /* the storage is the caller's const memory */
};

/* Row-major, and always marked as borrowed, so that nothing reuses it and rv_keep copies it. */
static rv_array *storage_of(const rv_buffer *buffer) { return buffer->holder->cells[0]; }

static bool set_storage(rv_ctx *cx, rv_buffer *buffer, rv_array *storage, bool read_only) {
    if (!storage) return false;
    if (!storage->borrowed) storage->borrowed = true;
    if (storage != storage_of(buffer) && !rv_put(cx, buffer->holder, 0, storage)) return false;
    buffer->read_only = read_only;
    return true;
}

static rv_status finish(rv_ctx *cx, rv_frame frame) {
    rv_leave(cx, frame, NULL);
    return rv_error(cx);
}

/* Creating */

static bool check_dtype(rv_ctx *cx, rv_dtype dtype) {
    if (rv_failed(cx)) return false;
    return rv_is_dtype(dtype) || rv_fail(cx, RV_ERROR_TYPE, "a buffer needs a numeric dtype, got %d", dtype);
}

static rv_array *zeroed(rv_ctx *cx, const rv_dims *shape, rv_dtype dtype) {
    rv_array *storage = check_dtype(cx, dtype) ? rv_new(cx, dtype, shape->rank, shape->sizes) : NULL;
    if (storage) memset(storage->data, 0, (size_t)(storage->size * rv_width(dtype)));
    return storage;
}

/* Makes a buffer around `storage`, and leaves the frame. */
static rv_buffer *create(rv_ctx *cx, rv_frame frame, rv_array *storage, bool dynamic) {
    rv_array *holder = storage ? rv_new_value(cx, RV_NULL, 0, 1, sizeof(rv_buffer)) : NULL;
    rv_buffer *buffer = holder ? (rv_buffer *)holder->data : NULL;
    if (buffer) *buffer = (rv_buffer){.holder = holder, .dynamic = dynamic};
    if (buffer && set_storage(cx, buffer, storage, false)) rv_share(holder);
    return finish(cx, frame) == RV_OK ? buffer : NULL;
}

rv_buffer *rv_buffer_create_dynamic(rv_ctx *cx, rv_dtype dtype) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_buffer_create_dynamic");
    return create(cx, frame, zeroed(cx, &RV_DIMS(0), dtype), true);
}

rv_buffer *rv_buffer_create_fixed(rv_ctx *cx, rv_dims shape, rv_dtype dtype) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_buffer_create_fixed");
    return create(cx, frame, zeroed(cx, &shape, dtype), false);
}

rv_buffer *rv_buffer_create_from(rv_ctx *cx, const rv_buffer *source, rv_dtype dtype) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_buffer_create_from");
    bool valid = rv_given(cx, source) && check_dtype(cx, dtype);
    return create(cx, frame, valid ? rv_copy(cx, storage_of(source), dtype) : NULL, rv_buffer_is_dynamic(source));
}

void rv_buffer_free(rv_buffer *buffer) {
    if (buffer) rv_release(buffer->holder);
}

/* Describing */

void *rv_buffer_data(const rv_buffer *buffer) { return buffer ? storage_of(buffer)->data : NULL; }
rv_dtype rv_buffer_dtype(const rv_buffer *buffer) { return buffer ? storage_of(buffer)->dtype : RV_ANY; }
size_t rv_buffer_flat_size(const rv_buffer *buffer) { return buffer ? (size_t)storage_of(buffer)->size : 0; }
size_t rv_buffer_type_size(const rv_buffer *buffer) { return buffer ? rv_dtype_size(rv_buffer_dtype(buffer)) : 0; }
bool rv_buffer_is_dynamic(const rv_buffer *buffer) { return buffer && buffer->dynamic; }
rv_dims rv_buffer_shape(const rv_buffer *buffer) { return rv_dims_of(buffer ? storage_of(buffer) : NULL); }

rv_array *rv_buffer_array(rv_ctx *cx, const rv_buffer *buffer) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_buffer_array");
    return rv_leave(cx, frame, rv_given(cx, buffer) ? rv_own(cx, storage_of(buffer)) : NULL);
}

/* The caller's row-major memory, in `shape` or else in the buffer's. */
static rv_array *wrapped(rv_ctx *cx, const rv_buffer *buffer, const void *memory, rv_dtype dtype, const rv_dims *shape,
                         const rv_wrap_options *options) {
    rv_given(cx, buffer);
    return rv_wrap_with(cx, memory, dtype, shape ? *shape : rv_buffer_shape(buffer), options);
}

/* Whether `count` things, `per_element` of which make an element, fill x. */
static bool check_count(rv_ctx *cx, const rv_array *x, size_t count, int64_t per_element, const char *things) {
    if (!x) return false;
    return count == (size_t)(x->size * per_element) ||
           rv_fail(cx, RV_ERROR_SHAPE, "shape %s takes %" PRId64 " %s, got %llu", rv_describe_shape(x).text,
                   x->size * per_element, things, (unsigned long long)count);
}

static void compute_readers(rv_ctx *cx, const rv_array *target, rv_array *value) {
    value = rv_leaves_of(value);
    if (rv_is_node(value) && rv_may_overlap(cx, target, value)) rv_compute_unless_faulty(cx, value);
    for (int64_t i = 0; value->pending && value->kind == RV_RECORD && i < value->size; i++)
        compute_readers(cx, target, value->cells[i]);
}

/* Work that was put off must not see the write: faults to look for, and the nodes that a fused callback holds. */
static void finish_reading(rv_ctx *cx, const rv_array *target) {
    for (rv_fusion *fusion = cx->fusion; fusion; fusion = fusion->outer) fusion->has_written = true;
    for (size_t i = 0; cx->fusion && i < cx->owned_count; i++) compute_readers(cx, target, cx->owned[i].value);
    for (int i = 0; i < cx->unchecked_count; i++) {
        if (!rv_is_unchecked(cx->unchecked[i]) || !rv_may_overlap(cx, target, cx->unchecked[i])) continue;
        rv_settle_faults(cx);
        return;
    }
}

/* rv_store for arrays that may share memory. */
static bool store(rv_ctx *cx, rv_array *target, rv_array *source) {
    if (rv_may_overlap(cx, target, source)) source = rv_copy(cx, source, target->dtype);
    finish_reading(cx, target);
    return source && rv_store(cx, target, source);
}

/* Reading */

static rv_status get_all(rv_ctx *cx, const char *name, const rv_buffer *buffer, void *out, rv_dtype dtype,
                         size_t count) {
    rv_frame frame = rv_enter_with_complex(cx, name);
    if (rv_given(cx, buffer) && check_count(cx, storage_of(buffer), count, 1, "values")) {
        rv_array *target = wrapped(cx, buffer, out, dtype, NULL, NULL);
        if (target) store(cx, target, storage_of(buffer));
    }
    return finish(cx, frame);
}

rv_status rv_buffer_get_floats(rv_ctx *cx, const rv_buffer *buffer, float *out, size_t count) {
    return get_all(cx, "rv_buffer_get_floats", buffer, out, RV_F32, count);
}

rv_status rv_buffer_get_ints(rv_ctx *cx, const rv_buffer *buffer, int32_t *out, size_t count) {
    return get_all(cx, "rv_buffer_get_ints", buffer, out, RV_I32, count);
}

static rv_array *element_at(rv_ctx *cx, rv_array *storage, int64_t index) {
    if (index < 0 || index >= storage->size)
        return rv_fail(cx, RV_ERROR_INDEX, "index %" PRId64 " is out of range for a buffer of %" PRId64 " elements",
                       index, storage->size);
    return rv_scalar(cx, storage->dtype, storage->data + index * rv_width(storage->dtype));
}

static void get_one(rv_ctx *cx, const char *name, const rv_buffer *buffer, int64_t index, void *out, rv_dtype dtype) {
    rv_frame frame = rv_enter_with_complex(cx, name);
    rv_array *element = rv_given(cx, buffer) ? rv_as(cx, element_at(cx, storage_of(buffer), index), dtype) : NULL;
    if (element) memcpy(out, element->data, (size_t)rv_width(dtype));
    finish(cx, frame);
}

float rv_buffer_get_float(rv_ctx *cx, const rv_buffer *buffer, int64_t index) {
    float value = 0;
    get_one(cx, "rv_buffer_get_float", buffer, index, &value, RV_F32);
    return value;
}

int32_t rv_buffer_get_int(rv_ctx *cx, const rv_buffer *buffer, int64_t index) {
    int32_t value = 0;
    get_one(cx, "rv_buffer_get_int", buffer, index, &value, RV_I32);
    return value;
}

/* Loading */

static bool check_shape(rv_ctx *cx, const rv_buffer *buffer, const rv_array *source) {
    return buffer->dynamic || rv_same_shape(storage_of(buffer), source) ||
           rv_fail(cx, RV_ERROR_SHAPE, "a fixed buffer of shape %s cannot take shape %s",
                   rv_describe_shape(storage_of(buffer)).text, rv_describe_shape(source).text);
}

/* Where elements shaped like `source` go: the buffer's memory if they can, or else new memory. */
static rv_array *target_for(rv_ctx *cx, const rv_buffer *buffer, const rv_array *source) {
    rv_array *storage = storage_of(buffer);
    if (buffer->read_only || source->size != storage->size)
        return rv_new(cx, storage->dtype, source->rank, source->shape);
    if (rv_same_shape(storage, source)) return storage;
    return rv_new_view(cx, storage, storage->data, source->rank, source->shape, NULL);
}

static void copy_in(rv_ctx *cx, rv_buffer *buffer, rv_array *source) {
    rv_array *target = source && check_shape(cx, buffer, source) ? target_for(cx, buffer, source) : NULL;
    if (target && store(cx, target, source)) set_storage(cx, buffer, target, false);
}

/* A load happens whole or not at all, so an interruption waits until it is over. */
static void load(rv_ctx *cx, rv_buffer *buffer, rv_array *source) {
    bool (*interrupted)(void *user) = cx->interrupted;
    cx->interrupted = NULL;
    if (rv_settle_faults(cx)) copy_in(cx, buffer, source);
    cx->interrupted = interrupted;
}

static rv_status load_values(rv_ctx *cx, const char *name, rv_buffer *buffer, const void *values, rv_dtype dtype,
                             size_t count, const rv_dims *shape) {
    rv_frame frame = rv_enter_with_complex(cx, name);
    rv_array *source = wrapped(cx, buffer, values, dtype, shape, NULL);
    if (check_count(cx, source, count, 1, "values")) load(cx, buffer, source);
    return finish(cx, frame);
}

rv_status rv_buffer_load_floats(rv_ctx *cx, rv_buffer *buffer, const float *values, size_t count,
                                const rv_dims *shape) {
    return load_values(cx, "rv_buffer_load_floats", buffer, values, RV_F32, count, shape);
}

rv_status rv_buffer_load_ints(rv_ctx *cx, rv_buffer *buffer, const int32_t *values, size_t count,
                              const rv_dims *shape) {
    return load_values(cx, "rv_buffer_load_ints", buffer, values, RV_I32, count, shape);
}

rv_status rv_buffer_load(rv_ctx *cx, rv_buffer *buffer, rv_array *array) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_buffer_load");
    if (rv_given(cx, buffer) && rv_given(cx, array)) load(cx, buffer, rv_numbers(cx, array));
    return finish(cx, frame);
}

rv_status rv_buffer_refer(rv_ctx *cx, rv_buffer *buffer, const void *memory, size_t bytes, const rv_dims *shape,
                          bool read_only, const rv_wrap_options *options) {
    rv_frame frame = rv_enter_with_complex(cx, read_only ? "rv_buffer_load_const_bytes" : "rv_buffer_load_bytes");
    rv_array *foreign = wrapped(cx, buffer, memory, rv_buffer_dtype(buffer), shape, options);
    if (check_count(cx, foreign, bytes, (int64_t)rv_buffer_type_size(buffer), "bytes") &&
        check_shape(cx, buffer, foreign)) {
        /* The caller may hand back the buffer's own memory, which then has to stay. */
        if (rv_may_overlap(cx, storage_of(buffer), foreign))
            foreign = rv_new_view(cx, storage_of(buffer), memory, foreign->rank, foreign->shape, NULL);
        set_storage(cx, buffer, foreign, read_only);
    }
    return finish(cx, frame);
}

rv_status rv_buffer_load_bytes(rv_ctx *cx, rv_buffer *buffer, void *memory, size_t bytes, const rv_dims *shape) {
    return rv_buffer_refer(cx, buffer, memory, bytes, shape, false, NULL);
}

rv_status rv_buffer_load_const_bytes(rv_ctx *cx, rv_buffer *buffer, const void *memory, size_t bytes,
                                     const rv_dims *shape) {
    return rv_buffer_refer(cx, buffer, memory, bytes, shape, true, NULL);
}

bool rv_buffer_is_read_only(const rv_buffer *buffer) { return buffer->read_only; }

static bool check_result(rv_ctx *cx, const rv_buffer *buffer, rv_array *value) {
    if (!rv_given(cx, buffer) || !rv_given_or_node(cx, value)) return false;
    if (value->dtype == rv_buffer_dtype(buffer)) return check_shape(cx, buffer, value);
    return rv_fail(cx, RV_ERROR_TYPE, "the result is %s, but the buffer holds %s; use cast", rv_describe(value).text,
                   rv_dtype_name(rv_buffer_dtype(buffer)));
}

rv_status rv_buffer_receive(rv_ctx *cx, rv_buffer *buffer, rv_array *value) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_call_into");
    if (check_result(cx, buffer, value)) copy_in(cx, buffer, value);
    return finish(cx, frame);
}

static bool check_outputs(rv_ctx *cx, const rv_array *record, const rv_field_buffer *outputs, int count) {
    for (int i = 0; i < count; i++) {
        if (!rv_given(cx, outputs[i].name) || !rv_given(cx, outputs[i].buffer)) return false;
        for (int j = 0; j < i; j++) {
            if (strcmp(outputs[i].name, outputs[j].name) == 0)
                return rv_fail(cx, RV_ERROR_VALUE, "the field \"%.60s\" has two buffers", outputs[i].name);
            if (outputs[i].buffer == outputs[j].buffer)
                return rv_fail(cx, RV_ERROR_VALUE, "\"%.60s\" and \"%.60s\" have the same buffer", outputs[j].name,
                               outputs[i].name);
        }
    }
    for (int64_t field = 0; field < record->size; field++) {
        const char *name = rv_field_name(record, field)->data;
        int i = 0;
        while (i < count && strcmp(outputs[i].name, name) != 0) i++;
        if (i >= count) return rv_fail(cx, RV_ERROR_INDEX, "the result's field \"%.60s\" has no buffer", name);
    }
    return true;
}

static void receive_fields(rv_ctx *cx, rv_array *record, const rv_field_buffer *outputs, int count) {
    rv_array **values = check_outputs(cx, record, outputs, count) ? rv_scratch(cx, count, sizeof *values) : NULL;
    for (int i = 0; i < count && !rv_failed(cx); i++) {
        values[i] = rv_field(cx, record, outputs[i].name);
        if (values[i] && !check_result(cx, outputs[i].buffer, values[i]))
            rv_elaborate(cx, ", in the field \"%.60s\"", outputs[i].name);
    }
    /* A field must read what the earlier buffers held before the call. */
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i && !rv_failed(cx); j++)
            if (rv_may_overlap(cx, storage_of(outputs[j].buffer), values[i]))
                values[i] = rv_copy(cx, values[i], values[i]->dtype);
    for (int i = 0; i < count && !rv_failed(cx); i++) copy_in(cx, outputs[i].buffer, values[i]);
}

rv_status rv_buffers_receive(rv_ctx *cx, const rv_field_buffer *outputs, int count, rv_array *record) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_call_into_record");
    if (count < 0) rv_fail(cx, RV_ERROR_VALUE, "a count of %d is negative", count);
    if (rv_check_record(cx, record) && (!count || rv_given(cx, outputs))) receive_fields(cx, record, outputs, count);
    return finish(cx, frame);
}
