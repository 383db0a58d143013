/* A vector holds whole pairs, so every shuffle stays within one. */
#include "kernels/pairs.h"

#include "kernels/simd.h"

#define T f32
#include "kernels/pairs/pairs.inc"
#define T f64
#include "kernels/pairs/pairs.inc"

const rv_pairs_kernels RV_KERNELS(pairs) = {{multiply_f32, multiply_f64}, {conjugate_f32, conjugate_f64}};
