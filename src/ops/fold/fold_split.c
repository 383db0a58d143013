#include "ops/fold/fold_split.h"

#include "ops/map/chain.h"

static bool depends_on(const rv_array *graph, const rv_array *part) {
    if (graph == part) return true;
    for (int i = 0; rv_is_traced(graph) && i < graph->cell_count; i++)
        if (depends_on(graph->cells[i], part)) return true;
    return false;
}

/* Visits the largest parts that do without the accumulator. False if they differ, or if one may fault under a guard. */
static bool find_term(rv_split *split, rv_array *graph, bool guarded) {
    if (!rv_is_traced(graph)) return true;
    if (!depends_on(graph, split->accum)) {
        if (!split->term) split->term = graph;
        return split->term == graph && !(guarded && rv_node_of(graph)->can_fault);
    }
    for (int i = 0; i < graph->cell_count; i++)
        if (!find_term(split, graph->cells[i], guarded || (i > 0 && rv_node_of(graph)->kind != RV_NODE_OP)))
            return false;
    return true;
}

rv_split rv_split_step(rv_ctx *cx, rv_fn *f, rv_dtype accum, rv_dtype item) {
    rv_array *parameters[2], *graph = rv_trace(cx, f, (rv_dtype[]){accum, item}, 2, parameters);
    if (!graph) return (rv_split){0};
    rv_split split = {graph, parameters[0], parameters[1], NULL};
    if (!find_term(&split, graph, false) || !split.term) split.term = split.item;
    return split;
}

/* The graph with `value` in place of `part`, and in its shape. */
static rv_array *substituted(rv_ctx *cx, rv_array *graph, const rv_array *part, rv_array *value) {
    if (graph == part) return value;
    if (!value || !depends_on(graph, part)) return value ? graph : NULL;
    rv_array *operands[3];
    for (int i = 0; i < graph->cell_count; i++) operands[i] = substituted(cx, graph->cells[i], part, value);
    rv_node node = *rv_node_of(graph);
    node.untraceable = NULL;
    return rv_new_node(cx, node, graph->dtype, value->rank, value->shape, operands, (int)graph->cell_count);
}

rv_array *rv_terms_of(rv_ctx *cx, const rv_split *split, rv_array *x) {
    return substituted(cx, split->term, split->item, x);
}

/* Whether two operands are the accumulator and the term, in that order unless `swapped`. */
static bool takes_both(const rv_split *split, rv_array *const *operands, bool swapped) {
    return operands[swapped] == split->accum && operands[!swapped] == split->term;
}

rv_array *rv_step_on_terms(rv_ctx *cx, const rv_split *split, rv_array **terms) {
    bool by_choice;
    rv_dtype dtype = split->term->dtype, working = rv_node_of(split->graph)->working;
    if (rv_split_op(split, &by_choice) != RV_OP_COUNT && !by_choice && rv_is_float(working)) dtype = working;
    if (dtype != split->term->dtype) *terms = rv_defer_cast(cx, *terms, dtype);
    rv_node node = *rv_node_of(split->item);
    return substituted(cx, split->graph, split->term, rv_new_node(cx, node, dtype, 1, split->item->shape, NULL, 0));
}

rv_op rv_split_op(const rv_split *split, bool *by_choice) {
    const rv_array *graph = split->graph;
    const rv_node *node = rv_node_of(graph);
    *by_choice = graph->cell_count == 3 && node->op == RV_WHERE;
    if (graph->cell_count == 2 && node->working != RV_ANY) {
        bool matches = takes_both(split, graph->cells, false) ||
                       (rv_op_commutes(node->op) && takes_both(split, graph->cells, true));
        return matches ? node->op : RV_OP_COUNT;
    }
    const rv_array *test = *by_choice ? graph->cells[0] : NULL;
    if (!test || !rv_is_traced(test) || test->cell_count != 2 || rv_node_of(test)->working != node->working)
        return RV_OP_COUNT;
    rv_op order = rv_node_of(test)->op;
    bool takes_first = graph->cells[1] == test->cells[0];
    if (order < RV_LT || order > RV_GE) return RV_OP_COUNT;
    for (int swapped = 0; swapped < 2; swapped++)
        if (takes_both(split, test->cells, swapped) && takes_both(split, graph->cells + 1, swapped == takes_first))
            return (order == RV_GT || order == RV_GE) == takes_first ? RV_MAX : RV_MIN;
    return RV_OP_COUNT;
}
