/* The only table that names every rule. It has a file to itself so that a program can do without it. */
#include "kernels/rule.h"

static const rv_rule *const rules[RV_OP_COUNT] = {
#define RULE(name, op, ...) [op] = &rv_##name##_rule,
#define INTERNAL_RULE(...)
#include "kernels/rules/list.h"
};

const rv_rule *rv_rule_of(rv_op op) { return rules[op]; }
