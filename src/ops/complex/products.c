#include "ops/complex/products.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "run/store.h"

#include <ravel/elementwise.h>

/* z is contiguous c128. They are multiplied in order, so that a product overflows only if a partial one does. */
static rv_array *product_along(rv_ctx *cx, const rv_array *z, int axis) {
    rv_dims shape = rv_dims_from(z->shape, z->rank);
    shape.sizes[axis] = 1;
    rv_array *out = rv_new(cx, RV_C128, shape.rank, shape.sizes);
    if (!rv_store(cx, out, rv_float(cx, 1))) return NULL;
    rv_around around = rv_around_axis(z, axis);
    const double *factor = (const double *)z->data;
    for (int64_t row = 0; z->size && row < around.outer * around.length; row++) {
        double *total = (double *)out->data + row / around.length * 2 * around.inner;
        for (int64_t i = 0; i < around.inner; i++, total += 2, factor += 2) {
            double real = total[0] * factor[0] - total[1] * factor[1];
            total[1] = total[0] * factor[1] + total[1] * factor[0];
            total[0] = real;
        }
    }
    return out;
}

rv_array *rv_complex_product(rv_ctx *cx, rv_array *z, uint64_t axes) {
    rv_array *product = rv_as(cx, z, RV_C128);
    for (; product && axes; axes &= axes - 1) product = product_along(cx, product, __builtin_ctzll(axes));
    return product ? rv_converted(cx, product, z->dtype, false) : NULL;
}

/* Each is used twice, so it is laid out once, if its elements are known. */
static rv_parts stored_parts(rv_ctx *cx, rv_array *z, rv_dtype dtype) {
    rv_parts parts = rv_parts_of(cx, z);
    rv_array *(*fit)(rv_ctx *, rv_array *, rv_dtype) = rv_is_computable(z) ? rv_fit : rv_fitted;
    return (rv_parts){fit(cx, parts.real, dtype), parts.imag ? fit(cx, parts.imag, dtype) : NULL};
}

rv_array *rv_complex_bilinear(rv_ctx *cx, rv_array *(*f)(rv_ctx *cx, rv_array *a, rv_array *b), rv_array *a,
                              rv_array *b) {
    if (!a || !b) return NULL;
    if (!rv_is_complex(a->dtype) && !rv_is_complex(b->dtype)) return f(cx, a, b);
    rv_dtype dtype = rv_part_type(rv_common_type((rv_array *[]){a, b}, 2));
    rv_frame frame = rv_enter_recording(cx, NULL);
    rv_parts x = stored_parts(cx, a, dtype), y = stored_parts(cx, b, dtype), z = {f(cx, x.real, y.real), NULL};
    if (x.imag && y.imag) {
        z.real = rv_sub(cx, z.real, f(cx, x.imag, y.imag));
        z.imag = rv_add(cx, f(cx, x.real, y.imag), f(cx, x.imag, y.real));
    } else {
        z.imag = x.imag ? f(cx, x.imag, y.real) : f(cx, x.real, y.imag);
    }
    return rv_leave(cx, frame,
                    rv_from_parts(cx, (rv_parts){rv_fitted(cx, z.real, dtype), rv_fitted(cx, z.imag, dtype)}));
}
