/* The element-wise functions. Each has a row in rules/list.h, from which its rv_rule and its kernels are made. A rule
 * points to its own kernels alone, so a program links only those that it names. */
#pragma once

#include "kernels/dispatch.h"

#include <ravel/function.h>

/* out[i] = f(in[0][i], in[1][i], ...). `out` may be an input of the same width, and overlaps none otherwise. Returns
 * whether any element faulted, which leaves that element unspecified. */
typedef bool rv_map_kernel(void *out, const void *const *in, int64_t count);

/* How the operands' dtypes give those of the work and the result. */
typedef enum rv_typing {
    RV_ARITHMETIC_TYPING,
    RV_REAL_TYPING,
    RV_COMMON_TYPING,
    RV_SELECTION_TYPING, /* the first operand is a bool */
    RV_ROUNDING_TYPING,
    RV_COMPARISON_TYPING,
    RV_LOGIC_TYPING,
    RV_TEST_TYPING
} rv_typing;

static inline bool rv_gives_bools(rv_typing typing) {
    return typing == RV_COMPARISON_TYPING || typing == RV_LOGIC_TYPING || typing == RV_TEST_TYPING;
}

typedef struct rv_rule {
    const char *name;
    rv_op op; /* RV_OP_COUNT for those that only the library uses */
    rv_typing typing;
    int arity;
    bool commutes;
    int cost;                                    /* roughly, in additions */
    rv_map_kernel *const *kernels[RV_ISA_COUNT]; /* each by dtype, up to RV_ANY */
} rv_rule;

/* NULL if the rule has none for such operands. */
static inline rv_map_kernel *rv_kernel_of(const rv_rule *rule, rv_isa isa, rv_dtype operands) {
    return rule->kernels[isa] ? rule->kernels[isa][operands] : NULL;
}

#define RULE(name, ...) extern const rv_rule rv_##name##_rule;
#include "kernels/rules/list.h"

/* Calling this links every kernel. */
const rv_rule *rv_rule_of(rv_op op);
