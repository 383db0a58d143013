/* exp_f32, exp_f64, and the log and tanh that go with them, on whole vectors. */
#pragma once

#include "kernels/simd.h"

#include <float.h>
#include <math.h>

#define T f32
#define VU vu32
#include "kernels/exp_type.inc"
#define T f64
#define VU vu64
#include "kernels/exp_type.inc"
