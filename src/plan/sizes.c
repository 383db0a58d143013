/* The algebra of sizes and positions. The planner sees the value that each size has now, and may let that guide it.
 * Whatever it relies on goes through an assumption, which later arguments are checked against. */
#include "plan/planner.h"

static int64_t apply(rv_formula_kind kind, int64_t a, int64_t b) {
    return (int64_t)(kind == RV_SUM_OF_SIZES ? (uint64_t)a + (uint64_t)b : (uint64_t)a * (uint64_t)b);
}

static int64_t constant_of(rv_formula formula) { return (int64_t)((uint64_t)formula.a << 32 | (uint32_t)formula.b); }

bool rv_find_sizes(const rv_plan *plan, const int64_t *arguments, int64_t *sizes) {
    int64_t *next = sizes;
    for (int i = 0; i < RV_FIRST_ARGUMENT; i++) *next++ = i - RV_ZERO;
    for (int i = 0; i < plan->outline.argument_count; i++) *next++ = arguments[i];
    for (const rv_formula *f = plan->formulas; f < plan->formulas + plan->formula_count; f++)
        *next++ = f->kind == RV_CONSTANT_SIZE ? constant_of(*f) : apply(f->kind, sizes[f->a], sizes[f->b]);
    for (const rv_assumption *a = plan->assumptions; a < plan->assumptions + plan->assumption_count; a++)
        if ((a->is_greater ? sizes[a->a] > sizes[a->b] : sizes[a->a] == sizes[a->b]) != a->holds) return false;
    return true;
}

rv_size_id rv_factor_of(const rv_addend *addends, rv_position position, int source) {
    for (; position; position = addends[position].rest)
        if (addends[position].source == source) return addends[position].factor;
    return RV_ZERO;
}

static const rv_sized_formula *formula_of(const rv_planner *p, rv_size_id size) {
    return rv_table_at(&p->formulas, size - p->first_formula);
}

int64_t rv_value_of(const rv_planner *p, rv_size_id size) {
    if (size < RV_FIRST_ARGUMENT) return size - RV_ZERO;
    return size < p->first_formula ? p->outline->arguments[size - RV_FIRST_ARGUMENT] : formula_of(p, size)->value;
}

static bool is_constant(const rv_planner *p, rv_size_id size) {
    return size < RV_FIRST_ARGUMENT ||
           (size >= p->first_formula && formula_of(p, size)->formula.kind == RV_CONSTANT_SIZE);
}

rv_size_id rv_constant_size(rv_planner *p, int64_t value) {
    if (value >= -RV_ZERO && value <= RV_ZERO) return (int)value + RV_ZERO;
    rv_sized_formula constant = {{RV_CONSTANT_SIZE, (int)(value >> 32), (int)(uint32_t)value}, value};
    return p->first_formula + rv_table_find(&p->formulas, &constant);
}

static rv_size_id combined(rv_planner *p, rv_formula_kind kind, rv_size_id a, rv_size_id b) {
    int64_t value = apply(kind, rv_value_of(p, a), rv_value_of(p, b));
    if (is_constant(p, a) && is_constant(p, b)) return rv_constant_size(p, value);
    rv_sized_formula made = {{kind, (int)rv_lesser(a, b), (int)rv_greater(a, b)}, value};
    return p->first_formula + rv_table_find(&p->formulas, &made);
}

rv_size_id rv_add_sizes(rv_planner *p, rv_size_id a, rv_size_id b) {
    return a == RV_ZERO ? b : b == RV_ZERO ? a : combined(p, RV_SUM_OF_SIZES, a, b);
}

rv_size_id rv_multiply_sizes(rv_planner *p, rv_size_id a, rv_size_id b) {
    if (a == RV_ZERO || b == RV_ZERO) return RV_ZERO;
    return a == RV_ONE ? b : b == RV_ONE ? a : combined(p, RV_PRODUCT_OF_SIZES, a, b);
}

static bool assume(rv_planner *p, rv_size_id a, rv_size_id b, bool is_greater) {
    bool holds = is_greater ? rv_value_of(p, a) > rv_value_of(p, b) : rv_value_of(p, a) == rv_value_of(p, b);
    if (a != b && !(is_constant(p, a) && is_constant(p, b)))
        rv_table_find(&p->assumptions, &(rv_assumption){a, b, is_greater, holds});
    return holds;
}

bool rv_are_equal(rv_planner *p, rv_size_id a, rv_size_id b) { return assume(p, a, b, false); }
bool rv_exceeds(rv_planner *p, rv_size_id size, int64_t limit) {
    return assume(p, size, rv_constant_size(p, limit), true);
}

int64_t rv_pinned(rv_planner *p, rv_size_id size) {
    int64_t value = rv_value_of(p, size);
    rv_are_equal(p, size, rv_constant_size(p, value));
    return value;
}

static rv_position with_addend(rv_planner *p, int source, rv_size_id factor, rv_position rest) {
    return factor == RV_ZERO ? rest : rv_table_find(&p->addends, &(rv_addend){source, factor, rest});
}

rv_position rv_multiple_of(rv_planner *p, int source, rv_size_id factor) { return with_addend(p, source, factor, 0); }

rv_position rv_add_positions(rv_planner *p, rv_position a, rv_position b, rv_size_id factor) {
    if (!b || factor == RV_ZERO) return a;
    if (!a && factor == RV_ONE) return b;
    rv_addend left = *rv_addend_at(p, a), right = *rv_addend_at(p, b);
    if (a && left.source > right.source)
        return with_addend(p, left.source, left.factor, rv_add_positions(p, left.rest, b, factor));
    rv_size_id own = rv_multiply_sizes(p, right.factor, factor);
    if (a && left.source == right.source) own = rv_add_sizes(p, own, left.factor), a = left.rest;
    return with_addend(p, right.source, own, rv_add_positions(p, a, right.rest, factor));
}

bool rv_is_indirect(const rv_planner *p, rv_position position) {
    return position && rv_addend_at(p, position)->source >= RV_FIRST_VALUE_SOURCE;
}

uint64_t rv_indirect_loops_of(const rv_planner *p, rv_position position) {
    uint64_t loops = 0;
    for (; rv_is_indirect(p, position); position = rv_addend_at(p, position)->rest)
        loops |= rv_request_at(p, rv_addend_at(p, position)->source - RV_FIRST_VALUE_SOURCE)->loops;
    return loops;
}

uint64_t rv_loops_of(const rv_planner *p, rv_position position) {
    uint64_t loops = rv_indirect_loops_of(p, position);
    for (; position; position = rv_addend_at(p, position)->rest)
        if (!rv_is_indirect(p, position)) loops |= rv_bit(rv_addend_at(p, position)->source);
    return loops;
}

rv_position rv_flattened(rv_planner *p, const rv_position *at, const rv_size_id *shape, int first, int end) {
    rv_position position = 0;
    rv_size_id stride = RV_ONE;
    for (int axis = end - 1; axis >= first; axis--) {
        position = rv_add_positions(p, position, at[axis], stride);
        if (axis > first) stride = rv_multiply_sizes(p, stride, shape[axis]);
    }
    return position;
}
