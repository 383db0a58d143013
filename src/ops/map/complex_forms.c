/* Complex arithmetic as formulas on real parts, which fuse like any others. Those that square a part work in f64, where
 * no f32 can overflow, and first scale an f64 that could. */
#include "ops/map/complex_forms.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/map/complex_product.h"
#include "ops/map/small.h"

#include <math.h>

static rv_dtype part_type_of(rv_array *const *args, int count) { return rv_part_type(rv_common_type(args, count)); }

/* Strong, and with a zero for what a real number lacks. */
static rv_parts parts_in(rv_ctx *cx, rv_array *z, rv_dtype dtype) {
    rv_parts parts = rv_parts_of(cx, z);
    rv_array *imag = parts.imag ? parts.imag : rv_scalar(cx, dtype, &(uint64_t){0});
    return (rv_parts){rv_with_weakness(cx, rv_fitted(cx, parts.real, dtype), false),
                      rv_with_weakness(cx, rv_fitted(cx, imag, dtype), false)};
}

static rv_array *joined_as(rv_ctx *cx, rv_parts z, rv_dtype dtype) {
    return rv_from_parts(cx,
                         (rv_parts){rv_converted(cx, z.real, dtype, false), rv_converted(cx, z.imag, dtype, false)});
}

static rv_array *on_reals(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    return rv_failed(cx) ? NULL : rv_call_on_numbers(cx, call, args);
}

static rv_array *by_rule(rv_ctx *cx, const rv_rule *rule, rv_array *const *args) {
    rv_call_site call = rv_call_of(rule);
    return on_reals(cx, &call, args);
}

static rv_array *unary(rv_ctx *cx, const rv_rule *rule, rv_array *x) { return by_rule(cx, rule, &x); }

static rv_array *binary(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b) {
    rv_array *alike = rv_combine_alike(cx, rule, a, b);
    return alike ? alike : by_rule(cx, rule, (rv_array *[]){a, b});
}

static rv_array *choice(rv_ctx *cx, rv_array *condition, rv_array *yes, rv_array *no) {
    return by_rule(cx, &rv_where_rule, (rv_array *[]){condition, yes, no});
}

/* Stored numbers of one dtype and shape need not be split: their pairs are one run. */
static bool are_stored_alike(rv_array *const *args, int count) {
    const rv_array *a = args[0], *b = args[count - 1];
    return rv_is_dense(a) && rv_is_dense(b) && a->dtype == b->dtype && rv_same_shape(a, b);
}

rv_array *rv_complex_by_parts(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    int first = call->op == RV_WHERE;
    rv_array *reals[3] = {args[0]}, *imags[3] = {args[0]};
    if (first && !rv_check_real(cx, args[0])) return NULL;
    if (!first && are_stored_alike(args, call->count)) {
        for (int i = 0; i < call->count; i++) reals[i] = rv_pairs_of(cx, args[i]);
        return rv_from_pairs(cx, on_reals(cx, call, reals));
    }
    rv_dtype dtype = part_type_of(args + first, call->count - first);
    for (int i = first; i < call->count; i++) {
        rv_parts parts = parts_in(cx, args[i], dtype);
        reals[i] = parts.real, imags[i] = parts.imag;
    }
    return rv_from_parts(cx, (rv_parts){on_reals(cx, call, reals), on_reals(cx, call, imags)});
}

rv_array *rv_complex_test(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    rv_array *reals[2], *imags[2];
    for (int i = 0; i < call->count; i++) {
        rv_parts parts = rv_parts_of(cx, args[i]);
        reals[i] = parts.real, imags[i] = parts.imag ? parts.imag : rv_int(cx, 0);
    }
    bool needs_both = call->op == RV_EQ || call->op == RV_IS_FINITE;
    return binary(cx, needs_both ? &rv_and_rule : &rv_or_rule, on_reals(cx, call, reals), on_reals(cx, call, imags));
}

static rv_parts times(rv_ctx *cx, rv_parts a, rv_parts b) {
    return (rv_parts){
        binary(cx, &rv_sub_rule, binary(cx, &rv_mul_rule, a.real, b.real), binary(cx, &rv_mul_rule, a.imag, b.imag)),
        binary(cx, &rv_add_rule, binary(cx, &rv_mul_rule, a.real, b.imag), binary(cx, &rv_mul_rule, a.imag, b.real))};
}

static rv_parts scaled(rv_ctx *cx, rv_parts z, rv_array *by) {
    return (rv_parts){binary(cx, &rv_mul_rule, z.real, by), binary(cx, &rv_mul_rule, z.imag, by)};
}

/* Multiplies or divides both parts of z by a real x. */
static rv_array *with_real(rv_ctx *cx, const rv_call_site *call, rv_array *z, rv_array *x) {
    rv_dtype dtype = part_type_of((rv_array *[]){z, x}, 2);
    x = rv_with_weakness(cx, rv_fitted(cx, x, dtype), false);
    if (x && rv_is_dense(z)) {
        rv_array *for_both = rv_is_atom(x) ? x : rv_expanded(cx, x, x->rank, 1);
        return rv_from_pairs(cx, on_reals(cx, call, (rv_array *[]){rv_pairs_of(cx, z), for_both}));
    }
    rv_parts parts = parts_in(cx, z, dtype);
    return rv_from_parts(cx, (rv_parts){on_reals(cx, call, (rv_array *[]){parts.real, x}),
                                        on_reals(cx, call, (rv_array *[]){parts.imag, x})});
}

rv_array *rv_complex_mul(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    for (int i = 0; i < 2; i++)
        if (!rv_is_complex(args[i]->dtype)) return with_real(cx, call, args[!i], args[i]);
    rv_array *product = rv_multiply_stored_pairs(cx, args[0], args[1]);
    if (product || rv_failed(cx)) return product;
    rv_dtype dtype = part_type_of(args, 2);
    return rv_from_parts(cx, times(cx, parts_in(cx, args[0], dtype), parts_in(cx, args[1], dtype)));
}

static rv_array *equals(rv_ctx *cx, rv_array *x, double number) {
    return binary(cx, &rv_eq_rule, x, rv_float(cx, number));
}

static rv_array *replaced(rv_ctx *cx, rv_array *x, rv_array *mask, double number) {
    return choice(cx, mask, rv_float(cx, number), x);
}

static rv_array *squared_size(rv_ctx *cx, rv_parts z) {
    return binary(cx, &rv_add_rule, binary(cx, &rv_mul_rule, z.real, z.real), binary(cx, &rv_mul_rule, z.imag, z.imag));
}

/* A number in f64, times the square of `root`, which is a power of two. Products of its parts stay in range. */
typedef struct moderate {
    rv_parts parts;
    rv_array *root; /* NULL stands for 1 */
} moderate;

static moderate moderated(rv_ctx *cx, rv_array *number, rv_dtype precision) {
    rv_parts z = parts_in(cx, number, RV_F64);
    if (precision == RV_F32) return (moderate){z, NULL};
    rv_array *size = binary(cx, &rv_max_rule, unary(cx, &rv_abs_rule, z.real), unary(cx, &rv_abs_rule, z.imag));
    rv_array *root = replaced(cx, rv_float(cx, 1), binary(cx, &rv_gt_rule, size, rv_float(cx, 0x1p450)), 0x1p-300);
    root = replaced(cx, root, binary(cx, &rv_lt_rule, size, rv_float(cx, 0x1p-450)), 0x1p300);
    return (moderate){scaled(cx, z, binary(cx, &rv_mul_rule, root, root)), root};
}

static rv_array *quotient(rv_ctx *cx, rv_array *dividend, rv_array *divisor, rv_dtype dtype) {
    moderate a = moderated(cx, dividend, dtype), b = moderated(cx, divisor, dtype);
    rv_array *size = squared_size(cx, b.parts), *low = rv_float(cx, -0x1p500), *high = rv_float(cx, 0x1p500);
    /* So that dividing by zero gives an infinity, and by an infinity gives zero. */
    rv_parts conjugate = {
        replaced(cx, binary(cx, &rv_min_rule, binary(cx, &rv_max_rule, b.parts.real, low), high), equals(cx, size, 0),
                 1),
        binary(cx, &rv_min_rule, binary(cx, &rv_max_rule, unary(cx, &rv_neg_rule, b.parts.imag), low), high)};
    rv_parts z = times(cx, a.parts, conjugate);
    z = (rv_parts){binary(cx, &rv_div_rule, z.real, size), binary(cx, &rv_div_rule, z.imag, size)};
    if (!a.root) return joined_as(cx, z, dtype);
    rv_array *ratio = binary(cx, &rv_div_rule, b.root, a.root);
    return joined_as(cx, scaled(cx, scaled(cx, z, ratio), ratio), dtype);
}

rv_array *rv_complex_div(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    if (!rv_is_complex(args[1]->dtype)) return with_real(cx, call, args[0], args[1]);
    rv_dtype dtype = part_type_of(args, 2);
    /* A weak number is rounded first, as it is for any other operation. */
    rv_array *both[2];
    for (int i = 0; i < 2; i++) both[i] = args[i]->weak ? rv_fitted(cx, args[i], rv_complex_type(dtype)) : args[i];
    return quotient(cx, both[0], both[1], dtype);
}

rv_array *rv_complex_abs(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    (void)call;
    rv_parts z = rv_parts_of(cx, args[0]);
    return binary(cx, &rv_hypot_rule, z.real, z.imag);
}

/* The greater part of the root comes from a sum that cannot cancel, and the lesser one from that. */
rv_array *rv_complex_sqrt(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    (void)call;
    rv_dtype dtype = part_type_of(args, 1);
    rv_parts z = parts_in(cx, args[0], RV_F64);
    moderate m = moderated(cx, args[0], dtype);
    rv_array *sum = binary(cx, &rv_add_rule, unary(cx, &rv_abs_rule, m.parts.real),
                           unary(cx, &rv_sqrt_rule, squared_size(cx, m.parts)));
    rv_array *greater = unary(cx, &rv_sqrt_rule, binary(cx, &rv_mul_rule, sum, rv_float(cx, 0.5))),
             *height = unary(cx, &rv_abs_rule, z.imag);
    if (m.root) greater = binary(cx, &rv_div_rule, greater, m.root);
    rv_array *lesser = replaced(cx, binary(cx, &rv_div_rule, height, binary(cx, &rv_add_rule, greater, greater)),
                                equals(cx, greater, 0), 0);
    rv_array *is_left = binary(cx, &rv_lt_rule, z.real, rv_float(cx, 0)), *is_infinite = equals(cx, height, INFINITY);
    rv_array *real = replaced(cx, choice(cx, is_left, lesser, greater), is_infinite, INFINITY);
    rv_array *imag = replaced(cx, choice(cx, is_left, greater, lesser), is_infinite, INFINITY);
    return joined_as(cx, (rv_parts){real, binary(cx, &rv_copy_sign_rule, imag, z.imag)}, dtype);
}

static rv_parts exponential(rv_ctx *cx, rv_parts z, rv_dtype dtype) {
    /* A size that overflows may have parts that do not, so it is applied in halves. */
    rv_array *is_large = binary(cx, &rv_gt_rule, z.real, rv_float(cx, dtype == RV_F32 ? 88 : 709));
    rv_array *size =
        unary(cx, &rv_exp_rule, choice(cx, is_large, binary(cx, &rv_mul_rule, z.real, rv_float(cx, 0.5)), z.real));
    rv_parts turn = {unary(cx, &rv_cos_rule, z.imag), unary(cx, &rv_sin_rule, z.imag)};
    rv_parts power = scaled(cx, scaled(cx, turn, size), choice(cx, is_large, size, rv_float(cx, 1)));
    return (rv_parts){power.real, choice(cx, equals(cx, z.imag, 0), z.imag, power.imag)};
}

rv_array *rv_complex_exp(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    (void)call;
    rv_dtype dtype = part_type_of(args, 1);
    return rv_from_parts(cx, exponential(cx, parts_in(cx, args[0], dtype), dtype));
}

/* In f64. Near the unit circle, the squared size less 1 is found without first rounding that size. */
static rv_parts logarithm(rv_ctx *cx, rv_array *number, rv_dtype precision) {
    rv_parts z = parts_in(cx, number, RV_F64);
    moderate m = moderated(cx, number, precision);
    rv_array *one = rv_float(cx, 1), *half = rv_float(cx, 0.5), *x = unary(cx, &rv_abs_rule, z.real),
             *y = unary(cx, &rv_abs_rule, z.imag);
    rv_array *greater = binary(cx, &rv_max_rule, x, y), *lesser = binary(cx, &rv_min_rule, x, y);
    rv_array *excess =
        binary(cx, &rv_add_rule,
               binary(cx, &rv_mul_rule, binary(cx, &rv_sub_rule, greater, one), binary(cx, &rv_add_rule, greater, one)),
               binary(cx, &rv_mul_rule, lesser, lesser));
    rv_array *far = binary(cx, &rv_mul_rule, unary(cx, &rv_log_rule, squared_size(cx, m.parts)), half);
    if (m.root) far = binary(cx, &rv_sub_rule, far, unary(cx, &rv_log_rule, binary(cx, &rv_mul_rule, m.root, m.root)));
    rv_array *size = choice(cx, binary(cx, &rv_lt_rule, unary(cx, &rv_abs_rule, excess), half),
                            binary(cx, &rv_mul_rule, unary(cx, &rv_log1p_rule, excess), half), far);
    rv_array *is_infinite = binary(cx, &rv_or_rule, equals(cx, x, INFINITY), equals(cx, y, INFINITY));
    return (rv_parts){replaced(cx, size, is_infinite, INFINITY), binary(cx, &rv_atan2_rule, z.imag, z.real)};
}

rv_array *rv_complex_log(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    (void)call;
    rv_dtype dtype = part_type_of(args, 1);
    return joined_as(cx, logarithm(cx, args[0], dtype), dtype);
}

static rv_array *is_zero(rv_ctx *cx, rv_parts z) {
    return binary(cx, &rv_and_rule, equals(cx, z.real, 0), equals(cx, z.imag, 0));
}

static rv_parts whole_power(rv_ctx *cx, rv_parts z, int exponent) {
    if (exponent == 1) return z;
    rv_parts root = whole_power(cx, z, exponent / 2), square = times(cx, root, root);
    return exponent % 2 ? times(cx, square, z) : square;
}

rv_array *rv_complex_pow(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    enum { MOST_FACTORS = 100 }; /* as in NumPy */
    rv_dtype dtype = part_type_of(args, 2);
    rv_array *base = rv_fitted(cx, args[0], rv_complex_type(dtype)), *exponent = args[1];
    if (!base) return NULL;
    bool is_plain = rv_is_dense(exponent) && rv_is_atom(exponent) && !rv_is_complex(exponent->dtype);
    double value = is_plain ? rv_to_float(cx, exponent) : NAN;
    if (value == 0.5) return rv_complex_sqrt(cx, call, &base);
    if (value != 0 && value == trunc(value) && fabs(value) < MOST_FACTORS) {
        if (value < 0) base = quotient(cx, rv_float(cx, 1), base, dtype);
        return joined_as(cx, whole_power(cx, parts_in(cx, base, dtype), (int)fabs(value)), dtype);
    }
    rv_parts w = parts_in(cx, exponent, RV_F64);
    rv_parts z = exponential(cx, times(cx, logarithm(cx, base, dtype), w), RV_F64);
    rv_array *vanishes = binary(cx, &rv_and_rule, is_zero(cx, parts_in(cx, base, dtype)),
                                binary(cx, &rv_gt_rule, w.real, rv_float(cx, 0)));
    rv_array *is_one = is_zero(cx, w);
    return joined_as(cx,
                     (rv_parts){replaced(cx, replaced(cx, z.real, vanishes, 0), is_one, 1),
                                replaced(cx, z.imag, binary(cx, &rv_or_rule, vanishes, is_one), 0)},
                     dtype);
}
