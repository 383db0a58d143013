/* Assignments as nodes. A slice cuts x into pieces around the value, a mask or an unknown position is a choice between
 * the two, and other positions gather from both. */
#include "coerce/convert.h"
#include "graph/arrange.h"
#include "graph/map.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "ops/select/gather.h"
#include "ops/select/subscripts.h"

enum {
    LEAST_SHARE = 8, /* pieces are worth planning for a selection of at least one in this many elements */
    SHORT_ROW = 16   /* unless they cut up rows of no more than this */
};

/* What is selected on one axis of x. */
typedef struct place {
    rv_range range;
    rv_array *at; /* in place of the range's start and step: a position that is a node, or a stored list of them */
} place;

typedef struct target {
    place places[RV_MAX_RANK];
    rv_array *mask;        /* with the rank of x. Its axes are selected whole. */
    rv_dims shape;         /* of the selection, with a length of 1 for the mask */
    int axes[RV_MAX_RANK]; /* the axis of x that each of the selection's runs along, if any */
} target;

static void add_axis(target *to, int64_t length, int axis) {
    to->axes[to->shape.rank] = axis;
    to->shape.sizes[to->shape.rank++] = length;
}

static bool bind_subscript(rv_ctx *cx, target *to, const rv_array *x, int axis, const rv_subscript *item) {
    place *own = &to->places[axis];
    if (item->kind == RV_SLICE) {
        if (rv_resolve_slice(cx, item, x->shape[axis], &own->range)) add_axis(to, own->range.length, axis);
    } else if (rv_is_mask(item)) {
        if (!rv_check_mask(cx, item->at, x->rank - axis, x->shape + axis)) return false;
        to->mask = rv_expanded(cx, rv_expanded(cx, item->at, item->at->rank, x->rank - axis - item->at->rank), 0, axis);
        add_axis(to, 1, RV_NO_AXIS);
    } else if (rv_is_position(item)) {
        own->range = (rv_range){rv_load_number(item->at->data, item->at->dtype).i, 1, 1};
        rv_resolve_index(cx, &own->range.start, x->shape[axis]);
    } else {
        *own = (place){{0, item->at->size, 1}, item->at};
        if (item->at->rank) add_axis(to, item->at->size, axis);
    }
    return !rv_failed(cx);
}

static bool bind(rv_ctx *cx, target *to, const rv_array *x, rv_subscripts subscripts) {
    *to = (target){0};
    for (int axis = 0; axis < x->rank; axis++) to->places[axis].range = (rv_range){0, x->shape[axis], 1};
    int axis = 0;
    for (int i = 0; i < subscripts.count; axis += rv_axes_used(&subscripts.items[i++])) {
        if (subscripts.items[i].kind == RV_NEW_AXIS)
            add_axis(to, 1, RV_NO_AXIS);
        else if (!bind_subscript(cx, to, x, axis, &subscripts.items[i]))
            return false;
    }
    for (; axis < x->rank; axis++) add_axis(to, x->shape[axis], axis);
    return true;
}

static bool is_whole(const place *own, int64_t extent) {
    return !own->at && own->range.length == extent && own->range.step == 1;
}

static bool is_run(const place *own) { return !own->at && (own->range.step == 1 || own->range.step == -1); }

/* Whether planning the assignment is no loss against computing x and writing into that. */
static bool is_worth_planning(const rv_array *x, const target *to) {
    double share = 1;
    for (int axis = 0; axis < x->rank; axis++) {
        const place *own = &to->places[axis];
        if (is_whole(own, x->shape[axis])) continue;
        if (!is_run(own) || rv_product(x->shape + axis, x->rank - axis) <= SHORT_ROW) return false;
        if (rv_is_node_of(x, RV_PIECES_NODE) && rv_node_of(x)->axis != axis) return false;
        share *= (double)own->range.length / (double)x->shape[axis];
    }
    return share * LEAST_SHARE >= 1;
}

/* The value with the rank of x, and the selected length on each axis. */
static rv_array *spread(rv_ctx *cx, const rv_array *x, const target *to, const rv_assignment *assignment) {
    rv_array *value = assignment->value;
    rv_view_axis axes[RV_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        axes[axis] = (rv_view_axis){to->places[axis].range.length, 1, RV_NO_AXIS};
    int first = assignment->leading ? 0 : to->shape.rank - value->rank;
    for (int i = 0; i < value->rank; i++)
        if (value->shape[i] != 1) axes[to->axes[first + i]].source = i;
    return rv_viewed(cx, value, NULL, x->rank, axes);
}

static rv_array *chosen(rv_ctx *cx, rv_array *condition, rv_array *value, rv_array *x) {
    if (x && condition && rv_is_complex(x->dtype))
        return rv_from_pairs(
            cx, chosen(cx, rv_expanded(cx, condition, condition->rank, 1), rv_pairs_of(cx, value), rv_pairs_of(cx, x)));
    return x ? rv_map_node(cx, &rv_where_rule, x->dtype, (rv_array *[]){condition, value, x}) : NULL;
}

/* Each position of x comes from x itself, or from the last of `part` that is assigned to it. */
static rv_array *gathered(rv_ctx *cx, rv_array *x, int axis, const place *own, rv_array *part) {
    int64_t extent = x->shape[axis];
    rv_array *sources = rv_new_vector(cx, RV_I64, extent), *listed = own->at ? rv_as(cx, own->at, RV_I64) : NULL;
    if (rv_failed(cx)) return NULL;
    int64_t *source = (int64_t *)sources->data;
    for (int64_t i = 0; i < extent; i++) source[i] = i;
    for (int64_t i = 0; i < own->range.length; i++) {
        int64_t position = listed ? ((const int64_t *)listed->data)[i] : own->range.start + i * own->range.step;
        if (!rv_resolve_index(cx, &position, extent)) return NULL;
        source[position] = extent + i;
    }
    return rv_take_node(cx, rv_pieces_node(cx, (rv_array *[]){x, part}, 2, axis), sources, axis);
}

static rv_array *selected(rv_ctx *cx, rv_array *x, int axis, const place *own) {
    if (!own->at) return rv_sliced(cx, x, axis, own->range.start, own->range.length, own->range.step);
    return rv_take_node(cx, x, own->at->rank ? own->at : rv_expanded(cx, own->at, 0, 1), axis);
}

/* x with `part` at the selected positions of one axis. */
static rv_array *put_back(rv_ctx *cx, rv_array *x, int axis, const place *own, rv_array *part) {
    rv_range range = own->range;
    if (is_run(own) && range.step == 1) return rv_spliced_node(cx, x, axis, range.start, part);
    if (is_run(own))
        return rv_spliced_node(cx, x, axis, range.start - range.length + 1,
                               rv_sliced(cx, part, axis, range.length - 1, range.length, -1));
    if (!own->at || own->at->rank) return gathered(cx, x, axis, own, part);
    rv_array *all = rv_index_node(cx, x->shape[axis]);
    rv_array *is_there = rv_map_node2(cx, &rv_eq_rule, RV_I64, all, rv_take_node(cx, all, own->at, 0));
    return chosen(cx, rv_expanded(cx, is_there, 1, x->rank - axis - 1), part, x);
}

/* x is already cut down to the selection on the axes before this one. */
static rv_array *assigned(rv_ctx *cx, rv_array *x, int axis, const target *to, rv_array *value) {
    if (!x || !value) return NULL;
    if (axis == x->rank) return to->mask ? chosen(cx, to->mask, value, x) : value;
    const place *own = &to->places[axis];
    if (is_whole(own, x->shape[axis])) return assigned(cx, x, axis + 1, to, value);
    rv_array *part = assigned(cx, selected(cx, x, axis, own), axis + 1, to, value);
    return part ? put_back(cx, x, axis, own, part) : NULL;
}

typedef struct survey {
    bool has_node, needs_nodes;
} survey;

static void note(survey *found, const rv_array *operand) {
    found->has_node |= rv_is_node(operand);
    found->needs_nodes |= !rv_is_computable(operand);
}

/* False for subscripts that nodes cannot stand for. */
static bool survey_subscripts(survey *found, const rv_array *x, rv_subscripts subscripts) {
    int masks = 0;
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count; item++) {
        if (item->kind != RV_AT) continue;
        if (rv_is_predicate(item) || (masks += rv_is_mask(item)) > 1) return false;
        if (!rv_is_mask(item) && item->at->rank > (rv_is_computable(item->at) ? 1 : 0)) return false;
        note(found, item->at);
    }
    rv_axis_counts axes = rv_count_axes(subscripts);
    return axes.used <= x->rank && x->rank - axes.used + axes.made <= RV_MAX_RANK;
}

rv_array *rv_assign_node(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_assignment *assignment) {
    survey found = {0};
    if (!rv_is_numeric(x) || x->size == 0 || !rv_is_numeric(assignment->value)) return NULL;
    note(&found, x);
    note(&found, assignment->value);
    if (!survey_subscripts(&found, x, subscripts) || !found.has_node) return NULL;
    if (!found.needs_nodes && assignment->in_place && rv_is_dense(x) && !x->borrowed) return NULL;

    target to;
    assignment->value = rv_fitted(cx, assignment->value, assignment->dtype);
    x = rv_fitted(cx, x, assignment->dtype);
    if (rv_failed(cx) || !bind(cx, &to, x, subscripts)) return NULL;
    if (!found.needs_nodes && !is_worth_planning(x, &to)) return NULL;
    /* Under a mask, the value may still fit the number of its trues. */
    if (!rv_spreads(assignment->value, &to.shape, assignment->leading))
        return to.mask ? NULL : rv_fail_to_spread(cx, assignment->value, &to.shape);
    if (rv_product(to.shape.sizes, to.shape.rank) == 0) return x;
    return rv_converted(cx, assigned(cx, x, 0, &to, spread(cx, x, &to, assignment)), assignment->dtype, false);
}
