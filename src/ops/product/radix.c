/* Mixed radixes, one digit at a time over whole arrays. decode uses Horner's rule rather than a vector of weights,
 * which could overflow when the value itself does not. */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/map/elementwise.h"
#include "ops/map/map.h"
#include "run/store.h"

#include <ravel/map.h>
#include <ravel/product.h>

/* Position i of an axis. An atom extends. */
static rv_array *place(rv_ctx *cx, rv_array *x, int axis, int64_t i) {
    return rv_is_atom(x) ? x : rv_picked(cx, x, axis, i);
}

/* x with axes of length 1 behind it, so that it broadcasts outside `count` more. */
static rv_array *outside(rv_ctx *cx, rv_array *x, int count) {
    return !x || rv_is_atom(x) ? x : rv_expanded(cx, x, x->rank, count);
}

static rv_array *decode(rv_ctx *cx, rv_array *radix, rv_array *digits) {
    if (!radix || !digits) return NULL;
    int last = (int)rv_greater(radix->rank - 1, 0), rest = (int)rv_greater(digits->rank - 1, 0);
    int64_t count = digits->rank ? digits->shape[0] : radix->rank ? radix->shape[last] : 1;
    if (radix->rank && radix->shape[last] != count)
        return rv_fail(cx, RV_ERROR_SHAPE, "the last axis of the radix %s does not match the first of the digits %s",
                       rv_describe_shape(radix).text, rv_describe_shape(digits).text);
    rv_dims shape;
    if (!rv_join_shapes(cx, &shape, radix->shape, last, digits->shape + digits->rank - rest, rest)) return NULL;
    /* A value is a sum, and so it has 64 bits. */
    rv_dtype type = rv_result_type(&rv_mul_rule, (rv_array *[]){radix, digits});
    if (type == RV_I32) type = RV_I64;
    if (count == 0 || rv_product(shape.sizes, shape.rank) == 0) return rv_zeros(cx, shape, type);

    rv_array *value = rv_with_weakness(cx, rv_fit(cx, place(cx, digits, 0, 0), type), false);
    for (int64_t i = 1; i < count && rv_proceed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *shifted = rv_mul(cx, value, outside(cx, place(cx, radix, last, i), rest));
        rv_array *next = rv_leave(cx, frame, rv_add(cx, shifted, place(cx, digits, 0, i)));
        if (i > 1) rv_discard(cx, value);
        value = next;
    }
    return rv_failed(cx) ? NULL : rv_copy(cx, rv_stretched(cx, value, shape.rank, shape.sizes), type);
}

rv_array *rv_decode(rv_ctx *cx, rv_array *radix, rv_array *digits) {
    rv_frame frame = rv_enter_recording(cx, "decode");
    bool ready = rv_given(cx, radix) && rv_given(cx, digits);
    return rv_leave(cx, frame, ready ? decode(cx, rv_numbers(cx, radix), rv_numbers(cx, digits)) : NULL);
}

/* `left` by `base` with floorDiv or mod, or else `otherwise` where the base is 0. */
static rv_array *divided(rv_ctx *cx, rv_array *(*divide)(rv_ctx *, rv_array *, rv_array *), rv_array *left,
                         rv_array *base, rv_array *otherwise) {
    rv_array *is_zero = rv_eq(cx, base, rv_int(cx, 0));
    if (is_zero && rv_is_atom(is_zero) && !rv_to_bool(cx, is_zero)) return divide(cx, left, base);
    cx->guarded = true;
    rv_array *quotient = divide(cx, left, base);
    cx->guarded = false;
    return rv_choose(cx, is_zero, otherwise, quotient);
}

static rv_array *encode(rv_ctx *cx, rv_array *radix, rv_array *values) {
    rv_dims shape;
    if (!radix || !values || !rv_join_shapes(cx, &shape, radix->shape, radix->rank, values->shape, values->rank))
        return NULL;
    rv_array *digits = rv_new(cx, rv_result_type(&rv_mod_rule, (rv_array *[]){radix, values}), shape.rank, shape.sizes);
    if (!digits || digits->size == 0) return digits;

    rv_array *left = rv_fit(cx, values, digits->dtype);
    int64_t count = radix->rank ? radix->shape[0] : 1;
    for (int64_t i = count - 1; i >= 0 && rv_proceed(cx); i--) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *base = outside(cx, place(cx, radix, 0, i), values->rank);
        rv_array *target = radix->rank ? rv_picked(cx, digits, 0, i) : digits,
                 *digit = divided(cx, rv_mod, left, base, left);
        bool more = digit && rv_store(cx, target, digit) && i > 0;
        rv_array *next =
            rv_leave(cx, frame, more ? rv_computed(cx, divided(cx, rv_floor_div, left, base, rv_int(cx, 0))) : NULL);
        if (i < count - 1) rv_discard(cx, left);
        left = next;
    }
    return digits;
}

rv_array *rv_encode(rv_ctx *cx, rv_array *radix, rv_array *values) {
    rv_frame frame = rv_enter_recording(cx, "encode");
    bool ready = rv_given(cx, radix) && rv_given(cx, values);
    return rv_leave(cx, frame, ready ? encode(cx, rv_numbers(cx, radix), rv_numbers(cx, values)) : NULL);
}
