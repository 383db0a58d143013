/* Values, positions and memory as C expressions. Instruction 7 has its value in v7, and gathers its faults in fault7.
 */
#include "emit/writer.h"

#include <string.h>

bool rv_is_written_in_place(const rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    int lanes = rv_lanes_among(n, own->loops);
    return n->values[value].is_number || n->values[value].stand_in ||
           (own->kind == RV_LOAD_IS && lanes != RV_NONE && rv_step_along(n, own->position, lanes) == 1 &&
            !rv_gathers_along(n, own, lanes));
}

const char *rv_loop_text(rv_nest_writer *n, int loop) {
    rv_loop_note *note = &n->loop_notes[loop];
    note->is_read = true;
    if (note->manner != RV_LANE_LOOP) return rv_printed(n->cx, "i%d", loop);
    if (note->tile == note->extent && !n->loops[loop].limit) return n->at_first_lane ? "0" : "k";
    return rv_printed(n->cx, n->at_first_lane ? "i%d" : "(i%d + k)", loop);
}

static void write_loop(rv_nest_writer *n, rv_page *page, int loop, bool is_bare) {
    const char *text = rv_loop_text(n, loop);
    int bracket = is_bare && *text == '(';
    rv_add_bytes(page, text + bracket, (int64_t)strlen(text) - 2 * bracket);
}

typedef enum addends { OUTER_ADDENDS, LANE_ADDENDS, CONSTANT_ADDEND } addends;

static addends kind_of(const rv_nest_writer *n, int source) {
    if (source == RV_CONSTANT_SOURCE) return CONSTANT_ADDEND;
    if (source >= RV_FIRST_VALUE_SOURCE) return OUTER_ADDENDS;
    rv_manner manner = n->loop_notes[source].manner;
    return manner == RV_LANE_LOOP || manner == RV_UNROLLED_LOOP ? LANE_ADDENDS : OUTER_ADDENDS;
}

static void write_addends(rv_nest_writer *n, rv_page *page, rv_position at, addends kind) {
    if (!at) return;
    const rv_addend *addend = &n->plan->addends[at];
    write_addends(n, page, addend->rest, kind);
    int64_t factor = n->sizes[addend->factor], size = factor < 0 ? -factor : factor;
    if (!factor || kind_of(n, addend->source) != kind ||
        rv_bit(addend->source < RV_MOST_LOOPS ? addend->source : RV_NONE) & n->left_out)
        return;
    rv_print(page, "%s", factor < 0 ? (page->bytes ? " - " : "-") : page->bytes ? " + " : "");
    uint64_t left_out = n->left_out;
    n->left_out = 0;
    if (addend->source >= RV_FIRST_VALUE_SOURCE)
        rv_print(page, "(ptrdiff_t)%s", rv_value_text(n, addend->source - RV_FIRST_VALUE_SOURCE));
    else if (kind != CONSTANT_ADDEND)
        write_loop(n, page, addend->source, factor == 1);
    n->left_out = left_out;
    if (kind == CONSTANT_ADDEND || size != 1)
        rv_print(page, "%s%lld", kind == CONSTANT_ADDEND ? "" : " * ", LONG(size));
}

const char *rv_position_text(rv_nest_writer *n, rv_position position) {
    rv_page page = {.cx = n->cx};
    for (addends kind = OUTER_ADDENDS; kind <= CONSTANT_ADDEND; kind++) write_addends(n, &page, position, kind);
    return page.bytes ? page.data : "0";
}

/* gcc sees that channels are neighbours only if they are counted from one pointer. */
static bool is_channel(const rv_nest_writer *n, const rv_instruction *access) {
    int lanes = rv_lanes_among(n, access->loops);
    for (rv_position at = access->position; at; at = n->plan->addends[at].rest)
        if (n->sizes[n->plan->addends[at].factor] < 0) return false;
    return lanes != RV_NONE && rv_step_along(n, access->position, lanes) > 1 && !rv_gathers_along(n, access, lanes);
}

/* `shift` is more text for the position. */
static const char *element_text(rv_nest_writer *n, const char *array, const rv_instruction *access, const char *shift) {
    if (n->at_first_lane || !is_channel(n, access))
        return rv_printed(n->cx, "%s[%s%s]", array, rv_position_text(n, access->position), shift);
    rv_page pixel = {.cx = n->cx}, channel = {.cx = n->cx};
    write_addends(n, &pixel, access->position, OUTER_ADDENDS);
    n->at_first_lane = true;
    int lanes = rv_lanes_among(n, access->loops);
    int64_t step = rv_step_along(n, access->position, lanes);
    const char *first = rv_loop_text(n, lanes);
    n->at_first_lane = false;
    if (*first != '0') rv_print(&pixel, "%s%s * %lld", pixel.bytes ? " + " : "", first, LONG(step));
    rv_print(&channel, "k * %lld", LONG(step));
    for (int loop = 0; loop < n->nest->loop_count; loop++)
        if (n->loop_notes[loop].manner == RV_UNROLLED_LOOP && rv_step_along(n, access->position, loop))
            rv_print(&channel, " + i%d * %lld", loop, LONG(rv_step_along(n, access->position, loop)));
    write_addends(n, &channel, access->position, CONSTANT_ADDEND);
    if (!pixel.bytes) return rv_printed(n->cx, "%s[%s%s]", array, rv_page_text(&channel), shift);
    if (shift[0] && shift[1] == '+') rv_print(&channel, "%s", shift), shift = "";
    return rv_printed(n->cx, "(%s + (%s%s))[%s]", array, pixel.data, shift, rv_page_text(&channel));
}

/* Positions in a band count from the first row of its axis, but here a band is one row. Where a loop steps through the
 * band, it is enough to leave that out. */
static bool counts_rows(const rv_nest_writer *n, const rv_instruction *fetch) {
    return n->plan->stages[fetch->stage].is_banded && fetch->loop == RV_NONE;
}

const char *rv_load_text(rv_nest_writer *n, const rv_instruction *load) {
    const rv_stage_note *stage = &n->w->stages[load->stage];
    if (load->in[0] != RV_NONE) {
        const rv_instruction *fetch = &n->instructions[load->in[0]];
        n->left_out = rv_bit(fetch->loop);
        const char *text = element_text(n, rv_printed(n->cx, "row%d", load->in[0]), load,
                                        counts_rows(n, fetch) ? rv_printed(n->cx, " - start%d", load->in[0]) : "");
        n->left_out = 0;
        return text;
    }
    int read = stage->channel_of ? stage->channel_of - 1 : load->stage;
    n->reads[read] = !stage->is_table;
    return element_text(n, n->w->stages[read].name, load,
                        stage->first ? rv_printed(n->cx, " + %lld", LONG(stage->first)) : "");
}

const char *rv_first_load_text(rv_nest_writer *n, const rv_instruction *load) {
    n->at_first_lane = true;
    const char *text = rv_load_text(n, load);
    n->at_first_lane = false;
    return text;
}

const char *rv_value_text(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    rv_value_note *note = &n->values[value];
    if (note->stand_in) return note->stand_in;
    if (note->is_number) return rv_as_number(n->cx, &note->number, own->dtype);
    if (rv_is_written_in_place(n, value)) return rv_load_text(n, own);
    note->is_used = true;
    note->is_kept |= note->segment && note->segment != n->segment;
    return rv_printed(n->cx, note->is_kept ? "v%d[k]" : "v%d", value);
}

void rv_note_place(rv_nest_writer *n, int value) {
    n->values[value].segment = n->segment;
    n->values[value].block = n->block;
}

void rv_define(rv_nest_writer *n, int value, const char *expression) {
    rv_note_place(n, value);
    if (n->values[value].is_kept)
        rv_line(n->page, "v%d[k] = %s;", value, expression);
    else if (n->values[value].is_used)
        rv_line(n->page, "const %s v%d = %s;", rv_c_type(n->instructions[value].dtype), value, expression);
    else
        rv_line(n->page, "(void)(%s);", expression);
}

const char *rv_fault_text(rv_nest_writer *n, int value, const char *type) {
    n->values[value].fault_type = type;
    return rv_printed(n->cx, "fault%d", value);
}

void rv_write_fetch(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    const rv_stage *stage = &n->plan->stages[own->stage];
    const char *key = rv_position_text(n, own->position);
    int held = 0;
    for (const rv_instruction *earlier = n->plan->instructions; earlier < own; earlier++)
        held += earlier->kind == RV_FETCH_IS;
    rv_line(n->page, "const %s *const row%d = %sfetch_%d(s, s->held + %d, %s);", rv_c_type(own->dtype), value,
            n->w->prefix, own->stage, held, key);
    if (counts_rows(n, own))
        rv_line(n->page, "const ptrdiff_t start%d = (ptrdiff_t)(%s) %% %lld * %lld;", value, key,
                LONG(n->sizes[rv_part_shape(&n->plan->outline, stage->part)[stage->key_rank - 1]]),
                LONG(n->sizes[stage->size]));
}

void rv_write_store(rv_nest_writer *n, const rv_instruction *store) {
    const rv_stage *stage = &n->plan->stages[store->stage];
    int band = stage->is_banded ? stage->key_rank - 1 : RV_NONE;
    int64_t origin = band == RV_NONE ? 0 : n->sizes[n->loops[band].origin] * n->sizes[stage->size];
    const char *x = rv_value_text(n, store->in[0]);
    n->left_out = rv_bit(band);
    rv_line(n->page, "%s = %s;",
            element_text(n, "out", store, origin ? rv_printed(n->cx, " - %lld", LONG(origin)) : ""), x);
    n->left_out = 0;
}

/* Of several reads of one array, the last in memory leads the others. */
static bool leads(const rv_nest_writer *n, const rv_instruction *access, int loop) {
    int64_t offset = rv_step_along(n, access->position, RV_CONSTANT_SOURCE);
    for (const rv_instruction *other = n->instructions; other < n->instructions + n->nest->instruction_count; other++) {
        if (!rv_streams_along(n, other, loop) || other->stage != access->stage) continue;
        int64_t gap = rv_step_along(n, other->position, RV_CONSTANT_SOURCE) - offset;
        if (gap > 0 || (gap == 0 && other > access)) return false;
    }
    return true;
}

void rv_write_look_ahead(rv_nest_writer *n, int loop) {
    for (const rv_instruction *own = n->instructions; own < n->instructions + n->nest->instruction_count; own++) {
        if (!rv_streams_along(n, own, loop) || !leads(n, own, loop) || !rv_is_in_state(n->w, own->stage)) continue;
        n->at_first_lane = true;
        rv_line(n->page, "look_ahead(&%s[%s], %lld);", own->kind == RV_STORE_IS ? "out" : n->w->stages[own->stage].name,
                rv_position_text(n, own->position),
                LONG(n->loop_notes[loop].tile * rv_step_along(n, own->position, loop) * rv_width(own->dtype)));
        n->at_first_lane = false;
    }
}
