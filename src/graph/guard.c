#include "graph/guard.h"

#include "graph/faults.h"
#include "graph/map.h"
#include "graph/view.h"

/* Ones never fault, but for the negation of an unsigned one. */
static rv_array *harmless_unless(rv_ctx *cx, rv_array *chosen, rv_array *operand, const rv_node *user) {
    if (!operand) return NULL;
    rv_array *harmless = rv_whole_constant(cx, user->rule != &rv_neg_rule, operand->dtype);
    return rv_map_node(cx, &rv_where_rule, operand->dtype, (rv_array *[]){chosen, operand, harmless});
}

/* The same work on other operands. It keeps its bounds: they hold wherever it counts, and no kernel traps on what it
 * has elsewhere. */
static rv_array *copy_of(rv_ctx *cx, rv_array *x, rv_array *const *operands) {
    rv_node *node = rv_node_of(x), like = *node;
    rv_dims shape = {0};
    node->replacement = NULL;
    for (int i = 0; i < x->cell_count; i++)
        if (!operands[i] || !rv_broadcast_shape(cx, &shape, operands[i])) return NULL;
    if (rv_product(shape.sizes, shape.rank) == 0)
        return node->replacement = rv_new(cx, x->dtype, shape.rank, shape.sizes);
    like.is_flat = false;
    rv_array *copy = rv_new_node(cx, &like, x->dtype, shape.rank, shape.sizes, operands, (int)x->cell_count, 0);
    if (!copy) return NULL;
    rv_take_place_of(rv_node_of(copy), node);
    copy->weak = x->weak;
    return node->replacement = copy;
}

static rv_array *guarded(rv_ctx *cx, rv_array *x, rv_array *chosen) {
    if (!rv_is_open(x)) return x;
    const rv_node *node = rv_node_of(x);
    if (!rv_first_visit(cx, x)) return node->replacement;
    rv_array *operands[3];
    for (int i = 0; i < x->cell_count; i++) {
        operands[i] = guarded(cx, x->cells[i], chosen);
        if (node->can_fault) operands[i] = harmless_unless(cx, chosen, operands[i], node);
    }
    return copy_of(cx, x, operands);
}

static rv_array *item_of(rv_ctx *cx, rv_array *x, const rv_array *whole, int64_t index) {
    if (!rv_is_open(x)) return rv_picked(cx, rv_stretched(cx, x, whole->rank, whole->shape), 0, index);
    if (!rv_first_visit(cx, x)) return rv_node_of(x)->replacement;
    rv_array *operands[3];
    for (int i = 0; i < x->cell_count; i++) operands[i] = item_of(cx, x->cells[i], whole, index);
    return copy_of(cx, x, operands);
}

rv_array *rv_open_item(rv_ctx *cx, rv_array *x, int64_t index) {
    rv_begin_walk(cx);
    return item_of(cx, x, x, index);
}

rv_array *rv_guarded(rv_ctx *cx, rv_array *x, rv_array *chosen) {
    if (!x || !chosen) return NULL;
    rv_begin_walk(cx);
    return guarded(cx, x, chosen);
}

static bool reaches(const rv_ctx *cx, const rv_array *x, const rv_array *part) {
    if (x == part) return true;
    if (!rv_is_open(x) || !rv_first_visit(cx, x)) return false;
    for (int64_t i = 0; i < x->cell_count; i++)
        if (reaches(cx, x->cells[i], part)) return true;
    return false;
}

bool rv_has_faults_of(rv_ctx *cx, const rv_array *x, const rv_array *part) {
    rv_begin_walk(cx);
    return reaches(cx, x, part);
}
