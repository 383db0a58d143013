/* The real functions on whole vectors, such as exp_f32 and log_f64. Each reduces its argument to a short range, and
 * sums a series there, with enough terms that rounding is the only error left. Those that take `rare` set the lanes of
 * it for which they have no answer, such as infinities and vast angles; and they need HAS_FMA. */
#pragma once

#include "kernels/simd.h"

#include <float.h>
#include <math.h>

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
#define VU vu32
#include "kernels/real_type.inc"
#define T f64
#define VU vu64
#include "kernels/real_type.inc"
