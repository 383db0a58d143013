/* Mixed radixes, one digit at a time over whole arrays. decode uses Horner's rule rather than a vector of weights,
 * which could overflow when the value itself does not. */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/arrange.h"
#include "graph/map.h"
#include "graph/view.h"
#include "ops/map/elementwise.h"
#include "ops/map/map.h"
#include "run/store.h"

#include <ravel/map.h>
#include <ravel/product.h>

enum { FEW_DIGITS = 4 };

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

    rv_array *value = rv_with_weakness(cx, rv_fitted(cx, place(cx, digits, 0, 0), type), false);
    for (int64_t i = 1; i < count && rv_proceed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *shifted = rv_mul(cx, value, outside(cx, place(cx, radix, last, i), rest));
        rv_array *next = rv_leave(cx, frame, rv_add(cx, shifted, place(cx, digits, 0, i)));
        if (i > 1) rv_discard(cx, value);
        value = next;
    }
    return rv_failed(cx) ? NULL : rv_cast_node(cx, rv_stretched(cx, value, shape.rank, shape.sizes), type);
}

rv_array *rv_decode(rv_ctx *cx, rv_array *radix, rv_array *digits) {
    rv_frame frame = rv_enter_recording(cx, "decode");
    radix = rv_numbers_or_node(cx, radix);
    return rv_leave(cx, frame, decode(cx, radix, rv_numbers_or_node(cx, digits)));
}

/* `left` by `base` with floorDiv or mod, or else `otherwise` where the base is 0. */
static rv_array *divided(rv_ctx *cx, rv_array *(*divide)(rv_ctx *, rv_array *, rv_array *), rv_array *left,
                         rv_array *base, rv_array *otherwise) {
    rv_array *is_zero = rv_eq(cx, base, rv_int(cx, 0));
    if (is_zero && rv_is_atom(is_zero) && rv_is_computable(is_zero) && !rv_to_bool(cx, is_zero))
        return divide(cx, left, base);
    cx->guarded = true;
    rv_array *quotient = divide(cx, left, base);
    cx->guarded = false;
    return rv_choose(cx, is_zero, otherwise, quotient);
}

/* Stores the digits from the last to the first. What is left is computed at each, since two steps read it. */
static rv_array *encode_in_memory(rv_ctx *cx, rv_array *radix, rv_array *left, rv_array *digits) {
    int64_t count = radix->rank ? radix->shape[0] : 1;
    int value_rank = left->rank;
    for (int64_t i = count - 1; i >= 0 && rv_proceed(cx); i--) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *base = outside(cx, place(cx, radix, 0, i), value_rank);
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

static rv_array *encode_as_pieces(rv_ctx *cx, rv_array *radix, rv_array *left, rv_dims shape) {
    rv_dtype dtype = left->dtype;
    int count = radix->rank ? (int)radix->shape[0] : 1, value_rank = left->rank;
    rv_array *pieces[RV_MOST_PIECES];
    if (radix->rank) shape.sizes[0] = 1;
    for (int i = count - 1; i >= 0; i--) {
        rv_array *base = outside(cx, place(cx, radix, 0, i), value_rank);
        rv_array *digit = rv_cast_node(cx, divided(cx, rv_mod, left, base, left), dtype);
        pieces[i] = rv_stretched(cx, digit, shape.rank, shape.sizes);
        if (i > 0) left = divided(cx, rv_floor_div, left, base, rv_int(cx, 0));
    }
    return count > 1 ? rv_pieces_node(cx, pieces, count, 0) : pieces[0];
}

static rv_array *encode(rv_ctx *cx, rv_array *radix, rv_array *values) {
    rv_dims shape;
    if (!radix || !values || !rv_join_shapes(cx, &shape, radix->shape, radix->rank, values->shape, values->rank))
        return NULL;
    rv_dtype dtype = rv_result_type(&rv_mod_rule, (rv_array *[]){radix, values});
    if (rv_checked_size(cx, shape.rank, shape.sizes) <= 0) return rv_new(cx, dtype, shape.rank, shape.sizes);
    rv_array *left = rv_fitted(cx, values, dtype);
    if (!left) return NULL;
    /* Each piece works out the quotients before it again. */
    int64_t most = rv_is_computable(radix) && rv_is_computable(left) ? FEW_DIGITS : RV_MOST_PIECES;
    if ((rv_is_node(values) || rv_is_node(radix)) && (!radix->rank || radix->shape[0] <= most))
        return encode_as_pieces(cx, radix, left, shape);
    left = rv_as(cx, left, dtype);
    rv_array *digits = rv_new(cx, dtype, shape.rank, shape.sizes);
    return digits ? encode_in_memory(cx, radix, left, digits) : NULL;
}

rv_array *rv_encode(rv_ctx *cx, rv_array *radix, rv_array *values) {
    rv_frame frame = rv_enter_recording(cx, "encode");
    radix = rv_numbers_or_node(cx, radix);
    return rv_leave(cx, frame, encode(cx, radix, rv_numbers_or_node(cx, values)));
}
