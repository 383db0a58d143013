#include "graph/bounds.h"

#include <math.h>

enum { MOST_INSPECTED = 32 };

rv_bounds rv_bounds_of_dtype(rv_dtype dtype) {
    if (rv_is_float(dtype)) return (rv_bounds){INT64_MIN, INT64_MAX};
    return (rv_bounds){rv_least(dtype), dtype == RV_U64 ? INT64_MAX : (int64_t)rv_greatest(dtype)};
}

rv_bounds rv_bounds_of(const rv_array *x) {
    if (rv_is_node(x)) return rv_node_of(x)->bounds;
    /* Borrowed memory may change before it is read. */
    if (x->size > MOST_INSPECTED || !x->size || !x->contiguous || x->borrowed || rv_is_float(x->dtype))
        return rv_bounds_of_dtype(x->dtype);
    rv_bounds found = {INT64_MAX, INT64_MIN};
    for (int64_t i = 0; i < x->size; i++) {
        rv_number number = rv_load_number(x->data + i * rv_width(x->dtype), x->dtype);
        int64_t value = number.type == RV_U64 ? INT64_MAX : number.i;
        found = rv_bounds_of_both(found, (rv_bounds){value, value});
    }
    return found;
}

/* The greatest i64 also stands for any u64 past it. */
static bool is_bounded(rv_bounds bounds) { return bounds.high < INT64_MAX; }

bool rv_bounds_fit(rv_bounds bounds, rv_dtype dtype) {
    rv_bounds room = rv_bounds_of_dtype(dtype);
    return is_bounded(bounds) && bounds.low >= room.low && bounds.high <= room.high;
}

rv_dtype rv_narrowest(rv_bounds bounds, int64_t width, rv_dtype dtype) {
    static const rv_dtype choices[] = {RV_U8, RV_I16, RV_U16, RV_I32};
    for (int i = 0; i < RV_COUNT(choices) && rv_is_integer(dtype); i++)
        if (rv_width(choices[i]) >= width && rv_width(choices[i]) < rv_width(dtype) &&
            rv_bounds_fit(bounds, choices[i]))
            return choices[i];
    return dtype;
}

static bool sum(rv_bounds a, rv_bounds b, rv_bounds *result) {
    return !__builtin_add_overflow(a.low, b.low, &result->low) &&
           !__builtin_add_overflow(a.high, b.high, &result->high);
}

static bool difference(rv_bounds a, rv_bounds b, rv_bounds *result) {
    return !__builtin_sub_overflow(a.low, b.high, &result->low) &&
           !__builtin_sub_overflow(a.high, b.low, &result->high);
}

static bool product(rv_bounds a, rv_bounds b, rv_bounds *result) {
    *result = (rv_bounds){INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t value;
        if (__builtin_mul_overflow(corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low, &value)) return false;
        *result = rv_bounds_of_both(*result, (rv_bounds){value, value});
    }
    return true;
}

static bool magnitude(rv_bounds a, rv_bounds *result) {
    if (a.low == INT64_MIN) return false;
    *result = (rv_bounds){rv_greater(rv_greater(a.low, -a.high), 0), rv_greater(a.high, -a.low)};
    return true;
}

static int64_t floored(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

static rv_bounds quotient(rv_bounds a, rv_bounds positive) {
    return (rv_bounds){rv_lesser(floored(a.low, positive.low), floored(a.low, positive.high)),
                       rv_greater(floored(a.high, positive.low), floored(a.high, positive.high))};
}

static bool powers_of_two(rv_bounds exponent, rv_bounds *result) {
    if (exponent.low < 0 || exponent.high > 62) return false;
    *result = (rv_bounds){(int64_t)1 << exponent.low, (int64_t)1 << exponent.high};
    return true;
}

/* All the numbers that have no more bits than some within the bounds. */
static rv_bounds same_bits(rv_bounds a) {
    uint64_t most = (uint64_t)rv_greater(a.high, ~a.low);
    int64_t ones = most ? (int64_t)(UINT64_MAX >> __builtin_clzll(most)) : 0;
    return (rv_bounds){a.low < 0 ? ~ones : 0, ones};
}

static bool is_op(const rv_array *x, rv_op op) {
    if (!rv_is_node_of(x, RV_MAP_NODE)) return false;
    const rv_rule *rule = rv_node_of(x)->rule;
    return rule == (op == RV_MUL ? &rv_unchecked_mul_rule : &rv_unchecked_sub_rule);
}

/* In a * w + b * (whole - w), as in any blend, the weights cannot both be large. */
static bool blend(const rv_array *left, const rv_array *right, rv_bounds *result) {
    if (!is_op(left, RV_MUL) || !is_op(right, RV_MUL)) return false;
    for (int sides = 0; sides < 4; sides++) {
        const rv_array *weight = left->cells[sides & 1], *rest = right->cells[sides >> 1];
        if (!is_op(rest, RV_SUB) || rest->cells[1] != weight) continue;
        if (rv_bounds_of(weight).low < 0 || rv_bounds_of(rest).low < 0) continue;
        rv_bounds a = rv_bounds_of(left->cells[!(sides & 1)]), b = rv_bounds_of(right->cells[!(sides >> 1)]);
        return product(rv_bounds_of_both(a, b), rv_bounds_of(rest->cells[0]), result);
    }
    return false;
}

static bool bounded_op(rv_op op, rv_array *const *operands, rv_bounds a, rv_bounds b, rv_bounds *result) {
    switch (op) {
    case RV_ADD:
        return blend(operands[0], operands[1], result) || blend(operands[1], operands[0], result) || sum(a, b, result);
    case RV_SUB: return difference(a, b, result);
    case RV_MUL: return operands[0] == operands[1] ? magnitude(a, &a) && product(a, a, result) : product(a, b, result);
    case RV_NEG: return difference((rv_bounds){0, 0}, a, result);
    case RV_ABS: return magnitude(a, result);
    case RV_SHIFT_LEFT: return powers_of_two(b, &b) && product(a, b, result);
    case RV_BIT_OR:
    case RV_BIT_XOR:
    case RV_BIT_AND: *result = same_bits(rv_bounds_of_both(a, b)); return true;
    default: return false;
    }
}

bool rv_bounds_of_op(rv_op op, rv_array *const *operands, rv_bounds *result) {
    bool is_unary = op == RV_NEG || op == RV_ABS || op == RV_SIGN || op == RV_BIT_NOT;
    rv_bounds a = rv_bounds_of(operands[op == RV_WHERE]),
              b = is_unary ? a : rv_bounds_of(operands[1 + (op == RV_WHERE)]);
    /* These hold however large the operands are. */
    switch (op) {
    case RV_WHERE: *result = rv_bounds_of_both(a, b); return true;
    case RV_SIGN: *result = (rv_bounds){-(a.low < 0), 1}; return true;
    case RV_MIN: *result = (rv_bounds){rv_lesser(a.low, b.low), rv_lesser(a.high, b.high)}; return true;
    case RV_MAX: *result = (rv_bounds){rv_greater(a.low, b.low), rv_greater(a.high, b.high)}; return true;
    case RV_MOD: *result = (rv_bounds){0, is_bounded(b) && b.low > 0 ? b.high - 1 : INT64_MAX}; return b.low > 0;
    case RV_SHIFT_RIGHT:
    case RV_FLOOR_DIV:
        if (op == RV_FLOOR_DIV ? b.low <= 0 : !powers_of_two(b, &b)) return false;
        *result = quotient(a, b);
        if (!is_bounded(a)) result->high = INT64_MAX;
        return true;
    case RV_BIT_AND:
        if (a.low < 0 && b.low < 0) break;
        *result = (rv_bounds){0, rv_lesser(a.low < 0 ? INT64_MAX : a.high, b.low < 0 ? INT64_MAX : b.high)};
        return true;
    default: break;
    }
    return is_bounded(a) && is_bounded(b) && bounded_op(op, operands, a, b, result) && is_bounded(*result);
}

double rv_magnitude_of(const rv_array *x) {
    rv_bounds bounds = rv_bounds_of(x);
    return fmax(-(double)bounds.low, (double)bounds.high);
}
