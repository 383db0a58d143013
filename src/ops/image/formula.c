#include "ops/image/formula.h"

#include "graph/bounds.h"

#include <math.h>
#include <ravel/fold.h>

bool rv_check_blendable(rv_ctx *cx, rv_array *x) {
    if (rv_is_float(x->dtype) || rv_magnitude_of(x) <= 0x1p44) return true;
    double least = rv_to_float(cx, rv_min_of(cx, x, RV_ALL_AXES)),
           most = rv_to_float(cx, rv_max_of(cx, x, RV_ALL_AXES));
    return (least >= -0x1p44 && most <= 0x1p44) ||
           rv_fail(cx, RV_ERROR_OVERFLOW, "%s has values past 2^44, which cannot be blended exactly; cast it to f64",
                   rv_describe(x).text);
}

bool rv_require(rv_ctx *cx, rv_array *condition, const char *what) {
    rv_array *flag = rv_chosen(cx, condition, rv_real_constant(cx, 0, RV_F32), rv_real_constant(cx, NAN, RV_F32));
    rv_array *check = rv_fit_node(cx, flag, RV_U8);
    if (check && rv_is_node(check)) rv_node_of(check)->name = what;
    return check != NULL;
}
