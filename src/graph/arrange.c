#include "graph/arrange.h"

#include "graph/bounds.h"
#include "graph/faults.h"
#include "graph/map.h"
#include "graph/pairs.h"
#include "graph/view.h"

enum { FEW_PIECES = 4 };

/* Pieces of one shape are computed side by side, so a pixel's channels are best a piece each. Returns how many. */
static int split_into_channels(rv_ctx *cx, rv_array **pieces, int count, int axis, int64_t length) {
    enum { MOST_CHANNELS = 4, FEW_PIXELS = 64 };
    bool are_alike = true;
    for (int i = 1; i < count; i++) are_alike &= rv_same_shape(pieces[i], pieces[0]);
    if (are_alike || length > MOST_CHANNELS || axis != pieces[0]->rank - 1 || pieces[0]->size < FEW_PIXELS)
        return count;
    for (int i = count - 1, last = (int)length; i >= 0; i--) {
        rv_array *piece = pieces[i];
        for (int64_t k = piece->shape[axis] - 1; k >= 0; k--)
            if (!(pieces[--last] = rv_sliced(cx, piece, axis, k, 1, 1))) return 0;
    }
    return (int)length;
}

static bool has_few_plain_pieces(const rv_array *x) {
    bool are_plain = rv_is_node_of(x, RV_PIECES_NODE) && x->cell_count <= FEW_PIECES;
    for (int64_t i = 0; are_plain && i < x->cell_count; i++) {
        const rv_array *below = rv_is_node_of(x->cells[i], RV_VIEW_NODE) ? x->cells[i]->cells[0] : x->cells[i];
        are_plain = !rv_is_node_of(below, RV_PIECES_NODE) && x->cells[i]->dtype == x->dtype;
    }
    return are_plain;
}

/* A view that keeps the axis of some pieces whole, as pieces that are views. Then what is padded or rotated along two
 * axes is written once, in its place. */
static rv_array *viewed_apart(rv_ctx *cx, rv_array *x) {
    if (!rv_is_node_of(x, RV_VIEW_NODE) || !has_few_plain_pieces(x->cells[0]) || x->rank != x->cells[0]->rank) return x;
    const rv_array *whole = x->cells[0];
    int axis = rv_node_of(whole)->axis;
    rv_view_axis axes[RV_MAX_RANK];
    for (int i = 0; i < x->rank; i++) {
        axes[i] = rv_view_axes(x)[i];
        if ((axes[i].source == axis) != (i == axis)) return x;
    }
    if (axes[axis].length != whole->shape[axis] || axes[axis].step != 1) return x;
    rv_array *views[FEW_PIECES];
    for (int64_t i = 0; i < whole->cell_count; i++) {
        axes[axis].length = whole->cells[i]->shape[axis];
        views[i] = rv_viewed(cx, whole->cells[i], rv_view_origin(x), x->rank, axes);
    }
    return rv_failed(cx) ? NULL : rv_pieces_node(cx, views, (int)whole->cell_count, axis);
}

rv_array *rv_pieces_node(rv_ctx *cx, rv_array *const *pieces, int count, int axis) {
    rv_array *filled[RV_MOST_PIECES];
    if (pieces[0] && rv_is_complex(pieces[0]->dtype)) {
        for (int i = 0; i < count; i++) filled[i] = rv_pairs_of(cx, pieces[i]);
        return rv_from_pairs(cx, rv_pieces_node(cx, filled, count, axis));
    }
    rv_bounds bounds = {INT64_MAX, INT64_MIN};
    int64_t length = 0;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!rv_commit_faults(cx, pieces[i])) return NULL;
        if (__builtin_add_overflow(length, pieces[i]->shape[axis], &length))
            return rv_fail(cx, RV_ERROR_LIMIT, "the length of axis %d does not fit in 64 bits", axis);
        if (pieces[i]->size == 0) continue;
        filled[kept++] = pieces[i];
        bounds = rv_bounds_of_both(bounds, rv_bounds_of(pieces[i]));
    }
    rv_dtype dtype = pieces[0]->dtype;
    rv_dims shape = rv_dims_from(pieces[0]->shape, pieces[0]->rank);
    shape.sizes[axis] = length;
    if (kept == 0) return rv_new(cx, dtype, shape.rank, shape.sizes);
    if (kept == 1) return rv_cast_node(cx, filled[0], dtype);
    for (int i = 0; i < kept; i++)
        if (!(filled[i] = viewed_apart(cx, filled[i]))) return NULL;
    if (!(kept = split_into_channels(cx, filled, kept, axis, length))) return NULL;
    rv_array *x =
        rv_new_node(cx, &(rv_node){RV_PIECES_NODE, .axis = axis}, dtype, shape.rank, shape.sizes, filled, kept, 0);
    if (!x) return NULL;
    rv_node_of(x)->bounds = bounds;
    rv_node_of(x)->lanes = rv_narrowest(bounds, 1, dtype);
    return x;
}

/* Adds positions [start, end) of x. If it is pieces along the axis they stay apart, so that splices do not nest. */
static int add_span(rv_ctx *cx, rv_array **pieces, int count, rv_array *x, int axis, int64_t start, int64_t end) {
    bool stays_apart =
        rv_is_node_of(x, RV_PIECES_NODE) && rv_node_of(x)->axis == axis && x->cell_count + 2 <= RV_MOST_PIECES;
    rv_array **parts = stays_apart ? x->cells : &x;
    for (int64_t i = 0, origin = 0; i < (stays_apart ? x->cell_count : 1); origin += parts[i++]->shape[axis]) {
        int64_t first = rv_greater(start - origin, 0), last = rv_lesser(end - origin, parts[i]->shape[axis]);
        if (first < last) pieces[count++] = rv_sliced(cx, parts[i], axis, first, last - first, 1);
    }
    return count;
}

rv_array *rv_spliced_node(rv_ctx *cx, rv_array *x, int axis, int64_t start, rv_array *part) {
    if (!x || !part) return NULL;
    rv_array *pieces[RV_MOST_PIECES];
    int count = add_span(cx, pieces, 0, x, axis, 0, start);
    pieces[count++] = part;
    count = add_span(cx, pieces, count, x, axis, start + part->shape[axis], x->shape[axis]);
    return rv_pieces_node(cx, pieces, count, axis);
}

rv_array *rv_item_node(rv_ctx *cx, rv_array *x, int64_t index) {
    bool is_stack = rv_is_node_of(x, RV_PIECES_NODE) && rv_node_of(x)->axis == 0 && x->cell_count == x->shape[0];
    if (!is_stack) return rv_picked(cx, x, 0, index);
    rv_array *item = rv_picked(cx, x->cells[index], 0, 0);
    return rv_with_weakness(cx, item && item->borrowed ? rv_cast_node(cx, item, item->dtype) : item, x->weak);
}

/* Positions from 0 up to `extent`, whatever they were. */
static rv_array *checked_positions(rv_ctx *cx, rv_array *positions, int64_t extent) {
    rv_bounds bounds = rv_bounds_of(positions);
    if (bounds.low >= 0 && bounds.high < extent) {
        /* A table is read by bytes only if it has an entry for each. */
        if (extent <= UINT8_MAX && (positions = rv_cast_node(cx, positions, RV_I32)) && rv_is_node(positions))
            rv_node_of(positions)->lanes = RV_I32;
        return positions;
    }
    rv_dtype working = rv_bounds_fit(bounds, RV_I32) && extent <= INT32_MAX ? RV_I32 : RV_I64;
    if (positions->dtype == RV_U64) positions = rv_fit_node(cx, positions, RV_I64);
    rv_array *checked = rv_map_node2(cx, &rv_index_rule, working, positions, rv_whole_constant(cx, extent, working));
    if (checked && rv_is_node(checked)) rv_node_of(checked)->bounds = (rv_bounds){0, extent - 1};
    return checked;
}

rv_array *rv_gather_node(rv_ctx *cx, rv_array *x, rv_array *positions, int axis) {
    if (!rv_commit_faults(cx, x) || !positions) return NULL;
    if (rv_is_complex(x->dtype)) {
        rv_array *pairs = rv_pairs_of(cx, x);
        return rv_from_pairs(cx, rv_gather_node(cx, pairs, rv_expanded(cx, positions, positions->rank, 1), axis));
    }
    positions = rv_commit_faults(cx, checked_positions(cx, positions, x->shape[axis]));
    if (!positions) return NULL;
    int64_t shape[RV_MAX_RANK];
    for (int i = 0; i < x->rank; i++) shape[i] = i == axis || x->shape[i] == 1 ? positions->shape[i] : x->shape[i];
    if (rv_checked_size(cx, x->rank, shape) == 0) return rv_new(cx, x->dtype, x->rank, shape);
    rv_array *result = rv_new_node(cx, &(rv_node){RV_GATHER_NODE, .axis = axis}, x->dtype, x->rank, shape,
                                   (rv_array *[]){x, positions}, 2, 0);
    if (!result) return NULL;
    rv_node_of(result)->bounds = rv_bounds_of(x);
    if (rv_is_node(x)) rv_node_of(result)->lanes = rv_node_of(x)->lanes;
    return result;
}

rv_array *rv_take_node(rv_ctx *cx, rv_array *x, rv_array *positions, int axis) {
    if (!x || !positions) return NULL;
    int added = positions->rank;
    /* Checked first, so that a fault is found at its place among the positions. */
    positions = checked_positions(cx, positions, x->shape[axis]);
    if (added == 0) positions = rv_expanded(cx, positions, 0, 1);
    if (!positions) return NULL;
    positions = rv_expanded(cx, rv_expanded(cx, positions, positions->rank, x->rank - 1 - axis), 0, axis);
    rv_array *result = rv_gather_node(cx, rv_expanded(cx, x, axis + 1, (int)rv_greater(added - 1, 0)), positions, axis);
    return added ? result : rv_picked(cx, result, axis, 0);
}
