/* Softmax in three passes over data that stays in the cache: the maximum, the exponentials and their sum, and the
 * scaling. Rows too short to fill vectors share one pass of exponentials. */
#include "kernels/softmax.h"

#include "kernels/rules/vectors.h"

#include <math.h>

/* The vectors added up in the element type, before their sum joins a total in f64. */
enum { VECTORS_PER_PARTIAL = 32 };

#define T f32
#include "kernels/softmax.inc"
#define T f64
#include "kernels/softmax.inc"

const rv_softmax_kernels RV_KERNELS(softmax) = {{[RV_F32] = softmax_f32, [RV_F64] = softmax_f64}};
