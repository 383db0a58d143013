/* inner and matmul, by the first of four routes that applies. None builds the whole array of pairs.
 *
 *   written out   Many rows times a tiny matrix: a few products and sums, as nodes.
 *   kernel        Numeric operands and a pair that pair.c recognises.
 *   folded        Numeric operands and any other element-wise functions: a fold of g on broadcast views. This is also
 *                 the exact route for large integers, and the one for operands that cannot be computed.
 *   general       Anything else. Each row of a is mapped with each column of b, and the terms are folded. */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/callback.h"
#include "ops/complex/products.h"
#include "ops/map/map.h"
#include "ops/product/multiply.h"
#include "ops/product/recorded.h"
#include "run/blocks.h"

#include <ravel/fold.h>
#include <ravel/map.h>
#include <ravel/product.h>

#include <string.h>

enum { LONG_AXIS = 64 }; /* enough positions to repay the overhead of a loop over them */

static rv_dtype total_type(rv_array *a, rv_array *b) {
    rv_dtype type = rv_is_numeric(a) && rv_is_numeric(b) ? rv_result_type(&rv_mul_rule, (rv_array *[]){a, b}) : RV_I64;
    return rv_is_integer(type) ? type : RV_I64;
}

static bool is_computable(const rv_pairing *pairing) {
    return rv_is_computable(pairing->a) && rv_is_computable(pairing->b) &&
           (!pairing->init || rv_is_computable(pairing->init));
}

/* Of a[..., rows, depth] and b[..., depth, columns]. */
static rv_array *matrix_product(rv_ctx *cx, rv_pairing pairing, const rv_dims *shape) {
    if (is_computable(&pairing)) {
        rv_array *result =
            rv_given(cx, pairing.a) && rv_given(cx, pairing.b) ? rv_kernel_product(cx, &pairing, shape) : NULL;
        if (result || rv_failed(cx)) return rv_narrowed_totals(cx, &pairing, result, RV_BOOL);
    }
    int last = pairing.a->rank - 1;
    pairing.a = rv_expanded(cx, pairing.a, last + 1, 1);
    pairing.b = rv_expanded(cx, pairing.b, last - 1, 1);
    rv_array *totals = rv_failed(cx) ? NULL : rv_folded_product(cx, &pairing, last);
    return rv_reshape_node(cx, totals, shape->rank, shape->sizes);
}

/* x as a matrix, whose rows are indexed by its first `split` axes. */
static rv_array *as_matrix(rv_ctx *cx, rv_array *x, int split) {
    if (x->rank == 2 && split == 1) return x;
    if (x->rank == 1) return rv_expanded(cx, x, split, 1);
    int64_t sizes[] = {rv_product(x->shape, split), rv_product(x->shape + split, x->rank - split)};
    return rv_reshaped(cx, x, 2, sizes);
}

/* Both operands have rank 1 or more. */
__attribute__((noinline)) static rv_array *dense_inner(rv_ctx *cx, rv_pairing pairing) {
    rv_array *a = pairing.a, *b = pairing.b;
    rv_dims shape;
    if (!rv_join_shapes(cx, &shape, a->shape, a->rank - 1, b->shape + 1, b->rank - 1)) return NULL;
    int last = a->rank - 1;
    bool is_written_out =
        shape.rank < RV_MAX_RANK &&
        rv_is_written_out(cx, &pairing, rv_product(a->shape, last), b->shape[0], rv_product(b->shape + 1, b->rank - 1));
    if (is_written_out || !is_computable(&pairing)) {
        pairing.a = rv_expanded(cx, a, a->rank, b->rank - 1);
        pairing.b = rv_expanded(cx, b, 0, last);
        return rv_failed(cx) ? NULL : (is_written_out ? rv_written_out_product : rv_folded_product)(cx, &pairing, last);
    }
    if (!rv_given(cx, a) || !rv_given(cx, b) || (pairing.init && !rv_given(cx, pairing.init))) return NULL;
    /* A view whose leading axes cannot be merged, such as a crop or sliding windows, is a batch rather than a copy. */
    bool batched = !a->contiguous && a->rank > 2 && a->rank < RV_MAX_RANK && a->shape[a->rank - 2] >= LONG_AXIS;
    rv_array *matrices[] = {batched ? a : as_matrix(cx, a, a->rank - 1), as_matrix(cx, b, 1)};
    rv_dims batch;
    if (batched && !rv_stretch_batches(cx, matrices, &batch)) return NULL;
    pairing.a = matrices[0];
    pairing.b = matrices[1];
    return rv_failed(cx) ? NULL : matrix_product(cx, pairing, &shape);
}

/* An argument of inner. Its elements are at depth `rank`. */
typedef struct operand {
    rv_array *value;
    int rank;
    int64_t first_length, last_length;
} operand;

__attribute__((noinline)) static bool measure_operand(rv_ctx *cx, rv_array *value, int depth, operand *out) {
    if (depth < 0) return rv_fail(cx, RV_ERROR_VALUE, "a depth must be at least 1, got %d", depth);
    rv_dims shape;
    if (!value) return false;
    if (rv_is_numeric(value))
        rv_measure(value, depth ? depth : RV_ATOMS, &shape);
    else if (!rv_check_rectangular(cx, value, depth ? depth : RV_ATOMS, &shape))
        return false;
    *out = (operand){value, shape.rank, shape.rank ? shape.sizes[0] : 1, shape.rank ? shape.sizes[shape.rank - 1] : 1};
    return true;
}

/* Makes an atom a list of `length` copies. */
static void extend(rv_ctx *cx, operand *x, int64_t length) {
    if (x->rank > 0) return;
    bool dense = rv_is_numeric(x->value);
    rv_array *copies = rv_stretched(cx, dense ? x->value : rv_to_handle(cx, x->value), 1, &length);
    *x = (operand){dense ? copies : rv_from_handles(cx, copies), 1, length, length};
}

/* b with its first axis moved behind the others above its elements. */
static rv_array *columns_of(rv_ctx *cx, const operand *b) {
    if (b->rank == 1) return b->value;
    if (rv_is_numeric(b->value)) return rv_axis_moved(cx, b->value, 0, b->rank - 1);
    return rv_from_handles(cx, rv_axis_moved(cx, rv_to_handles(cx, b->value, b->rank), 0, b->rank - 1));
}

static rv_array *fold_row_and_column(rv_ctx *cx, rv_array *const *lists, int count, void *user) {
    const rv_pairing *pairing = user;
    rv_array *terms = rv_map_deep(cx, pairing->g, 1, lists, count);
    if (!terms) return NULL;
    return rv_narrowed_totals(cx, pairing, rv_reduce_deep(cx, terms, pairing->f, 1, pairing->init), terms->dtype);
}

static bool is_plain(const operand *x) { return rv_is_numeric(x->value) && x->value->rank == x->rank; }

static rv_array *fail_lengths(rv_ctx *cx, const rv_array *a, int64_t a_length, const rv_array *b, int64_t b_length) {
    return rv_fail(cx, RV_ERROR_SHAPE, "cannot pair an axis of %lld in %s with one of %lld in %s", (long long)a_length,
                   rv_describe(a).text, (long long)b_length, rv_describe(b).text);
}

static rv_array *inner(rv_ctx *cx, rv_pairing pairing, const rv_inner_options *options) {
    operand a, b;
    pairing.a = rv_as_array(cx, pairing.a);
    pairing.b = rv_as_array(cx, pairing.b);
    if (!measure_operand(cx, pairing.a, options->depthf, &a) || !measure_operand(cx, pairing.b, options->depthg, &b))
        return NULL;
    extend(cx, &a, b.first_length);
    extend(cx, &b, a.last_length);
    if (a.last_length != b.first_length) return fail_lengths(cx, pairing.a, a.last_length, pairing.b, b.first_length);
    if (!rv_is_absent(options->initg) && a.value) {
        bool weak = options->initg->weak && a.value->weak;
        a.value = rv_with_weakness(cx, rv_outer_at(cx, options->initg, 0, a.value, a.rank, pairing.g), weak);
    }
    if (rv_failed(cx)) return NULL;

    rv_array *init = rv_is_absent(options->initf) ? NULL : options->initf;
    pairing = (rv_pairing){a.value, b.value, pairing.f, pairing.g, init, total_type(a.value, b.value)};
    if (is_plain(&a) && is_plain(&b) && (!init || (rv_is_numeric(init) && rv_is_atom(init))) &&
        rv_is_recordable(cx, pairing.f, 2) && rv_is_recordable(cx, pairing.g, 2))
        return dense_inner(cx, pairing);
    rv_fn *each = rv_callback(cx, fold_row_and_column, &pairing, NULL);
    return rv_outer_at(cx, a.value, a.rank - 1, columns_of(cx, &b), b.rank - 1, each);
}

rv_array *rv_inner(rv_ctx *cx, rv_array *a, rv_array *b, rv_fn *f, rv_fn *g, const rv_inner_options *options) {
    static const rv_inner_options defaults;
    rv_frame frame = rv_enter(cx, "inner");
    bool ready =
        rv_given_or_node(cx, a) && rv_given_or_node(cx, b) && rv_check_function(cx, f) && rv_check_function(cx, g);
    if (!options) options = &defaults;
    ready = ready && (!options->initf || rv_given_or_node(cx, options->initf)) &&
            (!options->initg || rv_given_or_node(cx, options->initg));
    rv_array *result = ready ? inner(cx, (rv_pairing){.a = a, .b = b, .f = f, .g = g}, options) : NULL;
    return rv_leave(cx, frame, result);
}

static rv_array *matmul(rv_ctx *cx, rv_array *a, rv_array *b) {
    if (!a || !b) return NULL;
    if (rv_is_atom(a) || rv_is_atom(b))
        return rv_fail(cx, RV_ERROR_SHAPE, "needs vectors or matrices, got %s and %s", rv_describe(a).text,
                       rv_describe(b).text);
    int64_t a_length = a->shape[a->rank - 1], b_length = b->shape[b->rank > 1 ? b->rank - 2 : 0];
    if (a_length != b_length) return fail_lengths(cx, a, a_length, b, b_length);
    rv_pairing pairing = {a, b, rv_builtin(cx, RV_ADD), rv_builtin(cx, RV_MUL), NULL, total_type(a, b)};
    /* Operands that were nodes take the same route as any others, and so give the same bits. */
    bool may_be_small =
        a_length > 0 && rv_greater(a->size, b->size) / a_length < RV_MANY_ROWS && is_computable(&pairing);
    rv_array *small = may_be_small && rv_given(cx, a) && rv_given(cx, b) ? rv_small_matmul(cx, a, b) : NULL;
    if (small || rv_failed(cx)) return small;
    if (b->rank <= 2) return dense_inner(cx, pairing);

    rv_array *matrices[] = {a->rank == 1 ? rv_expanded(cx, a, 0, 1) : a, b};
    rv_dims shape;
    if (!rv_stretch_batches(cx, matrices, &shape)) return NULL;
    if (a->rank > 1) shape.sizes[shape.rank++] = a->shape[a->rank - 2];
    shape.sizes[shape.rank++] = b->shape[b->rank - 1];
    pairing.a = matrices[0];
    pairing.b = matrices[1];
    return rv_failed(cx) ? NULL : matrix_product(cx, pairing, &shape);
}

static rv_array *multiply(rv_ctx *cx, rv_array *const *factors) {
    return rv_given(cx, factors[0]) ? matmul(cx, factors[0], factors[1]) : NULL;
}

static rv_array *multiply_block(rv_ctx *cx, rv_array *a, const rv_block *block, void *b) {
    return multiply(cx, (rv_array *[]){a, rv_block_factor(cx, b, a->rank, block)});
}

/* Whether any block of many rows takes the same kernel as the whole, and so has the same bits. */
static bool may_be_cut(const rv_array *a, const rv_array *b) {
    enum { LEAST_SIDE = 16 };
    if (!a || !b || a->rank < 2 || (b->rank != 2 && b->rank != a->rank) || a->weak || b->weak || !b->size) return false;
    const int64_t *sides = b->shape + b->rank - 2;
    return (a->dtype == RV_F32 || a->dtype == RV_F64) && b->dtype == a->dtype && rv_is_computable(a) &&
           rv_is_computable(b) && a->shape[a->rank - 1] == sides[0] && a->shape[a->rank - 2] >= LONG_AXIS &&
           sides[0] >= LEAST_SIDE && sides[1] >= LEAST_SIDE &&
           memcmp(a->shape, b->shape, (size_t)(b->rank - 2) * sizeof *a->shape) == 0;
}

/* A product that is much larger than its factors is put off, and one of such a product is taken block by block. NULL
 * with no error for any other. */
__attribute__((noinline)) static rv_array *matmul_by_blocks(rv_ctx *cx, rv_array *a, rv_array *b, bool may_wait) {
    /* With a computed first, a b that is its transpose stays a view of it, and half of the product is spared. */
    if (!may_be_cut(a, b) || (!rv_product_below(a) && !rv_given(cx, a)) || !rv_given(cx, b)) return NULL;
    rv_dims shape = rv_dims_from(a->shape, a->rank);
    shape.sizes[a->rank - 1] = b->shape[b->rank - 1];
    int64_t size = rv_checked_size(cx, shape.rank, shape.sizes);
    if (size < 0) return NULL;
    if (may_wait && size >= 4 * RV_BLOCK_BYTES / rv_width(a->dtype) && size / 2 >= a->size + b->size)
        return rv_given(cx, a) ? rv_product_node(cx, multiply, a, b) : NULL;
    bool is_only_here = atomic_load_explicit(&a->references, memory_order_relaxed) == 1;
    return is_only_here ? rv_by_blocks(cx, a, shape.sizes, multiply_block, b) : NULL;
}

rv_array *rv_matmul(rv_ctx *cx, rv_array *a, rv_array *b) {
    rv_frame frame = rv_enter_with_complex(cx, "matmul");
    if (!rv_present(cx, a) || !rv_present(cx, b)) return rv_leave(cx, frame, NULL);
    if (a->holds_complex || b->holds_complex)
        return rv_leave(cx, frame,
                        rv_complex_bilinear(cx, rv_matmul, rv_numbers_or_node(cx, a), rv_numbers_or_node(cx, b)));
    rv_array *small = rv_small_matmul(cx, a, b);
    if (small) return rv_leave(cx, frame, small);
    a = rv_numbers_or_node(cx, a);
    b = rv_numbers_or_node(cx, b);
    rv_array *result = matmul_by_blocks(cx, a, b, frame.recording);
    return rv_leave(cx, frame, result || rv_failed(cx) ? result : matmul(cx, a, b));
}
