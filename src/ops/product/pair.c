/* Recognises the pairs that the product kernel has, and picks a working type in which the result is right.
 *
 * Floats run in their own type. Integers and bools run in f32 or f64 when the operands' ranges prove that every term
 * fits its dtype and that no partial sum can round, or as bytes if they fit those and every sum fits i32. An ordinary
 * product that cannot be proved, or is too thin to be worth proving, runs on checked scalars. Anything else, and any
 * overflow, is left to the planner. */
#include "ops/product/pair.h"

#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/node.h"
#include "ops/callback.h"
#include "ops/product/multiply.h"

#include <math.h>
#include <ravel/fold.h>
#include <string.h>

enum {
    FEW_TERMS = 128, /* a product of no more runs fastest on scalars */
    FEW_USES = 4     /* so does one that uses each element of a large integer matrix no more often */
};

typedef struct recipe {
    rv_term_fold fold;
    rv_term term;
    rv_op first_step; /* what g does to x and y first, which settles the type of a term */
    rv_dtype term_type;
    bool sums; /* f itself is add */
} recipe;

/* Whether a node is that step, checked or not, in that dtype. */
static bool is_step(const rv_array *value, const rv_rule *rule, rv_dtype dtype) {
    return rv_is_node_of(value, RV_MAP_NODE) && strcmp(rv_node_of(value)->rule->name, rule->name) == 0 &&
           value->dtype == dtype;
}

static const rv_array *operand_of(const rv_array *step, int index) {
    const rv_array *operand = step->cells[index];
    return rv_is_node_of(operand, RV_CAST_NODE) && operand->dtype == step->dtype ? operand->cells[0] : operand;
}

/* Of the two parameters, in either order. */
static bool is_difference(const rv_array *value, rv_array *const *parameters) {
    if (!is_step(value, &rv_sub_rule, rv_result_type(&rv_sub_rule, parameters))) return false;
    bool is_swapped = operand_of(value, 0) == parameters[1];
    return operand_of(value, is_swapped) == parameters[0] && operand_of(value, !is_swapped) == parameters[1];
}

/* A power of 2 has become a product by now. */
static bool is_squared_difference(const rv_array *graph, rv_array *const *parameters) {
    if (!rv_is_node(graph) || graph->cell_count != 2 || !is_step(graph, &rv_mul_rule, graph->cells[0]->dtype))
        return false;
    const rv_array *left = graph->cells[0], *right = graph->cells[1];
    return is_difference(left, parameters) && is_difference(right, parameters) &&
           operand_of(left, 0) == operand_of(right, 0);
}

static bool match_builtin(rv_op op, recipe *how) {
    how->first_step = op;
    switch (op) {
    case RV_MUL: how->term = RV_TERM_MUL; return true;
    case RV_ADD: how->term = RV_TERM_ADD; return true;
    case RV_MIN:
    case RV_AND: how->term = RV_TERM_MIN; return true;
    case RV_MAX:
    case RV_OR: how->term = RV_TERM_MAX; return true;
    case RV_EQ: how->term = RV_TERM_EQ; return true;
    case RV_NE:
    case RV_XOR: how->term = RV_TERM_NE; return true;
    default: return false;
    }
}

static bool match_term(rv_ctx *cx, const rv_pairing *pairing, recipe *how) {
    rv_fn_traits traits = rv_traits(cx, pairing->g, 2);
    if (traits.style == RV_BUILTIN) return match_builtin(traits.op, how);
    if (!rv_is_recordable(cx, pairing->g, 2)) return false;
    rv_array *parameters[2];
    for (int i = 0; i < 2; i++) {
        const rv_array *operand = i ? pairing->b : pairing->a;
        if (!(parameters[i] = rv_input_node(cx, operand->dtype, 1, (int64_t[]){2}))) return false;
        parameters[i]->weak = operand->weak;
    }
    cx->guarded = true; /* so that the faults of these stand-ins are dropped with them */
    rv_array *graph = rv_apply_recorded(cx, pairing->g, parameters, 2);
    cx->guarded = false;
    if (!graph || !rv_is_node_of(graph, RV_MAP_NODE)) return false;
    bool distance = is_step(graph, &rv_abs_rule, graph->cells[0]->dtype) && is_difference(graph->cells[0], parameters);
    how->first_step = RV_SUB;
    how->term = distance ? RV_TERM_DISTANCE : RV_TERM_SQUARED_DISTANCE;
    return distance || is_squared_difference(graph, parameters);
}

static bool match_fold(rv_op op, recipe *how) {
    bool bools = how->term_type == RV_BOOL;
    how->sums = op == RV_ADD;
    /* On 0 and 1 a minimum is a product, and a maximum is whether the sum is not 0. Multiply-adds are the fastest. */
    if (op == RV_ADD || (bools && (op == RV_OR || op == RV_MAX)))
        how->fold = RV_TERMS_ADD;
    else if (op == RV_MIN || (bools && op == RV_AND))
        how->fold = RV_TERMS_MIN;
    else if (op == RV_MAX)
        how->fold = RV_TERMS_MAX;
    else
        return false;
    if (bools && how->term == RV_TERM_MIN) how->term = RV_TERM_MUL;
    return true;
}

static bool compares(const recipe *how) { return how->term == RV_TERM_EQ || how->term == RV_TERM_NE; }

typedef struct range {
    double low, high; /* both NaN if any element is */
} range;

static range measured_range(rv_ctx *cx, rv_array *x) {
    return (range){rv_to_float(cx, rv_min_of(cx, x, RV_ALL_AXES)), rv_to_float(cx, rv_max_of(cx, x, RV_ALL_AXES))};
}

/* Measuring pays only if each element is used more than once. */
static range integer_range(rv_ctx *cx, rv_array *x, int64_t uses) {
    if (uses > 1 && x->dtype != RV_BOOL) return measured_range(cx, x);
    return (range){(double)rv_least(x->dtype), (double)rv_greatest(x->dtype)};
}

static double magnitude(range values) { return fmax(-values.low, values.high); }
static range spanning(range a, range b) { return (range){fmin(a.low, b.low), fmax(a.high, b.high)}; }

static double greatest_term(rv_term term, range a, range b) {
    range both = spanning(a, b);
    switch (term) {
    case RV_TERM_MUL: return magnitude(a) * magnitude(b);
    case RV_TERM_ADD: return magnitude(a) + magnitude(b);
    case RV_TERM_DISTANCE: return both.high - both.low;
    case RV_TERM_SQUARED_DISTANCE: return (both.high - both.low) * (both.high - both.low);
    case RV_TERM_EQ:
    case RV_TERM_NE: return 1;
    default: return both.high;
    }
}

/* The float type that holds every integer up to `reach`, or RV_ANY. */
static rv_dtype exact_float(double reach) { return reach <= 0x1p24 ? RV_F32 : reach < 0x1p53 ? RV_F64 : RV_ANY; }

/* The dtype of one byte that holds a range, and x's own if that does; or RV_ANY. */
static rv_dtype byte_type(const rv_array *x, range values) {
    if (x->dtype == RV_U8 || (x->dtype != RV_I8 && values.low >= 0 && values.high <= UINT8_MAX)) return RV_U8;
    return values.low >= INT8_MIN && values.high <= INT8_MAX ? RV_I8 : RV_ANY;
}

/* Whether the product can run as bytes, whose dtypes it sets. */
static bool fits_bytes(const rv_pairing *pairing, range a, range b, rv_multiplication *product) {
    product->a_bytes = byte_type(pairing->a, a);
    product->b_bytes = byte_type(pairing->b, b);
    return product->a_bytes != RV_ANY && product->b_bytes != RV_ANY &&
           magnitude(a) * magnitude(b) * (double)product->depth <= INT32_MAX;
}

/* The greatest magnitude of any partial result, or infinity if a step might overflow. Sets the working type. */
static double plan_integers(rv_ctx *cx, const rv_pairing *pairing, const recipe *how, rv_multiplication *product) {
    bool has_bytes = rv_multiplies_bytes(cx, product);
    range a = integer_range(cx, pairing->a, 1), b = integer_range(cx, pairing->b, 1);
    if (!has_bytes || !fits_bytes(pairing, a, b, product)) {
        a = integer_range(cx, pairing->a, product->columns);
        b = integer_range(cx, pairing->b, product->rows);
    }
    range both = spanning(a, b);
    double term = greatest_term(how->term, a, b);
    double total = how->fold == RV_TERMS_ADD ? term * (double)product->depth : term;
    product->working = exact_float(fmax(total, magnitude(both)));
    if (has_bytes && fits_bytes(pairing, a, b, product)) product->working = RV_I32;
    if (compares(how)) return total;
    bool fits = both.low >= (double)rv_least(how->term_type) &&
                fmax(both.high, term) <= (double)rv_greatest(how->term_type) &&
                !(how->term_type == RV_U64 && how->first_step == RV_SUB);
    return fits ? total : INFINITY;
}

/* Whether a term could be NaN. */
static bool may_meet_nan(rv_ctx *cx, const rv_pairing *pairing, const rv_multiplication *product) {
    range a = measured_range(cx, pairing->a), b = measured_range(cx, pairing->b);
    if (isnan(a.low) || isnan(b.low)) return true;
    if (product->working == RV_F32) {
        a = (range){(float)a.low, (float)a.high};
        b = (range){(float)b.low, (float)b.high};
    }
    if (product->term == RV_TERM_ADD) return isnan(a.low + b.high) || isnan(a.high + b.low);
    return product->term != RV_TERM_MIN && product->term != RV_TERM_MAX && isinf(magnitude(spanning(a, b)));
}

/* Sets the working type and the result's. False if the kernel might get it wrong. */
static bool choose_types(rv_ctx *cx, const rv_pairing *pairing, const recipe *how, rv_multiplication *product) {
    rv_dtype a = pairing->a->dtype, b = pairing->b->dtype;
    double total = (double)product->depth;
    if (!rv_is_float(a) && !rv_is_float(b)) {
        total = plan_integers(cx, pairing, how, product);
    } else if (compares(how)) {
        product->working = a == b ? rv_promote(rv_widened(a), exact_float(total)) : RV_ANY;
    } else {
        product->working = rv_widened(how->term_type);
        product->may_lose_nan = how->fold != RV_TERMS_ADD && !rv_is_thin_product(product->rows, product->columns) &&
                                may_meet_nan(cx, pairing, product);
    }
    product->out.dtype = how->term_type;
    if (how->sums && !rv_is_float(how->term_type)) {
        bool fits = !pairing->init && total <= (double)rv_greatest(pairing->total_type);
        product->out.dtype = fits || pairing->total_type == RV_U64 ? pairing->total_type : RV_I64;
    }
    return !rv_failed(cx) && product->working != RV_ANY && isfinite(total);
}

static rv_matrix last_axes(const rv_array *x) {
    return (rv_matrix){{x->data, x->strides[x->rank - 2], x->strides[x->rank - 1]}, x->dtype};
}

static rv_multiplication lay_out(const rv_array *a, const rv_array *b) {
    int batch_rank = a->rank - 2;
    return (rv_multiplication){.a = last_axes(a),
                               .b = last_axes(b),
                               .rows = a->shape[batch_rank],
                               .depth = b->shape[batch_rank],
                               .columns = b->shape[batch_rank + 1],
                               .batch_rank = batch_rank,
                               .batch_shape = a->shape,
                               .a_batch_strides = a->strides,
                               .b_batch_strides = b->strides};
}

static rv_array *new_result(rv_ctx *cx, rv_multiplication *product, rv_dtype dtype, const rv_dims *shape) {
    rv_array *result = rv_new(cx, dtype, shape->rank, shape->sizes);
    if (!result) return NULL;
    product->out = rv_row_major(result->data, dtype, product->columns);
    product->out_batch_step = product->rows * product->out.plane.row_step;
    return result;
}

static rv_array *vector_product(rv_ctx *cx, const rv_pairing *pairing, const recipe *how, const rv_dims *shape) {
    rv_multiplication product = lay_out(pairing->a, pairing->b);
    product.fold = how->fold;
    product.term = how->term;
    if (!choose_types(cx, pairing, how, &product)) return NULL;
    rv_array *result = new_result(cx, &product, product.out.dtype, shape);
    return result && rv_multiply(cx, &product) ? result : NULL;
}

/* x in `dtype`, with aligned elements but any strides. */
static rv_array *aligned_as(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    intptr_t offsets = (intptr_t)x->data;
    for (int axis = 0; axis < x->rank; axis++) offsets |= x->strides[axis];
    return x->dtype == dtype && offsets % rv_width(dtype) == 0 ? x : rv_fit(cx, x, dtype);
}

static rv_array *scalar_product(rv_ctx *cx, const rv_pairing *pairing, rv_dtype dtype, const rv_dims *shape) {
    rv_array *a = aligned_as(cx, pairing->a, dtype), *b = aligned_as(cx, pairing->b, dtype);
    if (rv_failed(cx)) return NULL;
    rv_multiplication product = lay_out(a, b);
    rv_array *result = new_result(cx, &product, dtype, shape);
    bool small = rv_is_float(dtype) && rv_is_small_product(product.rows, product.depth, product.columns);
    return result && (small ? rv_multiply_small : rv_multiply_scalar)(cx, &product) ? result : NULL;
}

static bool suits_scalars(const rv_array *a, const rv_array *b, rv_dtype dtype) {
    int64_t rows = a->shape[a->rank - 2], depth = b->shape[b->rank - 2], columns = b->shape[b->rank - 1];
    if ((double)rows * (double)depth * (double)columns <= FEW_TERMS) return true;
    if (rv_is_float(dtype)) return rv_is_small_product(rows, depth, columns);
    return rv_is_integer(dtype) && rv_lesser(rows, columns) <= FEW_USES && (rows > columns ? a : b)->dtype == dtype;
}

static bool is_long_vector_product(const rv_array *a, const rv_array *b) {
    int64_t rows = a->shape[a->rank - 2], depth = b->shape[b->rank - 2], columns = b->shape[b->rank - 1];
    return rv_is_thin_product(rows, columns) && depth > FEW_USES && (columns > 1 ? columns : depth) > FEW_TERMS;
}

static rv_array *run_recipe(rv_ctx *cx, const rv_pairing *pairing, const recipe *how, const rv_dims *shape) {
    bool ordinary = how->sums && how->first_step == RV_MUL;
    bool scalars = ordinary && suits_scalars(pairing->a, pairing->b, how->term_type);
    /* Checked vector arithmetic, fused into a sum, beats scalars along long rows. */
    if (scalars && is_long_vector_product(pairing->a, pairing->b)) return NULL;
    rv_array *result = scalars ? NULL : vector_product(cx, pairing, how, shape);
    return result || !ordinary ? result : scalar_product(cx, pairing, how->term_type, shape);
}

rv_array *rv_kernel_product(rv_ctx *cx, const rv_pairing *pairing, const rv_dims *shape) {
    rv_array *a = pairing->a, *b = pairing->b;
    rv_fn_traits fold = rv_traits(cx, pairing->f, 2);
    recipe how;
    if (a->size == 0 || b->size == 0 || fold.style != RV_BUILTIN || !match_term(cx, pairing, &how)) return NULL;
    bool logical = how.first_step == RV_AND || how.first_step == RV_OR || how.first_step == RV_XOR;
    if (logical && (a->dtype != RV_BOOL || b->dtype != RV_BOOL)) {
        rv_pairing truths = *pairing;
        truths.a = rv_as(cx, a, RV_BOOL);
        truths.b = rv_as(cx, b, RV_BOOL);
        return truths.b ? rv_kernel_product(cx, &truths, shape) : NULL;
    }
    how.term_type = rv_result_type(rv_rule_of(how.first_step), (rv_array *[]){a, b});
    if (!match_fold(fold.op, &how) || !rv_product_for(cx->isa)->forms[0][how.fold][how.term].tiles) return NULL;
    rv_array *result = run_recipe(cx, pairing, &how, shape);
    return result && pairing->init ? rv_apply2(cx, pairing->f, pairing->init, result) : result;
}
