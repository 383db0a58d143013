/* Which rule gives each element-wise built-in its types. */
#pragma once

#include <ravel/function.h>

typedef enum rv_rule {
    RV_ARITHMETIC_RULE,
    RV_REAL_RULE,
    RV_COMMON_RULE,
    RV_SELECTION_RULE,
    RV_ROUNDING_RULE,
    RV_COMPARISON_RULE,
    RV_LOGIC_RULE,
    RV_TEST_RULE
} rv_rule;

rv_rule rv_op_rule(rv_op op);
