#include "kernels/signal.h"

#include "kernels/simd.h"

/* Lane i is lane order[i] of a and b end to end, where lanes are `words` of 32 bits. The order is a constant. */
INLINE vi32 chosen(vi32 a, vi32 b, vi32 order, int words) {
    order = order * words + LANE_NUMBERS % words;
#ifdef __clang__
    vi32 result;
    FULLY_UNROLLED
    for (int i = 0; i < LANES(i32); i++)
        result[i] = order[i] < LANES(i32) ? a[order[i] % LANES(i32)] : b[order[i] % LANES(i32)];
    return result;
#else
    return __builtin_shuffle(a, b, order);
#endif
}

#define L ((int)LANES(T))
#define LANE (LANE_NUMBERS / (int)(sizeof(T) / 4))
#define CHOSEN(a, b, order) ((V)chosen((vi32)(a), (vi32)(b), order, sizeof(T) / 4))
#define PAIR TYPED(pair)

#define T f32
#include "kernels/signal/lanes.inc"

#include "kernels/signal/fourier.inc"
#include "kernels/signal/resample.inc"
#undef T

#define T f64
#include "kernels/signal/lanes.inc"

#include "kernels/signal/fourier.inc"
#include "kernels/signal/resample.inc"

const rv_signal_kernels RV_KERNELS(signal) = {{transform_f32, untangle_f32, multiply_f32, resample_f32},
                                              {transform_f64, untangle_f64, multiply_f64, resample_f64}};
