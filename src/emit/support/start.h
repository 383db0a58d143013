/* Each operation rounds once, as it is written, whatever the compiler's flags. */
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||                         \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "-ffast-math and its parts would change this file's results: build it with -fno-fast-math"
#endif
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("O3", "fp-contract=off", "no-trapping-math", "no-math-errno")
/* These would turn choices into branches, which keep a loop out of vectors; or, the last, run short of registers. */
#pragma GCC optimize("no-thread-jumps", "no-tree-pre", "no-split-paths", "no-tree-sink", "no-tree-ter")
/* It loses track of arrays that a loop of vectors has filled. */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#else
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#pragma clang diagnostic ignored "-Wunused-function"
#pragma clang diagnostic ignored "-Wignored-pragmas"
/* It has no macro for most parts of -ffast-math. Some targets ignore the first of these. */
#pragma float_control(precise, on)
#if __clang_major__ >= 13
#pragma clang fp reassociate(off)
#endif
#endif
#pragma STDC FP_CONTRACT OFF
#endif

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "floats must be computed in their own precision: on x86, build with -msse2 -mfpmath=sse"
#endif
typedef char rv_wide_constants[sizeof 1.0 == 8 ? 1 : -1]; /* if this fails, leave out -fsingle-precision-constant */
