/* All that a generated file may use. Nothing includes this: emit/excerpts.c reads it, and takes what is needed. */
#pragma once

#ifndef __GNUC__
#define __attribute__(list)
#define __builtin_isunordered isunordered
#endif

#ifdef __cplusplus
#define restrict __restrict
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

#define SEPARATE static __attribute__((noinline))

/* The positions of the loop that follows are independent, and can share vectors. */
#if defined(__GNUC__) && !defined(__clang__)
#define SIDE_BY_SIDE _Pragma("GCC ivdep")
#define UNROLLED _Pragma("GCC unroll 32")
#elif defined(__clang__)
#define SIDE_BY_SIDE _Pragma("clang loop vectorize(enable)")
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define SIDE_BY_SIDE
#define UNROLLED
#endif

/* Gathers are quicker an element at a time than as compilers put them in vectors. */
#ifdef __GNUC__
#define IN_FOURS _Pragma("GCC unroll 4")
#define NO_VECTORS __asm__ volatile("")
#else
#define IN_FOURS
#define NO_VECTORS
#endif

/* gcc 12 would fuse products into alternate sums and differences, even when told not to. */
#if defined(__GNUC__) && __GNUC__ == 12 && !defined(__clang__)
#define UNFUSED __builtin_assoc_barrier
#else
#define UNFUSED
#endif

/* A square root that may set errno is kept out of vectors. */
#ifdef __GNUC__
C_LINKAGE float sqrtf(float) __attribute__((const));
C_LINKAGE double sqrt(double) __attribute__((const));
#endif

#include "array/half.h"
#include "kernels/rules/elements.h"

#ifdef __GNUC__
#if defined(__AVX512VBMI2__) && defined(__AVX512VBMI__) && defined(__AVX512DQ__) && defined(__AVX512VL__) &&           \
    defined(__BMI2__)
#define RV_ISA_avx512
#elif defined(__AVX2__) && defined(__FMA__)
#define RV_ISA_avx2
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define RV_ISA_neon
#endif

#ifndef M_PI
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_2_PI 0.63661977236758134308
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#include "kernels/isa/chain.h"
#include "kernels/rules/vectors.h"
#define FIRST_LANE(vector) (vector)[0]
#else
#include "emit/support/without_vectors.h"
#endif

#include "emit/support/loops.h"
