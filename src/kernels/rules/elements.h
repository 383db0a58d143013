/* The rules that take one element at a time. They are C11 and C++, need only libm, and nearly all are free of
 * branches, so that a plain loop over them is vectorised. A rule has one of these forms:
 *
 *     T    rule(T x)  or  (T a, T b)  or  (T a, T b, T c)
 *     bool rule(T x)  or  (T a, T b)
 *     T    rule(T x, U *fault)  or  (T a, T b, U *fault)     sets the top bit of `fault` if there is no true result
 *
 * None traps, whatever it is given. Those that are quicker on whole vectors are in vectors.h. */
#pragma once

#include "kernels/rules/types.h"

#include <math.h>

#include "kernels/rules/bool.inc"

#define T i8
#include "kernels/rules/integer.inc"
#define T u8
#include "kernels/rules/integer.inc"
#define T i16
#include "kernels/rules/integer.inc"
#define T u16
#include "kernels/rules/integer.inc"
#define T i32
#define HAS_CHECKS
#include "kernels/rules/integer.inc"
#define T u32
#include "kernels/rules/integer.inc"
#define T i64
#define HAS_CHECKS
#include "kernels/rules/integer.inc"
#define T u64
#define HAS_CHECKS
#include "kernels/rules/integer.inc"
#define T f32
#include "kernels/rules/float.inc"
#define T f64
#include "kernels/rules/float.inc"

#include "kernels/rules/particular.inc"
