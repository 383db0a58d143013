/* countNonzero, as a sum of truths. */
#include "ops/fold/count.h"

#include <ravel/elementwise.h>

#include "array/scope.h"
#include "coerce/list.h"
#include "graph/view.h"
#include "ops/fold/fold.h"

static rv_array *truths_of(rv_ctx *cx, rv_array *x) {
    if (!rv_present(cx, x) || x->dtype == RV_BOOL) return x;
    return rv_is_complex(x->dtype) ? rv_ne(cx, x, rv_int(cx, 0)) : rv_cast(cx, x, RV_BOOL);
}

rv_array *rv_count_nonzero_with(rv_ctx *cx, rv_array *x, const rv_summary_options *options) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "countNonzero");
    rv_array *counts = rv_summarise(cx, RV_SUM, truths_of(cx, x), options);
    return rv_leave(cx, frame, rv_with_weakness(cx, counts, rv_is_all_weak(x)));
}

rv_array *rv_count_nonzero(rv_ctx *cx, rv_array *x, int axis) {
    rv_summary_options options = rv_options_along(&axis);
    return rv_count_nonzero_with(cx, x, &options);
}
