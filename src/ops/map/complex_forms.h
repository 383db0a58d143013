/* What the element-wise functions do to complex numbers. */
#pragma once

#include "ops/map/call.h"

rv_complex_form rv_complex_by_parts, rv_complex_test, rv_complex_mul, rv_complex_div, rv_complex_pow, rv_complex_abs,
    rv_complex_sqrt, rv_complex_exp, rv_complex_log;

/* NULL if it takes only real numbers. For a constant `op` this is a constant, so a program links only that form. */
static inline __attribute__((always_inline)) rv_complex_form *rv_complex_form_of(rv_op op) {
    switch (op) {
    case RV_ADD:
    case RV_SUB:
    case RV_NEG:
    case RV_WHERE: return rv_complex_by_parts;
    case RV_EQ:
    case RV_NE:
    case RV_IS_NAN:
    case RV_IS_INF:
    case RV_IS_FINITE: return rv_complex_test;
    case RV_MUL: return rv_complex_mul;
    case RV_DIV: return rv_complex_div;
    case RV_POW: return rv_complex_pow;
    case RV_ABS: return rv_complex_abs;
    case RV_SQRT: return rv_complex_sqrt;
    case RV_EXP: return rv_complex_exp;
    case RV_LOG: return rv_complex_log;
    default: return NULL;
    }
}
