/* The rules that take whole vectors, because they choose a path for all lanes at once, or need an instruction that
 * compilers do not find. They have these forms, and use nothing but the operations of simd.h:
 *
 *     V rule(V x)  or  (V a, V b)
 *     V rule(V a, V b, VU *faults)     sets the top bit of each lane of `faults` that has no true result
 *
 * Each real function reduces its argument to a short range, and sums a series there, with enough terms that rounding is
 * the only error left. */
#pragma once

#include "kernels/isa/root.h"
#include "kernels/rules/elements.h"
#include "kernels/rules/polynomials.h"
#include "kernels/simd.h"

#include <float.h>

/* For a long rule, of which a kernel would otherwise hold two copies. It then loads its constants for each vector. */
#define APART static __attribute__((noinline, unused))

static const f64 inverse_factorial[] = {1,
                                        1,
                                        1. / 2,
                                        1. / 6,
                                        1. / 24,
                                        1. / 120,
                                        1. / 720,
                                        1. / 5040,
                                        1. / 40320,
                                        1. / 362880,
                                        1. / 3628800,
                                        1. / 39916800,
                                        1. / 479001600,
                                        1. / 6227020800,
                                        1. / 87178291200,
                                        1. / 1307674368000,
                                        1. / 20922789888000,
                                        1. / 355687428096000};

#define T f32
#include "kernels/rules/real_type.inc"
#define T f64
#include "kernels/rules/real_type.inc"

#include "kernels/rules/real_sum.inc"

/* Adding this to a modest f64 leaves the nearest whole number in the low bits. */
#define WHOLE_ROUNDER splat_f64(0x1.8p52)

INLINE vf64 narrow_as_f64(vi64 x) { return (vf64)(x + (vi64)WHOLE_ROUNDER) - WHOLE_ROUNDER; }

INLINE vi64 floor_as_i64(vf64 x) {
    vf64 rounded = x + WHOLE_ROUNDER;
    return (vi64)rounded - (vi64)WHOLE_ROUNDER + (vi64)(rounded - WHOLE_ROUNDER > x);
}

#define T i32
#include "kernels/rules/checked_vectors.inc"
#define T i64
#define HAS_WIDE_PRODUCT
#include "kernels/rules/checked_vectors.inc"
#define T u64
#define HAS_WIDE_PRODUCT
#include "kernels/rules/checked_vectors.inc"
