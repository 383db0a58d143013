#include "io/common.h"

#include "array/dtype.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void raise_formatted(rv_ctx *cx, rv_status status, const char *format,
                                                                  va_list values) {
    char message[512];
    vsnprintf(message, sizeof message, format, values);
    rv_raise(cx, status, message);
}

void *rv_bad_file(rv_ctx *cx, const char *format, ...) {
    if (errno == ENOMEM) rv_raise(cx, RV_ERROR_MEMORY, "out of memory");
    va_list values;
    va_start(values, format);
    raise_formatted(cx, RV_ERROR_FILE, format, values);
    va_end(values);
    return NULL;
}

void *rv_unwritable(rv_ctx *cx, const char *format, ...) {
    va_list values;
    va_start(values, format);
    raise_formatted(cx, RV_ERROR_TYPE, format, values);
    va_end(values);
    return NULL;
}

bool rv_io_report(rv_ctx *cx, const rv_io_options *options, const char *task, size_t done, size_t total) {
    if (options->progress) options->progress(options->progress_user, task, done, total);
    return rv_may_continue(cx);
}

void rv_io_report_end(const rv_io_options *options) {
    if (options->progress) options->progress(options->progress_user, NULL, 0, 0);
}

void *rv_io_scratch(rv_ctx *cx, int64_t count, size_t item_bytes) {
    void *memory;
    rv_blank(cx, RV_U8, RV_DIMS(count, (int64_t)item_bytes), &memory);
    return memory;
}

void rv_io_release(void *value) { rv_release(value); }

rv_array *rv_io_view(rv_ctx *cx, rv_array *owner, const void *first, rv_dtype dtype, const rv_dims *shape,
                     const int64_t *strides) {
    return rv_wrap_with(cx, first, dtype, *shape, &(rv_wrap_options){strides, rv_io_release, rv_share(owner)});
}

int64_t rv_io_bytes(const rv_dims *shape, int64_t item_bytes) {
    int64_t bytes = item_bytes;
    bool empty = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        empty |= shape->sizes[axis] == 0;
        if (shape->sizes[axis] && __builtin_mul_overflow(bytes, shape->sizes[axis], &bytes)) return -1;
    }
    return empty ? 0 : bytes;
}

const char *rv_io_describe(rv_ctx *cx, rv_array *value) {
    static const char *const kinds[] = {
        [RV_STRING] = "a string", [RV_NULL] = "null", [RV_RECORD] = "a record", [RV_FUNCTION] = "a function"};
    if (kinds[rv_kind_of(value)]) return kinds[rv_kind_of(value)];
    rv_dims shape = rv_dims_of(value);
    const char *sizes = rv_to_string(cx, rv_to_json(cx, rv_from(cx, shape.sizes, RV_I64, RV_DIMS(shape.rank))));
    char *text = rv_io_scratch(cx, RV_IO_NAME_BYTES, 1);
    if (!text) return "";
    const char *what =
        rv_kind_of(value) == RV_LIST ? "a ragged or non-numeric list" : rv_dtype_name(rv_dtype_of(value));
    snprintf(text, RV_IO_NAME_BYTES, "%s %s", what, sizes);
    return text;
}

bool rv_io_check_real(rv_ctx *cx, rv_array *value) {
    return !rv_is_complex(rv_dtype_of(value)) ||
           rv_unwritable(cx, "this format cannot hold %s; save its real and imag, or use .npy or .npz",
                         rv_io_describe(cx, value));
}

rv_array *rv_io_unwrap(rv_ctx *cx, rv_array *value) {
    rv_members members;
    if (rv_kind_of(value) != RV_RECORD || rv_length(value) != 1 || !rv_io_members(cx, value, &members)) return value;
    return rv_dims_of(members.values[0]).rank > 1 || strcmp(members.names[0], "arr_0") == 0 ? members.values[0] : value;
}

rv_array *rv_io_matrix(rv_ctx *cx, rv_array *value) {
    rv_members columns;
    if (rv_kind_of(value) != RV_RECORD || !rv_io_members(cx, value, &columns) || columns.count == 0) return value;
    for (int64_t i = 0; i < columns.count; i++)
        if (rv_dims_of(columns.values[i]).rank != 1) return value;
    rv_array *rows = rv_list(cx, columns.values, columns.count);
    return rv_kind_of(rows) == RV_NUMERIC ? rv_t(cx, rows) : value;
}

bool rv_io_pack(rv_ctx *cx, rv_array *value, rv_packed *packed) {
    value = rv_io_matrix(cx, value);
    if (rv_kind_of(value) != RV_NUMERIC)
        return rv_unwritable(cx, "this format cannot hold %s; %s", rv_io_describe(cx, value),
                             rv_kind_of(value) == RV_RECORD ? "pick one member, or use .npz or .json" : "use .json");
    rv_array *array = rv_contiguous(cx, value);
    packed->dtype = rv_dtype_of(array);
    packed->shape = rv_dims_of(array);
    packed->data = rv_data(packed->dtype == RV_BOOL ? rv_cast(cx, array, RV_U8) : array);
    packed->bytes = array ? (size_t)rv_io_bytes(&packed->shape, (int64_t)rv_dtype_size(packed->dtype)) : 0;
    return rv_error(cx) == RV_OK;
}

bool rv_io_members(rv_ctx *cx, rv_array *value, rv_members *members) {
    bool bare = rv_kind_of(value) != RV_RECORD;
    rv_array *keys = bare ? NULL : rv_keys(cx, value);
    members->count = bare ? 1 : rv_length(value);
    members->names = rv_io_scratch(cx, members->count, sizeof *members->names);
    members->values = rv_io_scratch(cx, members->count, sizeof *members->values);
    for (int64_t i = 0; i < members->count && rv_error(cx) == RV_OK; i++) {
        rv_array *key = bare ? rv_string(cx, "arr_0") : rv_item(cx, keys, i);
        members->names[i] = rv_to_string(cx, key);
        members->values[i] = bare ? value : rv_field_at(cx, value, i);
        if (key && (int64_t)strlen(members->names[i]) != rv_length(key))
            rv_unwritable(cx, "the name of member %lld has a NUL in it; use .json", (long long)i);
    }
    return rv_error(cx) == RV_OK;
}
