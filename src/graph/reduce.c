/* A node folds one axis. Several axes take a node each, and a long axis two or more: one for blocks of it, which
 * threads can share, and one for the blocks' totals.
 *
 * That fixes the order of a float sum by the shape alone, whatever the strides, tiles, threads or runner. A block is
 * short enough that its rounding errors cannot drift, and its elements are dealt to as many totals as suit the way
 * that a row-major array would be read. */
#include "graph/reduce.h"

#include "array/describe.h"
#include "graph/arrange.h"
#include "graph/bounds.h"
#include "graph/faults.h"
#include "graph/map.h"
#include "graph/view.h"

#include <math.h>

enum {
    SHORT_AXIS = 32,      /* a sum of no more has four totals */
    WIDE_ROW = 64,        /* with this many sums side by side, each needs only one */
    TERMS_IN_ORDER = 32,  /* the most f64 that are added to one total */
    LONG_BLOCK = 1 << 16, /* elements, where only the threads ask for blocks */
    MANY_BLOCKS = 128,
    LEAST_BLOCK_ROWS = 4096 /* so that the blocks' totals are few */
};

rv_dtype rv_total_type(rv_dtype dtype) {
    if (rv_is_float(dtype)) return dtype == RV_F64 ? RV_F64 : RV_F32;
    return dtype == RV_U64 ? RV_U64 : RV_I64;
}

const rv_rule *rv_step_of(rv_op op, rv_dtype dtype) {
    switch (op) {
    case RV_ADD: return rv_is_float(dtype) ? &rv_add_rule : &rv_unchecked_add_rule;
    case RV_MUL: return &rv_mul_rule;
    case RV_MIN: return &rv_min_rule;
    case RV_MAX: return &rv_max_rule;
    case RV_AND: return &rv_and_rule;
    case RV_OR: return &rv_or_rule;
    case RV_XOR: return &rv_xor_rule;
    case RV_BIT_AND: return &rv_bit_and_rule;
    case RV_BIT_OR: return &rv_bit_or_rule;
    case RV_BIT_XOR: return &rv_bit_xor_rule;
    default: return NULL;
    }
}

bool rv_op_is_associative(rv_op op) { return rv_step_of(op, RV_F64); }

/* The fold of nothing, as a strong scalar, or NULL with no error if the operator has none. As in NumPy, only an
 * identity that works from both sides counts. */
static rv_array *identity_of(rv_ctx *cx, rv_op op, rv_dtype dtype) {
    if (!rv_op_is_associative(op) || op == RV_MIN || op == RV_MAX) return NULL;
    if (op == RV_BIT_AND && rv_is_unsigned(dtype)) return rv_real_constant(cx, INFINITY, dtype);
    return rv_whole_constant(cx, op == RV_BIT_AND ? -1 : op == RV_MUL || op == RV_AND, dtype);
}

/* The bounds of a sum of `count` of x's integers. False if it may not fit i64. */
static bool bounds_of_sum(const rv_array *x, int64_t count, rv_bounds *sum) {
    rv_bounds each = rv_bounds_of(x);
    return !__builtin_mul_overflow(rv_lesser(each.low, 0), count, &sum->low) &&
           !__builtin_mul_overflow(rv_greater(each.high, 0), count, &sum->high) && sum->high < INT64_MAX;
}

/* A node whose fault is that a total of `items` does not fit. */
static rv_array *total_node(rv_ctx *cx, rv_node like, rv_dtype dtype, const rv_array *shaped, const int64_t *shape,
                            rv_array *const *operands, int count, const rv_array *items) {
    like.is_total = like.can_fault;
    rv_array *x = rv_new_node(cx, &like, dtype, shaped->rank, shape, operands, count,
                              like.is_total ? (int64_t)sizeof(rv_total_fault) : 0);
    if (x && like.is_total) *rv_total_fault_of(x) = (rv_total_fault){rv_describe(items), dtype};
    return rv_note_faults(cx, x);
}

typedef struct reduction {
    rv_folding folding;
    const rv_array *items; /* as the user gave them */
    bool is_single;        /* no part of an axis may be folded apart */
} reduction;

/* One node. */
static rv_array *reduced(rv_ctx *cx, const reduction *how, rv_array *x, int axis, int64_t block, rv_dtype dtype) {
    rv_dims shape = rv_dims_from(x->shape, x->rank);
    int64_t length = block ? block : x->shape[axis];
    shape.sizes[axis] = rv_divide_up(x->shape[axis], length);
    rv_op op = how->folding.op;
    rv_node like = {RV_REDUCE_NODE, .folding = how->folding, .axis = axis, .block = block};
    rv_bounds bounds = rv_bounds_of_dtype(dtype);
    if (how->folding.position) {
        bounds = (rv_bounds){0, length - 1};
    } else if (op == RV_MIN || op == RV_MAX) {
        bounds = rv_bounds_of(x);
    } else if (rv_is_integer(dtype) && (op == RV_MUL || (op == RV_ADD && !bounds_of_sum(x, length, &bounds)))) {
        bounds = rv_bounds_of_dtype(dtype);
        like.can_fault = true;
    }
    rv_array *result = total_node(cx, like, dtype, x, shape.sizes, &x, 1, how->items);
    if (!result) return NULL;
    rv_node *node = rv_node_of(result);
    node->bounds = bounds;
    if (op == RV_ADD) node->lanes = rv_narrowest(bounds, 2, dtype);
    if (!how->folding.position && (op == RV_MIN || op == RV_MAX) && rv_is_node(x)) node->lanes = rv_node_of(x)->lanes;
    return result;
}

/* Where two other axes overlap, neighbouring windows share their totals, so each is taken once. That makes a fold of
 * square windows a pass along the rows and one down the columns. */
static rv_array *reduced_once(rv_ctx *cx, const reduction *how, rv_array *x, int axis, rv_dtype dtype) {
    for (int a = 0; a < x->rank && !how->is_single; a++) {
        for (int b = a + 1; b < x->rank; b++) {
            if (a == axis || b == axis || !rv_axes_overlap(x, a, b)) continue;
            rv_view_axis axes[RV_MAX_RANK];
            for (int i = 0; i < x->rank; i++) axes[i] = (rv_view_axis){x->shape[i], 1, i};
            axes[a].length += x->shape[b] - 1, axes[b].length = 1;
            rv_array *merged = rv_viewed(cx, x, NULL, x->rank, axes);
            rv_array *totals = merged ? reduced_once(cx, how, merged, axis, dtype) : NULL;
            axes[a].length = x->shape[a], axes[b] = (rv_view_axis){x->shape[b], 1, a}, axes[axis].length = 1;
            return rv_cast_node(cx, rv_viewed(cx, totals, NULL, x->rank, axes), dtype); /* a result is no view */
        }
    }
    return reduced(cx, how, x, axis, 0, dtype);
}

int rv_ways_of_sum(rv_around around) { return around.inner >= WIDE_ROW ? 1 : around.length <= SHORT_AXIS ? 4 : 16; }

int64_t rv_block_of(rv_op op, rv_dtype dtype, rv_around around) {
    if (op == RV_ADD && dtype == RV_F64) return TERMS_IN_ORDER * rv_ways_of_sum(around);
    return rv_greater((int64_t)LONG_BLOCK >> (63 - __builtin_clzll((uint64_t)around.inner)), LEAST_BLOCK_ROWS);
}

/* The totals of an axis's blocks. A plan takes those one at a time, which is slow if they are short. So many short ones
 * become the rows of a matrix, with the last apart. */
static rv_array *totals_of_blocks(rv_ctx *cx, const reduction *how, rv_array *x, int axis, int64_t block,
                                  rv_dtype dtype) {
    int64_t count = (x->shape[axis] - 1) / block;
    if (block >= LEAST_BLOCK_ROWS || count < MANY_BLOCKS || x->rank != 1)
        return reduced(cx, how, x, axis, block, dtype);
    rv_array *rows = rv_viewed(cx, x, NULL, 2, (rv_view_axis[]){{count, block, 0}, {block, 1, 0}});
    rv_array *last = rv_sliced(cx, x, 0, count * block, x->size - count * block, 1);
    if (!last) return NULL;
    rv_array *totals[] = {rv_picked(cx, reduced(cx, how, rows, 1, 0, dtype), 1, 0),
                          reduced(cx, how, last, 0, 0, dtype)};
    return rv_pieces_node(cx, totals, 2, 0);
}

/* One axis, by blocks if it is long. Partial totals are in `partial`. */
static rv_array *along_axis(rv_ctx *cx, reduction how, rv_array *x, int axis, rv_dtype partial, rv_dtype dtype) {
    if (!x) return NULL;
    rv_around around = rv_around_axis(x, axis);
    bool is_logical = x->dtype == RV_BOOL && partial == RV_BOOL; /* the first answer may end it */
    int64_t block = rv_block_of(how.folding.op, x->dtype, around);
    if (how.folding.op == RV_ADD && rv_is_float(x->dtype)) how.folding.ways = (uint8_t)rv_ways_of_sum(around);
    if (how.is_single || is_logical || around.length <= block) return reduced_once(cx, &how, x, axis, dtype);
    return along_axis(cx, how, totals_of_blocks(cx, &how, x, axis, block, partial), axis, partial, dtype);
}

/* The last long axis goes first, since it leaves the least for the others. */
int rv_first_to_fold(const rv_array *x, uint64_t axes) {
    int chosen = __builtin_ctzll(axes);
    for (int axis = chosen + 1; axis < x->rank; axis++)
        if (axes >> axis & 1 && x->shape[axis] >= rv_lesser(x->shape[chosen], WIDE_ROW)) chosen = axis;
    return chosen;
}

static rv_array *axis_by_axis(rv_ctx *cx, const reduction *how, rv_array *x, uint64_t axes, rv_dtype partial,
                              rv_dtype dtype) {
    while (x && axes) {
        int axis = rv_first_to_fold(x, axes);
        axes ^= (uint64_t)1 << axis;
        x = along_axis(cx, *how, x, axis, partial, axes ? partial : dtype);
    }
    return x;
}

/* x with the folded axes' elements, in row-major order, along the last of them. */
static rv_array *on_one_axis(rv_ctx *cx, rv_array *x, uint64_t *axes) {
    int last = 63 - __builtin_clzll(*axes), order[RV_MAX_RANK], placed = 0;
    if (*axes == (uint64_t)1 << last) return x;
    rv_dims shape = rv_dims_from(x->shape, x->rank);
    for (int round = 0; round < 3; round++)
        for (int axis = 0; axis < x->rank; axis++)
            if (round == (*axes >> axis & 1 ? 1 : axis < last ? 0 : 2)) order[placed++] = axis;
    bool permutes = false;
    for (int axis = 0; axis < x->rank; axis++) {
        permutes |= order[axis] != axis;
        if (axis == last || !(*axes >> axis & 1)) continue;
        shape.sizes[last] *= shape.sizes[axis];
        shape.sizes[axis] = 1;
    }
    *axes = (uint64_t)1 << last;
    return rv_reshape_node(cx, permutes ? rv_permuted(cx, x, order) : x, shape.rank, shape.sizes);
}

/* Whether that needs no copy. */
static bool merges_freely(const rv_array *x, uint64_t axes) {
    uint64_t span = (axes >> __builtin_ctzll(axes)) + 1;
    return (axes & (axes - 1)) == 0 || ((span & (span - 1)) == 0 && rv_is_flat(x));
}

/* x with axes `first` to `last` as one, in the place of the last. That is done below any element-wise nodes, to
 * operands that lie evenly along those axes or are repeated along all of them. NULL with no error if one does not. */
static rv_array *merged_below(rv_ctx *cx, rv_array *x, const rv_array *whole, int first, int last, int depth) {
    int lead = whole->rank - x->rank;
    int64_t shape[RV_MAX_RANK], length = 1;
    for (int axis = 0; axis < whole->rank; axis++) {
        shape[axis] = axis < lead ? 1 : x->shape[axis - lead];
        if (axis >= first && axis <= last) length *= shape[axis], shape[axis] = axis < last ? 1 : length;
    }
    if (length == 1) return x;
    if (length != rv_product(whole->shape + first, last - first + 1)) return NULL;
    if (rv_is_flat(x)) return rv_reshape_node(cx, x, whole->rank, shape);
    /* A cast to the same dtype may be a stand-in, which batch.h knows by its address. */
    bool is_map = rv_is_node_of(x, RV_MAP_NODE) || (rv_is_node_of(x, RV_CAST_NODE) && x->dtype != x->cells[0]->dtype);
    if (!is_map || !depth || rv_node_of(x)->can_fault || rv_node_of(x)->shortcut || rv_node_of(x)->is_serial)
        return NULL;
    rv_array *operands[3];
    for (int i = 0; i < x->cell_count; i++)
        if (!(operands[i] = merged_below(cx, x->cells[i], whole, first, last, depth - 1))) return NULL;
    rv_array *copy = rv_new_node(cx, rv_node_of(x), x->dtype, whole->rank, shape, operands, (int)x->cell_count, 0);
    if (copy) rv_take_place_of(rv_node_of(copy), rv_node_of(x));
    return copy;
}

/* An exact fold of neighbouring axes is quicker along one. Leaves x and the axes as they are if that needs a copy. */
static rv_array *merged_if_free(rv_ctx *cx, rv_array *x, uint64_t *axes) {
    enum { DEEPEST = 4 };
    int first = __builtin_ctzll(*axes), last = 63 - __builtin_clzll(*axes);
    if (first == last || __builtin_popcountll(*axes) != last - first + 1) return x;
    rv_array *merged = merged_below(cx, x, x, first, last, DEEPEST);
    if (merged) *axes = (uint64_t)1 << last;
    return merged || rv_failed(cx) ? merged : x;
}

/* A sum of 64-bit integers fails only if its true total does not fit. The sums of their halves cannot fail, and so can
 * be taken axis by axis. */
static rv_array *sum_by_halves(rv_ctx *cx, const reduction *how, rv_array *x, uint64_t axes, rv_dtype dtype) {
    rv_dtype whole = x->dtype, half = whole == RV_U64 ? RV_U32 : RV_I32;
    rv_array *shift = rv_whole_constant(cx, 32, whole), *mask = rv_whole_constant(cx, UINT32_MAX, whole);
    rv_array *high =
        rv_bounded_node(cx, rv_map_node2(cx, &rv_shift_right_rule, whole, x, shift), rv_bounds_of_dtype(half));
    rv_array *low = axis_by_axis(cx, how, rv_map_node2(cx, &rv_bit_and_rule, whole, x, mask), axes, whole, whole);
    high = rv_map_node2(cx, &rv_unchecked_add_rule, whole, axis_by_axis(cx, how, high, axes, whole, whole),
                        rv_map_node2(cx, &rv_shift_right_rule, whole, low, shift));
    low = rv_map_node2(cx, &rv_bit_and_rule, whole, low, mask);
    if (!high) return NULL;
    if (dtype == RV_F64) {
        high =
            rv_map_node2(cx, &rv_mul_rule, dtype, rv_cast_node(cx, high, dtype), rv_real_constant(cx, 0x1p32, dtype));
        return rv_map_node2(cx, &rv_add_rule, dtype, high, rv_cast_node(cx, low, dtype));
    }
    rv_node fits = {RV_CAST_NODE, .folding = how->folding, .can_fault = true};
    high = total_node(cx, fits, half, high, high->shape, &high, 1, how->items);
    if (high) rv_total_fault_of(high)->dtype = dtype;
    high = rv_map_node2(cx, &rv_unchecked_shift_left_rule, whole, rv_cast_node(cx, high, whole), shift);
    return rv_map_node2(cx, &rv_bit_or_rule, whole, high, low);
}

static rv_array *reduce(rv_ctx *cx, rv_array *x, uint64_t axes, int64_t count, const rv_fold *fold) {
    reduction how = {{(uint8_t)fold->op, 0, fold->position, fold->skipnan}, .items = x};
    bool sums = fold->op == RV_ADD;
    rv_bounds bounds = {0};
    bool is_wide = sums && !rv_is_float(x->dtype) && !bounds_of_sum(x, count + 1, &bounds);
    if (fold->dtype == RV_BOOL) x = rv_in_dtype(cx, x, RV_BOOL);
    if (x && rv_is_half(x->dtype)) x = rv_cast_node(cx, x, RV_F32);
    if (!x) return NULL;
    if (is_wide && !fold->start && !merges_freely(x, axes) && count <= INT32_MAX)
        return sum_by_halves(cx, &how, rv_in_dtype(cx, x, rv_total_type(x->dtype)), axes, fold->dtype);

    /* A start that is joined on afterward could change a product's rounding, or whether a total fits. */
    bool starts_first = fold->start && (fold->op == RV_MUL || (sums && rv_is_integer(fold->dtype)));
    how.is_single = is_wide || fold->op == RV_MUL || fold->position;
    bool is_exact = !(sums && rv_is_float(x->dtype));
    if (starts_first && sums && !is_wide && bounds_of_sum(fold->start, 2, &(rv_bounds){0}) &&
        bounds.high < INT64_MAX / 2 && bounds.low > INT64_MIN / 2)
        starts_first = false;
    if (how.is_single || starts_first || (is_exact && merges_freely(x, axes)))
        x = on_one_axis(cx, x, &axes);
    else if (is_exact)
        x = merged_if_free(cx, x, &axes);
    if (x && starts_first) {
        how.is_single = true;
        x = rv_pieces_node(cx, (rv_array *[]){fold->start, rv_in_dtype(cx, x, fold->dtype)}, 2, __builtin_ctzll(axes));
    }
    if (!x) return NULL;

    bool joins_start = fold->start && !starts_first;
    rv_dtype partial = !sums ? x->dtype : rv_is_float(x->dtype) ? RV_F64 : rv_total_type(x->dtype), dtype = partial;
    if (fold->position || fold->op == RV_MUL || (is_wide && fold->dtype == RV_F64)) dtype = fold->dtype;
    if (!is_exact && !joins_start) dtype = fold->dtype;
    rv_array *result = axis_by_axis(cx, &how, x, axes, partial, dtype);
    if (joins_start) {
        dtype = rv_is_half(fold->dtype) ? RV_F32 : rv_is_float(fold->dtype) && sums ? RV_F64 : fold->dtype;
        result = rv_map_node2(cx, sums ? &rv_add_rule : rv_step_of(fold->op, dtype), dtype,
                              rv_in_dtype(cx, fold->start, dtype), rv_in_dtype(cx, result, dtype));
    }
    return rv_in_dtype(cx, result, fold->dtype);
}

rv_array *rv_reduce_node(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold) {
    if (!rv_commit_faults(cx, x) || rv_failed(cx)) return NULL;
    rv_dims shape = rv_dims_from(x->shape, x->rank);
    int64_t count = 1;
    uint64_t long_axes = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        if (!(axes >> axis & 1)) continue;
        long_axes |= (uint64_t)(x->shape[axis] != 1) << axis;
        count *= x->shape[axis];
        shape.sizes[axis] = 1;
    }
    if (x->size && long_axes) return reduce(cx, x, long_axes, count, fold);
    if (rv_product(shape.sizes, shape.rank) == 0) return rv_new(cx, fold->dtype, shape.rank, shape.sizes);
    if (count == 1 && fold->start) return reduce(cx, x, axes & -axes, count, fold);
    /* Each result has one item, or none. */
    rv_array *only = fold->position ? rv_whole_constant(cx, 0, RV_I64) : count ? x : fold->start;
    if (count && fold->skipnan) {
        rv_array *neutral = rv_real_constant(cx, fold->op == RV_MIN ? INFINITY : -INFINITY, x->dtype);
        rv_array *is_nan = rv_map_node(cx, &rv_is_nan_rule, RV_F64, (rv_array *[]){rv_cast_node(cx, x, RV_F64)});
        only = rv_map_node(cx, &rv_where_rule, x->dtype, (rv_array *[]){is_nan, neutral, x});
    }
    if (!only) only = identity_of(cx, fold->op, fold->dtype);
    return rv_cast_node(cx, rv_stretched(cx, only, shape.rank, shape.sizes), fold->dtype);
}

/* A total that leaves the first item as it is. */
static rv_array *neutral_total(rv_ctx *cx, rv_op op, rv_dtype dtype, rv_dtype total) {
    if (op == RV_MIN || op == RV_MAX) return rv_real_constant(cx, op == RV_MIN ? INFINITY : -INFINITY, total);
    return op == RV_ADD ? rv_real_constant(cx, -0.0, total) : identity_of(cx, op, dtype);
}

bool rv_regroups_scan(const rv_fold *fold, rv_around around) {
    return fold->op == RV_ADD && fold->dtype == RV_F32 && around.inner == 1 && around.length > SHORT_AXIS;
}

rv_array *rv_scan_node(rv_ctx *cx, rv_array *x, int axis, const rv_fold *fold) {
    if (!rv_commit_faults(cx, x) || rv_failed(cx)) return NULL;
    if (x->size == 0) return rv_new(cx, fold->dtype, x->rank, x->shape);
    /* The kernels work in 64 bits. On 0 and 1, logic is the same as the bit operations. */
    rv_op op = fold->op == RV_AND   ? RV_BIT_AND
               : fold->op == RV_OR  ? RV_BIT_OR
               : fold->op == RV_XOR ? RV_BIT_XOR
                                    : fold->op;
    rv_dtype total = rv_is_float(fold->dtype) ? RV_F64 : rv_total_type(fold->dtype);
    rv_around around = rv_around_axis(x, axis);
    rv_node like = {RV_SCAN_NODE, .working = rv_regroups_scan(fold, around) ? RV_F32 : total,
                    .folding = {.op = (uint8_t)op}, .axis = axis};
    rv_bounds bounds;
    like.can_fault = !rv_is_float(total) &&
                     (op == RV_MUL || (op == RV_ADD && (fold->start || !bounds_of_sum(x, around.length, &bounds))));
    rv_array *start = fold->start ? fold->start : neutral_total(cx, fold->op, fold->dtype, total);
    rv_array *operands[] = {fold->dtype == RV_BOOL ? rv_in_dtype(cx, x, RV_BOOL) : x, start};
    return total_node(cx, like, fold->dtype, x, x->shape, operands, 2, x);
}

rv_array *rv_carry_node(rv_ctx *cx, rv_array *start, int rank, const int64_t *shape) {
    if (!rv_commit_faults(cx, start)) return NULL;
    return rv_new_node(cx, &(rv_node){RV_CARRY_NODE, .is_serial = true}, start->dtype, rank, shape, &start, 1, 0);
}

rv_array *rv_recurrence_node(rv_ctx *cx, rv_array *step, rv_array *carry, bool running) {
    if (!step || !carry) return NULL;
    rv_dims shape = rv_dims_from(carry->shape, carry->rank);
    if (!running) shape.sizes[0] = 1;
    return rv_new_node(cx, &(rv_node){.kind = RV_RECURRENCE_NODE}, carry->dtype, shape.rank, shape.sizes,
                       (rv_array *[]){step, carry}, 2, 0);
}
