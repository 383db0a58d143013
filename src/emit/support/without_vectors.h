/* What stands in for kernels/rules/vectors.h under a compiler without GNU C's vectors: one lane, and the C library. */
#pragma once

#define LANES(type) 1
#define look_ahead(at, bytes) (void)(at)
#define load_f32_as_f64(from) (f64) * (from)
#define FIRST_LANE(vector) (vector)

#define T f32
#include "emit/support/without_vectors_float.inc"
#define T f64
#include "emit/support/without_vectors_float.inc"
#define T i32
#include "emit/support/without_vectors_integer.inc"
#define T i64
#define HAS_WIDE_PRODUCT
#include "emit/support/without_vectors_integer.inc"
#define T u64
#define HAS_WIDE_PRODUCT
#include "emit/support/without_vectors_integer.inc"

typedef u32 vu32;
typedef u64 vu64;
