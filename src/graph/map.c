/* Floats are recorded as they come. For integers, the bounds choose a cheaper rule and narrower lanes where they can.
 */
#include "graph/map.h"

#include "array/shape.h"
#include "graph/bounds.h"
#include "graph/faults.h"
#include "graph/pairs.h"
#include "kernels/convert.h"

static rv_array *constant(rv_ctx *cx, const void *value, rv_dtype from, rv_dtype dtype) {
    rv_array *x = rv_new(cx, dtype, 0, NULL);
    if (x) rv_convert_for(cx->isa)->cast(x->data, dtype, value, from, 1);
    return x;
}

rv_array *rv_whole_constant(rv_ctx *cx, int64_t value, rv_dtype dtype) { return constant(cx, &value, RV_I64, dtype); }
rv_array *rv_real_constant(rv_ctx *cx, double value, rv_dtype dtype) { return constant(cx, &value, RV_F64, dtype); }

/* Bounds are given afterward, and faults noted. */
static rv_array *element_wise(rv_ctx *cx, rv_node like, rv_dtype dtype, rv_array *const *operands, int count) {
    rv_dims shape;
    shape.rank = 0;
    shape.sizes[0] = 1;
    for (int i = 0; i < count; i++)
        if (!operands[i] || !rv_broadcast_shape(cx, &shape, operands[i])) return NULL;
    int64_t size = rv_checked_size(cx, shape.rank, shape.sizes);
    if (size <= 0) return size ? NULL : rv_new(cx, dtype, shape.rank, shape.sizes);
    like.is_flat = true;
    for (int i = 0; i < count; i++) {
        like.is_flat &= operands[i]->size == 1 || (operands[i]->size == size && rv_is_flat(operands[i]));
        like.is_open |= rv_is_open(operands[i]);
    }
    return rv_note_faults(cx, rv_new_node(cx, &like, dtype, shape.rank, shape.sizes, operands, count, 0));
}

static rv_array *with_bounds(rv_array *x, rv_bounds bounds, rv_dtype lanes) {
    if (x && rv_is_node(x)) rv_node_of(x)->bounds = bounds, rv_node_of(x)->lanes = lanes;
    return x;
}

static const rv_rule *unchecked_form(const rv_rule *rule) {
    switch (rule->op) {
    case RV_ADD: return &rv_unchecked_add_rule;
    case RV_SUB: return &rv_unchecked_sub_rule;
    case RV_MUL: return &rv_unchecked_mul_rule;
    case RV_NEG: return &rv_unchecked_neg_rule;
    case RV_ABS: return &rv_unchecked_abs_rule;
    case RV_SHIFT_LEFT: return &rv_unchecked_shift_left_rule;
    case RV_SHIFT_RIGHT: return &rv_unchecked_shift_right_rule;
    default: return rule;
    }
}

static rv_dtype lanes_of(const rv_array *x) { return rv_is_node(x) ? rv_node_of(x)->lanes : x->dtype; }

/* The narrowest lanes that hold the operands and the result, and that the rule has a kernel for. */
static rv_dtype lanes_for(const rv_rule *rule, rv_dtype working, rv_array *const *operands, rv_bounds all) {
    for (int i = rule->op == RV_WHERE; i < rule->arity; i++) all = rv_bounds_of_both(all, rv_bounds_of(operands[i]));
    bool shifts = rule == &rv_unchecked_shift_left_rule || rule == &rv_unchecked_shift_right_rule;
    for (int64_t width = 1; width < rv_width(working); width *= 2) {
        rv_dtype lanes = rv_narrowest(all, width, working);
        if (lanes == RV_I16 && lanes_of(operands[rule->op == RV_WHERE]) == RV_U16 && all.low >= 0) lanes = RV_U16;
        if (shifts && rv_bounds_of(operands[1]).high >= 8 * rv_width(lanes)) continue;
        if (rv_kernel_of(rule, RV_ISA_BASELINE, lanes)) return lanes;
    }
    return working;
}

static rv_array *proven(rv_ctx *cx, const rv_rule *rule, rv_dtype dtype, rv_array *const *operands, rv_bounds bounds) {
    bool too_far = (rule->op == RV_SHIFT_LEFT || rule->op == RV_SHIFT_RIGHT) &&
                   rv_bounds_of(operands[1]).high >= 8 * rv_width(dtype);
    if (!too_far) rule = unchecked_form(rule);
    rv_node node = {RV_MAP_NODE, rule, .working = lanes_for(rule, dtype, operands, bounds)};
    return with_bounds(element_wise(cx, node, dtype, operands, rule->arity), bounds, node.working);
}

/* x / divisor as the top bits of a product, where that is exact for every x. NULL with no error if it is not. */
static rv_array *divided_by_multiplying(rv_ctx *cx, rv_array *x, int64_t divisor, rv_dtype dtype) {
    rv_bounds bounds = rv_bounds_of(x);
    for (rv_dtype lanes = RV_U16; bounds.low >= 0 && divisor <= UINT16_MAX; lanes = RV_U32) {
        int bits = 8 * (int)rv_width(lanes);
        for (int shift = 0; (int64_t)1 << shift < divisor && rv_bounds_fit(bounds, lanes); shift++) {
            int64_t scale = (int64_t)1 << (bits + shift), factor = rv_divide_up(scale, divisor);
            if (factor >> bits || (factor * divisor - scale) * bounds.high >= scale) continue;
            rv_array *pair[] = {x, rv_whole_constant(cx, factor, lanes)};
            rv_array *top =
                element_wise(cx, (rv_node){RV_MAP_NODE, &rv_mul_high_rule, .working = lanes}, dtype, pair, 2);
            top = with_bounds(top, (rv_bounds){0, (int64_t)((uint64_t)bounds.high * (uint64_t)factor >> bits)}, lanes);
            return shift ? rv_map_node2(cx, &rv_shift_right_rule, dtype, top, rv_whole_constant(cx, shift, dtype))
                         : top;
        }
        if (lanes == RV_U32) break;
    }
    return NULL;
}

/* The same for an x that may be negative. Flipping its bits then, and its quotient's, rounds that down. In lanes of
 * over 16 bits, dividing is quicker. */
static rv_array *floored_by_multiplying(rv_ctx *cx, rv_array *x, int64_t divisor, rv_dtype dtype) {
    rv_bounds bounds = rv_bounds_of(x);
    if (bounds.low >= 0 || !rv_bounds_fit(bounds, RV_I16)) return divided_by_multiplying(cx, x, divisor, dtype);
    rv_array *pair[] = {x, rv_map_node2(cx, &rv_shift_right_rule, dtype, x, rv_whole_constant(cx, 15, dtype))};
    rv_bounds flipped = {0, rv_greater(bounds.high, ~bounds.low)};
    pair[0] = pair[1] ? proven(cx, &rv_bit_xor_rule, dtype, pair, flipped) : NULL;
    pair[0] = pair[0] ? divided_by_multiplying(cx, pair[0], divisor, dtype) : NULL;
    rv_bounds quotients = {~(~bounds.low / divisor), rv_greater(bounds.high, 0) / divisor};
    return pair[0] ? proven(cx, &rv_bit_xor_rule, dtype, pair, quotients) : NULL;
}

/* A quotient or a remainder by a positive constant, with no division. NULL with no error if it needs one. */
static rv_array *by_constant(rv_ctx *cx, rv_op op, rv_dtype dtype, rv_array *x, rv_array *constant_divisor) {
    rv_bounds bounds = rv_bounds_of(constant_divisor);
    int64_t divisor = bounds.low;
    if (constant_divisor->rank || rv_is_node(constant_divisor) || divisor != bounds.high || divisor == INT64_MAX)
        return NULL;
    if ((divisor & (divisor - 1)) == 0) {
        rv_array *operand = rv_whole_constant(cx, op == RV_MOD ? divisor - 1 : __builtin_ctzll(divisor), dtype);
        return rv_map_node2(cx, op == RV_MOD ? &rv_bit_and_rule : &rv_shift_right_rule, dtype, x, operand);
    }
    rv_array *quotient = floored_by_multiplying(cx, x, divisor, dtype);
    if (!quotient || op == RV_FLOOR_DIV) return quotient;
    rv_array *pair[] = {x, rv_map_node2(cx, &rv_mul_rule, dtype, quotient, constant_divisor)};
    return pair[1] ? proven(cx, &rv_sub_rule, dtype, pair, (rv_bounds){0, divisor - 1}) : NULL;
}

static rv_array *on_integers(rv_ctx *cx, const rv_rule *rule, rv_dtype working, rv_array *const *operands) {
    rv_bounds bounds = {0, 1};
    if (rv_gives_bools(rule->typing)) {
        rv_node node = {RV_MAP_NODE, rule, .working = lanes_for(rule, working, operands, bounds)};
        return element_wise(cx, node, RV_BOOL, operands, rule->arity);
    }
    bool is_known = rv_bounds_of_op(rule->op, operands, &bounds);
    bool can_overflow = rule->op != RV_MOD && rule->op != RV_FLOOR_DIV && rule->op != RV_SHIFT_RIGHT;
    bool is_arithmetic = rule->typing == RV_ARITHMETIC_TYPING;
    if (!is_known || (is_arithmetic && can_overflow && !rv_bounds_fit(bounds, working))) {
        rv_node node = {RV_MAP_NODE, rule, working, .can_fault = is_arithmetic && rule->op != RV_OP_COUNT};
        return element_wise(cx, node, working, operands, rule->arity);
    }
    bool divides = rule->op == RV_MOD || rule->op == RV_FLOOR_DIV;
    rv_array *cheaper = divides ? by_constant(cx, rule->op, working, operands[0], operands[1]) : NULL;
    return cheaper || rv_failed(cx) ? cheaper : proven(cx, rule, working, operands, bounds);
}

rv_array *rv_map_node(rv_ctx *cx, const rv_rule *rule, rv_dtype working, rv_array *const *operands) {
    for (int i = 0; i < rule->arity; i++)
        if (!operands[i] || rv_failed(cx)) return NULL;
    if (rv_is_integer(working) && rule->op != RV_OP_COUNT) return on_integers(cx, rule, working, operands);
    rv_node node = {RV_MAP_NODE, rule, working, .can_fault = rule == &rv_index_rule};
    return element_wise(cx, node,
                        rv_orders(rule)                ? RV_F64
                        : rv_gives_bools(rule->typing) ? RV_BOOL
                                                       : working,
                        operands, rule->arity);
}

static rv_array *converted(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks) {
    if (!x || rv_failed(cx)) return NULL;
    if (rv_is_complex(x->dtype) && rv_is_complex(dtype))
        return rv_from_pairs(cx, converted(cx, rv_pairs_of(cx, x), rv_part_type(dtype), checks));
    bool is_whole = !rv_is_float(x->dtype) && !rv_is_float(dtype);
    rv_bounds bounds = rv_bounds_of(x), room = rv_bounds_of_dtype(dtype);
    bool is_exact = x->dtype == dtype || (is_whole && rv_bounds_fit(bounds, dtype));
    rv_node node = {RV_CAST_NODE, .can_fault = checks && !is_exact && rv_may_refuse(dtype, x->dtype)};
    rv_array *result = element_wise(cx, node, dtype, &x, 1);
    if (!is_whole || dtype == RV_BOOL) return result;
    bounds.low = rv_lesser(rv_greater(bounds.low, room.low), room.high);
    bounds.high = rv_lesser(rv_greater(bounds.high, room.low), room.high);
    /* Widening waits until some kernel wants wider lanes. */
    rv_dtype lanes = x->dtype == RV_BOOL ? RV_U8 : lanes_of(x);
    return with_bounds(result, bounds, is_exact && rv_width(lanes) < rv_width(dtype) ? lanes : dtype);
}

rv_array *rv_cast_node(rv_ctx *cx, rv_array *x, rv_dtype dtype) { return converted(cx, x, dtype, false); }
rv_array *rv_fit_node(rv_ctx *cx, rv_array *x, rv_dtype dtype) { return converted(cx, x, dtype, true); }

rv_array *rv_bounded_node(rv_ctx *cx, rv_array *x, rv_bounds bounds) {
    return x ? with_bounds(rv_cast_node(cx, x, x->dtype), bounds, lanes_of(x)) : NULL;
}

/* i64, u64 or f64, in the order in which the rules take them. */
static int family_of(rv_dtype dtype) { return rv_is_float(dtype) ? 2 : dtype == RV_U64; }

rv_array *rv_exact_comparison_node(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b) {
    static const rv_dtype widest[] = {RV_I64, RV_U64, RV_F64};
    static const rv_rule *const orders[] = {NULL, &rv_order_i64_u64_rule, &rv_order_i64_f64_rule,
                                            &rv_order_u64_f64_rule};
    if (!a || !b) return NULL;
    int left = family_of(a->dtype), right = family_of(b->dtype);
    rv_array *pair[] = {rv_cast_node(cx, a, widest[left]), rv_cast_node(cx, b, widest[right])};
    if (left == right) return rv_map_node(cx, rule, widest[left], pair);
    bool swaps = left > right;
    rv_dims shape = rv_dims_from(a->shape, a->rank);
    if (swaps && !rv_broadcast_shape(cx, &shape, b)) return NULL; /* so that the error has them as they were written */
    pair[swaps] = rv_map_node2(cx, orders[left + right], widest[swaps ? right : left], pair[swaps], pair[!swaps]);
    pair[!swaps] = rv_real_constant(cx, 0, RV_F64);
    return rv_map_node(cx, rule, RV_F64, pair);
}
