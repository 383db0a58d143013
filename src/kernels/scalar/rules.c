/* An rv_rule for each row of the list. */
#include "kernels/rule.h"

#if defined(RV_WITHOUT_AVX512)
#define EACH_ISA(X, name) X(name, baseline, BASELINE) X(name, avx2, AVX2)
#elif defined(__x86_64__) && !defined(RV_ONLY_BASELINE)
#define EACH_ISA(X, name) X(name, baseline, BASELINE) X(name, avx2, AVX2) X(name, avx512, AVX512)
#elif defined(__aarch64__) && !defined(RV_ONLY_BASELINE)
#define EACH_ISA(X, name) X(name, baseline, BASELINE) X(name, neon, NEON)
#else
#define EACH_ISA(X, name) X(name, baseline, BASELINE)
#endif

#define DECLARE_TABLE(name, isa, ISA) extern rv_map_kernel *const rv_##name##_kernels_##isa[];
#define NAME_TABLE(name, isa, ISA) [RV_ISA_##ISA] = rv_##name##_kernels_##isa,

#define RULE(name, op, text, typing, arity, commutes, cost, dtypes)                                                    \
    EACH_ISA(DECLARE_TABLE, name)                                                                                      \
    const rv_rule rv_##name##_rule = {text,     op,   RV_##typing##_TYPING,        arity,                              \
                                      commutes, cost, {EACH_ISA(NAME_TABLE, name)}};
#include "kernels/rules/list.h"
