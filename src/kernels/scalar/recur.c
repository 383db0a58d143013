#include "kernels/recur.h"

#include "kernels/rules/elements.h"

#define T f32
#include "kernels/scalar/recur.inc"
#define T f64
#include "kernels/scalar/recur.inc"
#define T i32
#define UNSIGNED u32
#include "kernels/scalar/recur.inc"
#define T i64
#define UNSIGNED u64
#include "kernels/scalar/recur.inc"

bool rv_recur(rv_dtype dtype, void *carry, const rv_chain_link *links, int length, int64_t count) {
    if (rv_is_float(dtype)) return (dtype == RV_F32 ? recur_f32 : recur_f64)(carry, links, length, count);
    return (dtype == RV_I32 ? recur_i32 : recur_i64)(carry, links, length, count);
}
