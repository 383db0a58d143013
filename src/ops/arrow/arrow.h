/* The structs of Arrow's C data and stream interfaces, whose layout and names its specification fixes. */
#pragma once

#include <ravel/arrow.h>

enum { RV_ARROW_NULLABLE = 2 };

typedef struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *self);
    void *private_data;
} rv_arrow_schema;

typedef struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *self);
    void *private_data;
} rv_arrow_array;

typedef struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *self, rv_arrow_schema *out);
    int (*get_next)(struct ArrowArrayStream *self, rv_arrow_array *out);
    const char *(*get_last_error)(struct ArrowArrayStream *self);
    void (*release)(struct ArrowArrayStream *self);
    void *private_data;
} rv_arrow_stream;

/* The release callback of an import, whose memory nobody may write. */
void rv_release_arrow_import(void *moved);

/* NULL for a dtype that Arrow lacks. */
static inline const char *rv_arrow_format(rv_dtype dtype) {
    static const char *const formats[RV_ANY + 1] = {
        [RV_BOOL] = "b", [RV_I8] = "c",  [RV_U8] = "C",  [RV_I16] = "s", [RV_U16] = "S", [RV_I32] = "i",
        [RV_U32] = "I",  [RV_I64] = "l", [RV_U64] = "L", [RV_F16] = "e", [RV_F32] = "f", [RV_F64] = "g"};
    return formats[dtype];
}
