/* What the element-wise functions' entry points are made from. */
#pragma once

#include "ops/map/complex_forms.h"

static inline rv_call_site rv_site_of(const rv_rule *rule, rv_complex_form *on_complex) {
    rv_call_site site = rv_call_of(rule);
    site.on_complex = on_complex;
    return site;
}

rv_array *rv_call_in_frame(rv_ctx *cx, const char *name, rv_call_site site, rv_array *const *args);
rv_array *rv_call_unary(rv_ctx *cx, const rv_rule *rule, rv_complex_form *on_complex, rv_array *x);
rv_array *rv_call_binary(rv_ctx *cx, const rv_rule *rule, rv_complex_form *on_complex, rv_array *a, rv_array *b);

#define RV_ENTRY_OF_1(name, op)                                                                                        \
    rv_array *rv_##name(rv_ctx *cx, rv_array *x) {                                                                     \
        return rv_call_unary(cx, &rv_##name##_rule, rv_complex_form_of(op), x);                                        \
    }
#define RV_ENTRY_OF_2(name, op)                                                                                        \
    rv_array *rv_##name(rv_ctx *cx, rv_array *a, rv_array *b) {                                                        \
        return rv_call_binary(cx, &rv_##name##_rule, rv_complex_form_of(op), a, b);                                    \
    }

/* By typing, the entry points go in planned.c or in elementwise.c. */
#define RV_IF_COMPARISON(planned, either) planned
#define RV_IF_ARITHMETIC(planned, either) either
#define RV_IF_REAL(planned, either) either
#define RV_IF_COMMON(planned, either) either
#define RV_IF_ROUNDING(planned, either) either
#define RV_IF_LOGIC(planned, either) either
#define RV_IF_TEST(planned, either) either
