/* Reading a result as a C array, with its type checked. */
#ifndef RAVEL_ELEMENTS_H
#define RAVEL_ELEMENTS_H

#include <ravel/array.h>

/* The elements of x, aligned and in row-major order, which are copied only if they must be. They last until the current
 * scope ends. Any other dtype is an error: nothing is cast. `count` may be NULL. After an error the result is NULL and
 * the count 0. */
RV_API const void *rv_elements(rv_ctx *cx, rv_array *x, rv_dtype dtype, int64_t *count);

/* The same by C type: const float *scores = RV_ELEMENTS(cx, x, float, &count). */
#define RV_ELEMENTS(cx, x, type, count) ((const type *)rv_elements(cx, x, RV_DTYPE_OF(type), count))

#ifdef __cplusplus
#define RV_DTYPE_OF(type) rv_dtype_for(static_cast<const type *>(nullptr))
inline rv_dtype rv_dtype_for(const bool *) { return RV_BOOL; }
inline rv_dtype rv_dtype_for(const int8_t *) { return RV_I8; }
inline rv_dtype rv_dtype_for(const uint8_t *) { return RV_U8; }
inline rv_dtype rv_dtype_for(const int16_t *) { return RV_I16; }
inline rv_dtype rv_dtype_for(const uint16_t *) { return RV_U16; }
inline rv_dtype rv_dtype_for(const int32_t *) { return RV_I32; }
inline rv_dtype rv_dtype_for(const uint32_t *) { return RV_U32; }
inline rv_dtype rv_dtype_for(const int64_t *) { return RV_I64; }
inline rv_dtype rv_dtype_for(const uint64_t *) { return RV_U64; }
inline rv_dtype rv_dtype_for(const float *) { return RV_F32; }
inline rv_dtype rv_dtype_for(const double *) { return RV_F64; }
#else
#define RV_DTYPE_OF(type)                                                                                              \
    _Generic((type)0, bool                                                                                             \
             : RV_BOOL, int8_t                                                                                         \
             : RV_I8, uint8_t                                                                                          \
             : RV_U8, int16_t                                                                                          \
             : RV_I16, uint16_t                                                                                        \
             : RV_U16, int32_t                                                                                         \
             : RV_I32, uint32_t                                                                                        \
             : RV_U32, int64_t                                                                                         \
             : RV_I64, uint64_t                                                                                        \
             : RV_U64, float                                                                                           \
             : RV_F32, double                                                                                          \
             : RV_F64)
#endif

#endif
