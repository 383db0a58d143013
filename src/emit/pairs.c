/* A gather at half of each lane's position takes each element twice, as colour planes are brought to full size. Written
 * as that, it needs no gather. */
#include "emit/writer.h"

static const rv_instruction *before_casts(const rv_instruction *instructions, int value) {
    while (instructions[value].kind == RV_CAST_IS && instructions[value].is_exact) value = instructions[value].in[0];
    return &instructions[value];
}

/* The position that a value is half of, or 0. */
static rv_position halved_here(const rv_writer *w, const rv_instruction *instructions, int value) {
    const rv_instruction *shift = before_casts(instructions, value);
    if (shift->rule != &rv_unchecked_shift_right_rule) return 0;
    const rv_instruction *x = before_casts(instructions, shift->in[0]), *by = before_casts(instructions, shift->in[1]);
    if (x->kind != RV_POSITION_IS || by->kind != RV_LOAD_IS || !w->stages[by->stage].is_number) return 0;
    uint64_t bits = rv_bits_given(w->bound, by->stage);
    return rv_load_number(&bits, by->dtype).i == 1 ? x->position : 0;
}

/* The same, if an earlier pass may have stored the halves. */
static rv_position halved(const rv_nest_writer *n, int value) {
    const rv_plan *plan = n->w->bound->plan;
    const rv_instruction *load = before_casts(n->instructions, value);
    if (load->kind != RV_LOAD_IS) return halved_here(n->w, n->instructions, value);
    const rv_stage *stage = &plan->stages[load->stage];
    if (stage->keeping != RV_WHOLE || stage->nest_count != 1) return 0;
    const rv_nest *nest = &plan->nests[stage->first_nest];
    const rv_instruction *first = plan->instructions + nest->first_instruction,
                         *store = first + nest->instruction_count - 1;
    int stores = 0;
    for (const rv_instruction *own = first; own <= store; own++) stores += own->kind == RV_STORE_IS;
    bool halves = stores == 1 && store->kind == RV_STORE_IS && store->position &&
                  halved_here(n->w, first, store->in[0]) == store->position;
    return halves ? load->position : 0;
}

/* The position that is halved and the value that halves it, if that is all that a load varies by along its lanes. */
static rv_position position_in_pairs(const rv_nest_writer *n, const rv_instruction *load, int *half) {
    int lanes = rv_lanes_among(n, load->loops), varying = 0;
    if (load->kind != RV_LOAD_IS || lanes == RV_NONE || n->loop_notes[lanes].extent < 16 ||
        rv_step_along(n, load->position, lanes))
        return 0;
    for (rv_position at = load->position; at; at = n->plan->addends[at].rest) {
        int value = n->plan->addends[at].source - RV_FIRST_VALUE_SOURCE;
        if (value >= 0 && n->instructions[value].loops & rv_bit(lanes)) *half = value, varying++;
    }
    rv_position whole = varying == 1 ? halved(n, *half) : 0;
    return whole && rv_is_direct(n, whole) && rv_step_along(n, whole, lanes) == 1 ? whole : 0;
}

bool rv_reads_pairs(const rv_nest_writer *n, const rv_instruction *load) {
    return position_in_pairs(n, load, &(int){0});
}

void rv_write_pairs(rv_nest_writer *n, int value) {
    const rv_instruction *load = &n->instructions[value];
    const char *type = rv_c_type(load->dtype);
    int half = RV_NONE, tile = n->loop_notes[rv_lanes_among(n, load->loops)].tile;
    rv_position whole = position_in_pairs(n, load, &half);
    n->at_first_lane = true;
    const char *first = rv_position_text(n, whole);
    n->at_first_lane = false;
    rv_line(n->page, "%s pairs%d[%d];", type, value, tile + 1);
    n->values[half].stand_in = rv_printed(n->cx, "((%s) / 2 + k)", first);
    rv_line(n->page, "SIDE_BY_SIDE");
    rv_line(n->page, "for (ptrdiff_t k = 0; k < %d; k++) pairs%d[2 * k] = pairs%d[2 * k + 1] = %s;", tile / 2, value,
            value, rv_load_text(n, load));
    n->values[half].stand_in = rv_printed(n->cx, "((%s + %d) / 2)", first, tile - 1);
    rv_line(n->page, "pairs%d[%d] = %s;", value, tile, rv_load_text(n, load));
    n->values[half].stand_in = NULL;
    rv_line(n->page, "const %s *const v%d = pairs%d + (%s) %% 2;", type, value, value, first);
    if (!n->values[value].is_used) rv_line(n->page, "(void)v%d;", value);
    n->values[value].is_kept = true;
}
