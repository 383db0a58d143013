/* Making complex numbers and taking them apart. A list of arrays is done item by item. */
#include <ravel/complex_numbers.h>
#include <ravel/elementwise.h>
#include <ravel/map.h>

#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/map/complex_product.h"
#include "run/compute.h"

rv_array *rv_complex(rv_ctx *cx, rv_array *real, rv_array *imag) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "complex");
    rv_array *parts[] = {rv_numbers_or_node(cx, real), rv_numbers_or_node(cx, imag)};
    if (rv_failed(cx) || !rv_check_real(cx, parts[0]) || !rv_check_real(cx, parts[1])) return rv_leave(cx, frame, NULL);
    rv_dtype dtype = rv_real_type(rv_common_type(parts, 2));
    rv_array *z = rv_from_parts(cx, (rv_parts){rv_fitted(cx, parts[0], dtype), rv_fitted(cx, parts[1], dtype)});
    return rv_leave(cx, frame, rv_with_weakness(cx, z, parts[0]->weak && parts[1]->weak));
}

typedef rv_array *function_of_parts(rv_ctx *cx, rv_array *z);

typedef struct item_walk {
    function_of_parts *function;
    rv_array *list;
} item_walk;

static rv_array *on_parts(rv_ctx *cx, function_of_parts *function, rv_array *z);

static rv_array *on_item(rv_ctx *cx, void *state, int64_t index) {
    const item_walk *walk = state;
    return on_parts(cx, walk->function, walk->list->cells[index]);
}

static rv_array *on_parts(rv_ctx *cx, function_of_parts *function, rv_array *z) {
    if (!(z = rv_array_or_node(cx, z))) return NULL;
    if (z->kind == RV_LIST) return rv_tabulate(cx, z->size, on_item, &(item_walk){function, z});
    rv_array *numbers = rv_numbers_or_node(cx, z), *result = numbers ? function(cx, numbers) : NULL;
    if (result && result->borrowed && rv_is_dense(result)) result = rv_converted(cx, result, result->dtype, false);
    return rv_with_weakness(cx, result, z->weak);
}

static rv_array *apply(rv_ctx *cx, const char *name, function_of_parts *function, rv_array *z) {
    rv_frame frame = rv_enter_recording_with_complex(cx, name);
    return rv_leave(cx, frame, on_parts(cx, function, z));
}

static rv_array *real_part(rv_ctx *cx, rv_array *z) { return rv_parts_of(cx, z).real; }

static rv_array *imaginary_part(rv_ctx *cx, rv_array *z) {
    return rv_is_complex(z->dtype) ? rv_parts_of(cx, z).imag : rv_zeros(cx, rv_dims_of(z), z->dtype);
}

static rv_array *conjugate(rv_ctx *cx, rv_array *z) {
    if (!rv_is_complex(z->dtype)) return z;
    bool is_stored = rv_is_dense(z) && z->size && cx->eager_limit;
    if (is_stored && rv_is_small_run(cx, z->size)) return rv_conjugate_stored(cx, z);
    rv_parts parts = rv_parts_of(cx, z);
    rv_array *formula = rv_from_parts(cx, (rv_parts){parts.real, rv_neg(cx, parts.imag)});
    return is_stored ? rv_as_conjugate_of(cx, formula, z) : formula;
}

static rv_array *argument(rv_ctx *cx, rv_array *z) {
    rv_parts parts = rv_parts_of(cx, z);
    return rv_atan2(cx, parts.imag ? parts.imag : rv_int(cx, 0), parts.real);
}

rv_array *rv_real(rv_ctx *cx, rv_array *z) { return apply(cx, "real", real_part, z); }
rv_array *rv_imag(rv_ctx *cx, rv_array *z) { return apply(cx, "imag", imaginary_part, z); }
rv_array *rv_conj(rv_ctx *cx, rv_array *z) { return apply(cx, "conj", conjugate, z); }
rv_array *rv_angle(rv_ctx *cx, rv_array *z) { return apply(cx, "angle", argument, z); }
