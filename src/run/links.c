/* Turns the members of a chain into links, and runs those. The running value is the latest member's. An earlier one
 * that is wanted again is kept in a slot, and one that is wanted outside is an output: a step of its own, which only
 * says where that goes. */
#include "run/translator.h"

#include <string.h>

/* A rule and its unchecked form have one name. */
static const struct link_forms {
    const char *name;
    rv_link_op plain, swapped, checked, checked_swapped; /* RV_LINK_LOAD for none */
} forms[] = {
    {"add", RV_LINK_ADD, RV_LINK_ADD, RV_LINK_CHECKED_ADD, RV_LINK_CHECKED_ADD},
    {"sub", RV_LINK_SUB, RV_LINK_SUB_FROM, RV_LINK_CHECKED_SUB, RV_LINK_CHECKED_SUB_FROM},
    {"mul", RV_LINK_MUL, RV_LINK_MUL, RV_LINK_CHECKED_MUL, RV_LINK_CHECKED_MUL},
    {"neg", RV_LINK_NEG, .checked = RV_LINK_CHECKED_NEG},
    {"abs", RV_LINK_ABS, .checked = RV_LINK_CHECKED_ABS},
    {"div", RV_LINK_DIV, .swapped = RV_LINK_DIV_INTO},
    {"min", RV_LINK_MIN, .swapped = RV_LINK_MIN},
    {"max", RV_LINK_MAX, .swapped = RV_LINK_MAX},
    {"eq", RV_LINK_EQ, .swapped = RV_LINK_EQ},
    {"ne", RV_LINK_NE, .swapped = RV_LINK_NE},
    {"lt", RV_LINK_LT, .swapped = RV_LINK_GT},
    {"le", RV_LINK_LE, .swapped = RV_LINK_GE},
    {"gt", RV_LINK_GT, .swapped = RV_LINK_LT},
    {"ge", RV_LINK_GE, .swapped = RV_LINK_LE},
    {"and", RV_LINK_AND, .swapped = RV_LINK_AND},
    {"or", RV_LINK_OR, .swapped = RV_LINK_OR},
    {"xor", RV_LINK_XOR, .swapped = RV_LINK_XOR},
    {"bitAnd", RV_LINK_AND, .swapped = RV_LINK_AND},
    {"bitOr", RV_LINK_OR, .swapped = RV_LINK_OR},
    {"bitXor", RV_LINK_XOR, .swapped = RV_LINK_XOR},
    {"mulHigh", RV_LINK_MUL_HIGH, .swapped = RV_LINK_MUL_HIGH},
    {"where", .plain = RV_LINK_CHOOSE},
    {"sqrt", .plain = RV_LINK_SQRT},
    {"shiftLeft", .plain = RV_LINK_SHIFT_LEFT},
    {"shiftRight", .plain = RV_LINK_SHIFT_RIGHT},
};

bool rv_link_for(const rv_instruction *map, bool is_swapped, rv_link_op *op) {
    bool is_checked =
        rv_is_integer(map->dtype) && map->rule->typing == RV_ARITHMETIC_TYPING && map->rule->op != RV_OP_COUNT;
    for (const struct link_forms *form = forms; form < forms + RV_COUNT(forms); form++) {
        if (strcmp(form->name, map->rule->name) != 0) continue;
        *op = is_checked   ? (is_swapped ? form->checked_swapped : form->checked)
              : is_swapped ? form->swapped
                           : form->plain;
        return *op != RV_LINK_LOAD;
    }
    *op = RV_LINK_CALL;
    return map->rule->arity == 1 && rv_is_float(map->dtype);
}

static rv_link_op unchecked(rv_link_op op) {
    for (const struct link_forms *form = forms; form < forms + RV_COUNT(forms); form++)
        if (op == form->checked || op == form->checked_swapped)
            return op == form->checked ? form->plain : form->swapped;
    return op;
}

typedef struct linker {
    translator *t;
    int (*step_for)(translator *t, int member, int value);
    const rv_entry *members;
    rv_step *step;
    int running; /* the member whose value that is, or RV_NONE */
    int slot_count;
    /* For each member: the links that it comes after, and its slot. */
    int ends[RV_CHAIN_LINKS], slots[RV_CHAIN_LINKS];
} linker;

static int place_of(const linker *l, int value) {
    if (l->t->usages[value].chain != l->members->number) return RV_NONE;
    int place = 0;
    while (l->members[place].number != value) place++;
    return place;
}

static void insert(linker *l, int at, rv_link link) {
    rv_link *links = l->step->chain.links;
    memmove(links + at + 1, links + at, (size_t)(l->step->chain.length++ - at) * sizeof link);
    links[at] = link;
    for (int i = 0; i < RV_CHAIN_LINKS; i++) l->ends[i] += l->ends[i] > at;
}

static void append(linker *l, rv_link_op op, rv_link_source a, rv_link_source b, int faulting_part) {
    insert(l, l->step->chain.length, (rv_link){op, faulting_part, .sources = {a, b}});
}

static const rv_link_source NO_SOURCE = {.step = RV_NONE};

static rv_dtype as_link_dtype(const linker *l, rv_dtype dtype) {
    return dtype != RV_BOOL && rv_width(dtype) == rv_width(l->step->dtype) ? l->step->dtype : dtype;
}

static rv_link_source source_of(linker *l, int member, int input) {
    translator *t = l->t;
    int value = rv_chain_input(t, member, input), place = place_of(l, value);
    if (place != RV_NONE && l->slots[place] == RV_NONE) {
        l->slots[place] = l->slot_count++;
        insert(l, l->ends[place],
               (rv_link){RV_LINK_STORE, RV_NONE,
                         .sources = {{RV_NONE, l->step->dtype, .slot = (uint8_t)l->slots[place]}, NO_SOURCE}});
    }
    if (place != RV_NONE) return (rv_link_source){RV_NONE, l->step->dtype, .slot = (uint8_t)l->slots[place]};
    rv_link_source source = {l->step_for(t, member, value), .dtype = as_link_dtype(l, t->instructions[value].dtype)};
    const rv_step *step = &t->routine->steps[source.step];
    source.is_by_row = step->extent.lanes != l->step->extent.lanes && step->extent.lanes != t->none;
    if (step->extent.lanes == l->step->extent.lanes)
        source.apart = step->run == rv_load_step ? (uint8_t)(step->lane_step - RV_ZERO) : 1;
    source.is_far = source.apart && step->run == rv_load_step && rv_is_far(t, step->stage);
    return source;
}

static void load(linker *l, int member, int input) {
    if (input != l->running) append(l, RV_LINK_LOAD, source_of(l, member, input), NO_SOURCE, RV_NONE);
}

/* x + a * b is one link, which leaves x running. */
static bool link_product(linker *l, int number, int next) {
    const rv_instruction *product = &l->t->instructions[number], *sum = &l->t->instructions[next];
    rv_link_op op, then;
    if (product->kind != RV_MAP_IS || sum->kind != RV_MAP_IS || l->t->usages[number].uses != 1 ||
        l->t->usages[number].is_needed || is_scalar(l->t, product))
        return false;
    bool is_swapped = sum->in[0] == number;
    if (l->running == RV_NONE || sum->in[!is_swapped] != number || sum->in[is_swapped] != l->running) return false;
    if (!rv_link_for(product, false, &op) || op != RV_LINK_MUL || !rv_link_for(sum, is_swapped, &then) ||
        (then != RV_LINK_ADD && then != RV_LINK_SUB))
        return false;
    rv_link_source a = source_of(l, number, product->in[0]), b = source_of(l, number, product->in[1]);
    append(l, then == RV_LINK_ADD ? RV_LINK_ADD_PRODUCT : RV_LINK_SUB_PRODUCT, a, b, RV_NONE);
    return true;
}

static void link_map(linker *l, int number) {
    const translator *t = l->t;
    const rv_instruction *map = &t->instructions[number];
    rv_link_op op;
    /* A single value is quickest as the operand. */
    bool prefers_second =
        map->in[1] == l->running || extent_of(t, t->instructions[map->in[0]].loops).lanes != l->step->extent.lanes;
    bool is_swapped =
        map->rule->arity == 2 && map->in[0] != l->running && prefers_second && rv_link_for(map, true, &op);
    rv_link_for(map, is_swapped, &op);
    load(l, number, map->in[is_swapped]);
    if (op == RV_LINK_MUL && map->in[0] == map->in[1]) op = RV_LINK_SQUARE;
    rv_link_source a = rv_link_arity(op) > 0 ? source_of(l, number, map->in[!is_swapped]) : NO_SOURCE;
    rv_link_source b = rv_link_arity(op) > 1 ? source_of(l, number, map->in[2]) : NO_SOURCE;
    append(l, op, a, b, map->faulting_part);
    if (op == RV_LINK_CALL)
        l->step->chain.links[l->step->chain.length - 1].kernel = rv_kernel_of(map->rule, t->cx->isa, map->dtype);
}

static void add_output(linker *l, int number) {
    translator *t = l->t;
    rv_dtype dtype = t->instructions[number].dtype;
    add_step(t, rv_output_step, l->step->extent, dtype, RV_NONE);
    t->routine->step_of[number] = last_step(t);
    l->step->span++;
    append(l, RV_LINK_STORE, (rv_link_source){last_step(t), as_link_dtype(l, dtype), .apart = 1}, NO_SOURCE, RV_NONE);
}

void rv_add_chain(translator *t, const rv_entry *entries, int count,
                  int (*step_for)(translator *t, int member, int value)) {
    const rv_instruction *first = &t->instructions[entries->number];
    linker l = {t, step_for, entries, .running = RV_NONE};
    bool recurs = first->kind == RV_CARRY_IS;
    l.step = add_step(t, recurs ? rv_recurring_step : rv_chain_step, working_extent(t, first),
                      t->usages[entries->number].lanes, recurs ? step_for(t, entries->number, RV_NONE) : RV_NONE);
    l.step->lane_bytes = 0;
    l.step->is_packed = rv_is_flattened(t, entries->number);
    l.step->chain = (rv_chain){t->next_link, 0};
    for (int i = 0; i < count; i++) {
        int number = entries[i].number;
        const rv_instruction *own = &t->instructions[number];
        l.slots[i] = RV_NONE;
        if (i + 1 < count && link_product(&l, number, entries[i + 1].number))
            number = entries[++i].number;
        else if (own->kind == RV_MAP_IS)
            link_map(&l, number);
        else if (own->kind != RV_CARRY_IS)
            load(&l, number, own->in[own->kind == RV_NEXT_IS]);
        l.running = number;
        l.slots[i] = RV_NONE;
        l.ends[i] = l.step->chain.length;
        if (t->usages[number].is_needed && own->kind != RV_NEXT_IS) add_output(&l, number);
    }
    t->next_link += l.step->chain.length;
}

/* Only its chain runs it. */
void rv_output_step(rv_runner *runner, const rv_step *step) { (void)runner, (void)step; }

static inline rv_link_operand operand_of(const rv_runner *runner, const rv_link_source *source) {
    if (source->step == RV_NONE) return (rv_link_operand){.dtype = source->dtype, .step = 1, .slot = source->slot};
    rv_slot slot = runner->slots[source->step];
    return (rv_link_operand){slot.data,
                             source->is_by_row ? rv_width(source->dtype)
                             : source->apart   ? slot.row_step
                                               : 0,
                             source->dtype,
                             .step = source->apart,
                             .far = source->is_far || (runner->is_far && runner->routine->steps[source->step].is_final),
                             .streams = runner->streams && runner->routine->steps[source->step].is_final,
                             .moves = &runner->slots[source->step].data};
}

static inline void place_outputs(const rv_runner *runner, const rv_step *step) {
    for (const rv_step *output = step + 1; output < step + step->span; output++) rv_destination(runner, output);
}

static void bind(const rv_runner *runner, const rv_step *step, rv_chain_link *links) {
    for (int i = 0; i < step->chain.length; i++) {
        const rv_link *link = &step->chain.links[i];
        links[i].op = link->op;
        links[i].kernel = link->kernel;
        links[i].a = operand_of(runner, &link->sources[0]);
        links[i].b = operand_of(runner, &link->sources[1]);
    }
}

/* Runs it again with each check alone. */
__attribute__((noinline)) static void note_faults(const rv_runner *runner, const rv_step *step, int64_t rows,
                                                  int64_t lanes) {
    rv_chain_link links[RV_CHAIN_LINKS];
    bind(runner, step, links);
    const rv_link *own = step->chain.links;
    for (int checked = 0; checked < step->chain.length; checked++) {
        if (own[checked].faulting_part == RV_NONE) continue;
        for (int i = 0; i < step->chain.length; i++)
            links[i].op = i == checked || own[i].faulting_part == RV_NONE ? own[i].op : unchecked(own[i].op);
        if (runner->chains->run(step->dtype, links, step->chain.length, rows, lanes))
            rv_note_fault(runner, own[checked].faulting_part);
    }
}

__attribute__((noinline)) static bool run_anew(const rv_runner *runner, const rv_step *step, rv_prepared_chain *memo,
                                               int64_t rows, int64_t lanes) {
    rv_chain_link links[RV_CHAIN_LINKS];
    bind(runner, step, links);
    if (!runner->chains->prepare(memo + 1, runner->chain_work, step->dtype, links, step->chain.length, rows, lanes))
        return runner->chains->run(step->dtype, links, step->chain.length, rows, lanes);
    *memo = (rv_prepared_chain){rv_row_count(runner, step), rv_lane_count(runner, step)};
    return runner->chains->run_prepared(memo + 1);
}

void rv_chain_step(rv_runner *runner, const rv_step *step) {
    place_outputs(runner, step);
    int64_t lanes = rv_lane_count(runner, step), rows = rv_row_count(runner, step);
    bool is_partial = lanes != runner->loops[step->extent.lanes].tile || rows != runner->loops[step->extent.rows].tile;
    rv_prepared_chain *memo = rv_prepared_form(runner->registers, step, is_partial);
    bool is_ready = memo->rows == rows && memo->lanes == lanes;
    if (step->is_packed) lanes *= rows, rows = 1;
    if (is_ready ? runner->chains->run_prepared(memo + 1) : run_anew(runner, step, memo, rows, lanes))
        note_faults(runner, step, rows, lanes);
}

/* Whoever made the recurrence will find out which step had a fault. */
void rv_recurring_step(rv_runner *runner, const rv_step *step) {
    rv_chain_link links[RV_CHAIN_LINKS];
    place_outputs(runner, step);
    bind(runner, step, links);
    if (!rv_recur(step->dtype, runner->slots[step->in[0]].data, links, step->chain.length, rv_lane_count(runner, step)))
        return;
    for (int i = 0; i < step->chain.length; i++) rv_note_fault(runner, step->chain.links[i].faulting_part);
}
