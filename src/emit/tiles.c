/* On x86, compilers spend more on shuffling bytes than on the arithmetic. So two kinds of load are made apart, for a
 * whole tile: bytes that are only wanted wider, and a pixel's value that is wanted for each of its channels. Arm has
 * instructions for both, which compilers find. */
#include "emit/writer.h"

#define EACH_INSTRUCTION(own)                                                                                          \
    const rv_instruction *own = n->instructions;                                                                       \
    own < n->instructions + n->nest->instruction_count;                                                                \
    own++

/* Whether nothing is paid for each tile, so that one can be short enough to stay in registers. */
static bool is_plain(const rv_nest_writer *n, int loop) {
    if (n->loops[loop].folds || n->loop_notes[loop].extent < n->w->x86_bytes) return false;
    for (EACH_INSTRUCTION(own)) {
        uint64_t loops = own->loops | rv_bit(own->loop);
        if (loops & rv_bit(loop) && (rv_innermost(loops) != loop || own->faulting_part != RV_NONE ||
                                     rv_takes_vectors(n, own) || rv_gathers_along(n, own, loop)))
            return false;
    }
    return true;
}

/* The bytes of the narrowest type that a load is cast to, if it has no other use and that is 2 or 4; or else 0. */
static int wanted_width(const rv_nest_writer *n, const rv_instruction *load, int loop) {
    int64_t step = rv_step_along(n, load->position, loop), width = 0, value = load - n->instructions;
    if (load->kind != RV_LOAD_IS || load->dtype != RV_U8 || (step != 1 && step != 3 && step != 4)) return 0;
    for (EACH_INSTRUCTION(own)) {
        if (own->in[0] != value && own->in[1] != value && own->in[2] != value) continue;
        if (own->kind != RV_CAST_IS) return 0;
        width = width ? rv_lesser(width, rv_width(own->dtype)) : rv_width(own->dtype);
    }
    return width == 2 || width == 4 ? (int)width : 0;
}

void rv_choose_widening(rv_nest_writer *n) {
    for (int loop = 0; n->w->x86_bytes && loop < n->nest->loop_count; loop++) {
        rv_loop_note *note = &n->loop_notes[loop];
        if (note->manner != RV_LANE_LOOP || !is_plain(n, loop)) continue;
        for (EACH_INSTRUCTION(own)) note->widens |= wanted_width(n, own, loop) > 0;
    }
}

static void write_widened(rv_nest_writer *n, int value, int loop, int width) {
    const rv_instruction *load = &n->instructions[value];
    int tile = n->loop_notes[loop].tile;
    rv_line(n->page, "%s wide%d[%d];", width == 2 ? "i16" : "i32", value, tile);
    rv_line(n->page, "widen_bytes(wide%d, %d, &%s, %lld, %d);", value, width, rv_first_load_text(n, load),
            LONG(rv_step_along(n, load->position, loop)), tile);
    n->values[value].stand_in = rv_printed(n->cx, "wide%d[k]", value);
}

/* The unrolled loop over the channels of whole pixels, if the planner has this load repeated along it; or RV_NONE. */
static int channels_of(const rv_nest_writer *n, const rv_instruction *load, int loop) {
    int inner = rv_innermost(load->loops);
    if (load->kind != RV_LOAD_IS || load->dtype != RV_U8 || inner <= loop || n->loops[inner].parent != loop ||
        n->loop_notes[inner].manner != RV_UNROLLED_LOOP || rv_step_along(n, load->position, loop) != 1 ||
        rv_step_along(n, load->position, inner) || !rv_is_direct(n, load->position) || load->in[0] != RV_NONE)
        return RV_NONE;
    for (EACH_INSTRUCTION(own))
        if (own->kind == RV_STORE_IS && rv_step_along(n, own->position, inner) == 1 &&
            rv_step_along(n, own->position, loop) == n->loop_notes[inner].extent)
            return inner;
    return RV_NONE;
}

static void write_repeated(rv_nest_writer *n, int value, int loop, int channels) {
    int tile = n->loop_notes[loop].tile, count = (int)n->loop_notes[channels].extent;
    rv_page targets = {.cx = n->cx};
    for (int i = 0; i < count; i++) rv_print(&targets, "each%d[k * %d + %d] = ", value, count, i);
    rv_line(n->page, "u8 each%d[%d];", value, tile * count);
    rv_line(n->page, "SIDE_BY_SIDE");
    rv_line(n->page, "for (ptrdiff_t k = 0; k < %d; k++) %s%s;", tile, rv_page_text(&targets),
            rv_load_text(n, &n->instructions[value]));
    n->values[value].stand_in = rv_printed(n->cx, "each%d[k * %d + i%d]", value, count, channels);
}

void rv_write_tile_loads(rv_nest_writer *n, int loop) {
    for (int value = 0; n->w->x86_bytes && value < n->nest->instruction_count; value++) {
        const rv_instruction *own = &n->instructions[value];
        int width = n->loop_notes[loop].widens ? wanted_width(n, own, loop) : 0, channels = channels_of(n, own, loop);
        if (width) write_widened(n, value, loop, width);
        if (channels != RV_NONE) write_repeated(n, value, loop, channels);
    }
}
