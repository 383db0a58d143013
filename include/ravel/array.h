/* Values: numeric arrays, lists, strings, null and records. They never change under their holder. */
#ifndef RAVEL_ARRAY_H
#define RAVEL_ARRAY_H

#include <ravel/context.h>

#define RV_MAX_RANK 32
#define RV_MAX_NESTING 256

/* As an axis: all of them. */
#define RV_ALL_AXES INT32_MIN
/* As a depth: all the way down. The whole value is at depth 0, and its items at depth 1. */
#define RV_ATOMS INT32_MAX

typedef struct rv_array rv_array;

typedef enum rv_dtype {
    RV_BOOL,
    RV_I8,
    RV_U8,
    RV_I16,
    RV_U16,
    RV_I32,
    RV_U32,
    RV_I64,
    RV_U64,
    RV_F16,
    RV_BF16,
    RV_F32,
    RV_F64,
    RV_ANY, /* of every value that is not numeric */
    RV_C64, /* a real and an imaginary f32, as in C's float _Complex */
    RV_C128
} rv_dtype;

typedef enum rv_kind {
    RV_NUMERIC, /* a dense array of rank 0 to 32 */
    RV_LIST,    /* an `any` array: text, ragged data, or a mix */
    RV_STRING,
    RV_NULL,
    RV_RECORD,
    RV_FUNCTION
} rv_kind;

/* A shape. Its zero value is a scalar's. */
typedef struct rv_dims {
    int rank;
    int64_t sizes[RV_MAX_RANK];
} rv_dims;

/* A rank past RV_MAX_RANK is reported by the call that gets the shape. */
RV_API rv_dims rv_dims_from(const int64_t *sizes, int rank);

#ifdef __cplusplus
template <typename... Sizes> inline rv_dims rv_dims_list(Sizes... sizes) {
    return rv_dims{static_cast<int>(sizeof...(sizes)), {static_cast<int64_t>(sizes)...}};
}
#define RV_DIMS(...) rv_dims_list(__VA_ARGS__)
#else
#define RV_DIMS(...) ((rv_dims){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#endif

RV_API size_t rv_dtype_size(rv_dtype dtype);
RV_API const char *rv_dtype_name(rv_dtype dtype);
/* The numeric dtype called "bool", "u8", "f32" and so on. */
RV_API rv_dtype rv_dtype_named(rv_ctx *cx, const char *name);

/* Making values. Numbers made by rv_int, rv_uint and rv_float are weak, like those written in a program: they take the
 * dtype of the array that they meet. */

RV_API rv_array *rv_bool(rv_ctx *cx, bool value);
RV_API rv_array *rv_int(rv_ctx *cx, int64_t value);
RV_API rv_array *rv_uint(rv_ctx *cx, uint64_t value);
RV_API rv_array *rv_float(rv_ctx *cx, double value);
RV_API rv_array *rv_null(rv_ctx *cx);
/* A copy of UTF-8 text. */
RV_API rv_array *rv_string(rv_ctx *cx, const char *text);
RV_API rv_array *rv_string_sized(rv_ctx *cx, const char *text, size_t bytes);
/* A copy of row-major elements. */
RV_API rv_array *rv_from(rv_ctx *cx, const void *elements, rv_dtype dtype, rv_dims shape);
/* Numeric items of one shape become one dense array, if a common dtype holds them exactly. */
RV_API rv_array *rv_list(rv_ctx *cx, rv_array *const *items, int64_t count);
/* A repeated name is an error. */
RV_API rv_array *rv_record(rv_ctx *cx, const char *const *names, rv_array *const *values, int64_t count);

/* Foreign memory is borrowed: never copied, written or read past its end, and later writes to it show. */

typedef struct rv_wrap_options {
    const int64_t *strides;      /* in bytes, of any sign and alignment; NULL is row-major */
    void (*release)(void *user); /* called exactly once, when the last view is gone or the call fails */
    void *user;
} rv_wrap_options;

RV_API rv_array *rv_wrap(rv_ctx *cx, const void *memory, rv_dtype dtype, rv_dims shape);
RV_API rv_array *rv_wrap_with(rv_ctx *cx, const void *memory, rv_dtype dtype, rv_dims shape,
                              const rv_wrap_options *options);

/* Lifetimes. A kept or shared value outlives its scope and its context, and any thread may read or release it. */

/* Copies borrowed data, so that the result cannot change when the next frame arrives. */
RV_API rv_array *rv_keep(rv_ctx *cx, rv_array *value);
/* Never copies. */
RV_API rv_array *rv_share(rv_array *value);
RV_API void rv_release(rv_array *value);
/* As rv_release, but the memory goes back to this context's pool. */
RV_API void rv_recycle(rv_ctx *cx, rv_array *value);
/* Frees a result of the current scope early. */
RV_API void rv_discard(rv_ctx *cx, rv_array *value);

/* Reading values. These take NULL, and answer as for null. */

RV_API rv_kind rv_kind_of(const rv_array *value);
RV_API rv_dtype rv_dtype_of(const rv_array *value);
/* For a list, the leading axes along which it is rectangular. */
RV_API rv_dims rv_dims_of(const rv_array *value);
/* The number of items along axis 0, of fields in a record, or of bytes in a string. */
RV_API int64_t rv_length(const rv_array *value);
/* A numeric array's first element, and its strides in bytes. */
RV_API const void *rv_data(const rv_array *value);
RV_API const int64_t *rv_strides(const rv_array *value);
/* The same numbers, aligned and in row-major order, so that rv_data is a plain C array. Copies only if it must. */
RV_API rv_array *rv_contiguous(rv_ctx *cx, rv_array *x);

RV_API rv_array *rv_item(rv_ctx *cx, rv_array *array, int64_t index);
RV_API rv_array *rv_field(rv_ctx *cx, rv_array *record, const char *name);
RV_API rv_array *rv_field_at(rv_ctx *cx, rv_array *record, int64_t index);
RV_API rv_array *rv_keys(rv_ctx *cx, rv_array *record);

/* The value of an atom. rv_to_int takes a whole float, and fails on any other. */
RV_API int64_t rv_to_int(rv_ctx *cx, rv_array *atom);
RV_API double rv_to_float(rv_ctx *cx, rv_array *atom);
RV_API bool rv_to_bool(rv_ctx *cx, rv_array *atom);
/* Ends in a NUL, and lives as long as the atom. */
RV_API const char *rv_to_string(rv_ctx *cx, rv_array *atom);

#endif
