/* A family of kernels has a header here, and its source in a folder. That is compiled once per instruction set, and
 * fills the family's table for that set (scalar/ needs no more than one copy):
 *
 *     fold.h        typedef struct rv_fold_kernels { ... } rv_fold_kernels;  RV_DECLARE_KERNELS(fold)
 *     fold/fold.c   const rv_fold_kernels RV_KERNELS(fold) = { ... };
 *     a caller      rv_fold_for(cx->isa)->sum(...)
 *
 * Kernels loop over runs of aligned elements. They never allocate, see a shape, or touch a byte outside their runs.
 * They take any non-zero bool as true, and write 0 or 1. */
#pragma once

#include "array/dtype.h"
#include "base/cpu.h"

#define RV_JOIN_NOW(a, b) a##b
#define RV_JOIN(a, b) RV_JOIN_NOW(a, b)

#define RV_KERNELS(family) RV_JOIN(rv_##family##_, RV_ISA)

#define RV_DECLARE_TABLES(family, vector, wide)                                                                        \
    extern const rv_##family##_kernels rv_##family##_baseline, rv_##family##_##vector;                                 \
    extern const rv_##family##_kernels rv_##family##_##wide;                                                           \
    static inline const rv_##family##_kernels *rv_##family##_for(rv_isa isa) {                                         \
        if (isa == RV_ISA_AVX512) return &rv_##family##_##wide;                                                        \
        return isa == RV_ISA_BASELINE ? &rv_##family##_baseline : &rv_##family##_##vector;                             \
    }

#if defined(RV_WITHOUT_AVX512)
#define RV_DECLARE_KERNELS(family) RV_DECLARE_TABLES(family, avx2, avx2)
#elif defined(__x86_64__) && !defined(RV_ONLY_BASELINE)
#define RV_DECLARE_KERNELS(family) RV_DECLARE_TABLES(family, avx2, avx512)
#elif defined(__aarch64__) && !defined(RV_ONLY_BASELINE)
#define RV_DECLARE_KERNELS(family) RV_DECLARE_TABLES(family, neon, neon)
#else
#define RV_DECLARE_KERNELS(family) RV_DECLARE_TABLES(family, baseline, baseline)
#endif

/* The widest vectors would leave short runs to scalar loops, or go half empty, so those get the next widest. */
static inline rv_isa rv_isa_unless_short(rv_isa isa, bool is_short) {
    return isa == RV_ISA_AVX512 && is_short ? RV_ISA_AVX2 : isa;
}

/* Enough to fill a few of the widest vectors. */
enum { RV_WIDE_RUN_BYTES = 256 };
