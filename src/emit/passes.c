/* What the nests of a plan share: the state that holds its arrays, the work memory, and the rows that are kept there.
 *
 * The work memory starts with the lists of kept rows, which must be zeroed. Then come the rows, whose room each pass
 * uses again, and last any stages that a file that stands alone stores whole. */
#include "emit/writer.h"

#include <string.h>

enum { KEPT_ROW_BYTES = 48 /* see support/loops.h */ };

static int64_t bytes_of(const rv_writer *w, const rv_stage *stage) {
    return rv_round_up(w->bound->sizes[stage->size] * rv_width(stage->dtype), RV_ALIGNMENT);
}

/* Rows that are a multiple of a page apart would share a few cache lines. */
static int64_t row_bytes(const rv_writer *w, const rv_stage *stage) {
    return bytes_of(w, stage) + (bytes_of(w, stage) % 1024 ? 0 : RV_ALIGNMENT);
}

static int fetch_count(const rv_plan *plan) {
    int count = 0;
    for (int i = 0; i < plan->instruction_count; i++) count += plan->instructions[i].kind == RV_FETCH_IS;
    return count;
}

static int64_t list_offset(const rv_plan *plan, int stage) {
    int64_t offset = fetch_count(plan) * (int64_t)sizeof(int64_t);
    for (int i = 0; i < stage; i++)
        offset += plan->stages[i].keeping == RV_BY_ROWS ? plan->stages[i].slots * KEPT_ROW_BYTES : 0;
    return offset;
}

/* The first room, from `offset` on, that no stage needs any more when the pass at `place` runs. */
static int64_t free_room(const rv_writer *w, int place, int64_t offset) {
    const rv_plan *plan = w->bound->plan;
    int64_t bytes = bytes_of(w, &plan->stages[plan->passes[place]]);
    for (int earlier = 0; earlier < place; earlier++) {
        const rv_stage *other = &plan->stages[plan->passes[earlier]];
        const rv_stage_note *note = &w->stages[plan->passes[earlier]];
        if (!note->is_in_work || other->last_use < place) continue;
        if (note->offset < offset + bytes && offset < note->offset + bytes_of(w, other))
            offset = note->offset + bytes_of(w, other), earlier = -1;
    }
    return offset;
}

void rv_lay_out(rv_writer *w) {
    const rv_plan *plan = w->bound->plan;
    w->work_bytes = w->zeroed_bytes = rv_round_up(list_offset(plan, plan->stage_count), RV_ALIGNMENT);
    for (int place = 0; place < plan->pass_count; place++) {
        int64_t offset = w->zeroed_bytes;
        for (int i = 0; i < plan->stage_count; i++) {
            const rv_stage *stage = &plan->stages[i];
            if (stage->keeping != RV_BY_ROWS || stage->pass != plan->passes[place]) continue;
            w->stages[i] = (rv_stage_note){rv_printed(w->cx, "rows_%d", i), .is_in_work = true, .offset = offset};
            offset += stage->slots * row_bytes(w, stage);
        }
        w->work_bytes = rv_greater(w->work_bytes, offset);
    }
    const int64_t rows_end = w->work_bytes;
    for (int place = 0; place < plan->pass_count && !w->is_hosted; place++) {
        const rv_stage *stage = &plan->stages[plan->passes[place]];
        rv_stage_note *note = &w->stages[plan->passes[place]];
        if (stage->keeping != RV_WHOLE || note->name) continue;
        note->offset = free_room(w, place, rows_end);
        note->is_in_work = true;
        w->work_bytes = rv_greater(w->work_bytes, note->offset + bytes_of(w, stage));
    }
    for (int i = 0; i < plan->stage_count; i++)
        if (!w->stages[i].name)
            w->stages[i].name = rv_printed(w->cx, "%s_%d", plan->stages[i].keeping == RV_GIVEN ? "given" : "stored", i);
}

void rv_write_state_type(rv_writer *w) {
    const rv_plan *plan = w->bound->plan;
    rv_line(w->code, "typedef struct %sstate {", w->prefix);
    for (int i = 0; i < plan->stage_count; i++) {
        const rv_stage *stage = &plan->stages[i];
        if (!rv_is_in_state(w, i)) continue;
        rv_line(w->code, "%s%s *%s;", stage->keeping == RV_GIVEN ? "const " : "", rv_c_type(stage->dtype),
                w->stages[i].name);
        if (stage->keeping == RV_BY_ROWS) rv_line(w->code, "kept_row *kept_%d;", i);
    }
    if (w->zeroed_bytes) rv_line(w->code, "int64_t *held; /* the row that each fetch is reading */");
    rv_line(w->code, "bool *faults;");
    rv_line(w->code, "} %sstate;\n", w->prefix);
}

void rv_write_work_pointers(rv_writer *w) {
    const rv_plan *plan = w->bound->plan;
    if (w->zeroed_bytes) rv_line(w->code, "s.held = (int64_t *)(void *)work;");
    for (int i = 0; i < plan->stage_count; i++) {
        if (plan->stages[i].keeping == RV_BY_ROWS)
            rv_line(w->code, "s.kept_%d = (kept_row *)(void *)(work + %lld);", i, LONG(list_offset(plan, i)));
        if (w->stages[i].is_in_work)
            rv_line(w->code, "s.%s = (%s *)(void *)(work + %lld);", w->stages[i].name, rv_c_type(plan->stages[i].dtype),
                    LONG(w->stages[i].offset));
    }
    rv_line(w->code, "s.faults = faults;");
}

/* Calls a nest if the row is in its piece. */
static void write_filling(rv_writer *w, const rv_stage *stage, int nest) {
    const rv_plan *plan = w->bound->plan;
    const int64_t *sizes = w->bound->sizes;
    rv_page condition = {.cx = w->cx}, keys = {.cx = w->cx};
    for (int axis = 0; axis < stage->key_rank; axis++) {
        const rv_loop *loop = &plan->loops[plan->nests[nest].first_loop + axis];
        int64_t origin = sizes[loop->origin], end = origin + sizes[loop->extent];
        if (origin) rv_print(&condition, " && at%d >= %lld", axis, LONG(origin));
        if (end < sizes[rv_part_shape(&plan->outline, stage->part)[axis]])
            rv_print(&condition, " && at%d < %lld", axis, LONG(end));
        rv_print(&keys, ", at%d%s", axis, origin ? rv_printed(w->cx, " - %lld", LONG(origin)) : "");
    }
    rv_line(w->code, "if (is_new%s) %s(s, row%s);", rv_page_text(&condition), rv_nest_name(w, nest),
            rv_page_text(&keys));
}

static void write_fetching(rv_writer *w, int number) {
    const rv_plan *plan = w->bound->plan;
    const rv_stage *stage = &plan->stages[number];
    const char *type = rv_c_type(stage->dtype);
    for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++) rv_write_nest(w, nest);
    rv_line(w->code, "/* A row of %lld elements. The latest %d are kept. */", LONG(w->bound->sizes[stage->size]),
            stage->slots);
    rv_line(w->code, "SEPARATE const %s *%sfetch_%d(const %sstate *s, int64_t *held, ptrdiff_t key) {", type, w->prefix,
            number, w->prefix);
    rv_line(w->code, "const bool is_new = hold_row(s->kept_%d, %d, held, key);", number, stage->slots);
    rv_line(w->code, "%s *const row = s->rows_%d + (*held - 1) * %lld;", type, number,
            LONG(row_bytes(w, stage) / rv_width(stage->dtype)));
    int64_t inner = 1;
    for (int axis = stage->key_rank - 1; axis >= 0; axis--) {
        int64_t length = w->bound->sizes[rv_part_shape(&plan->outline, stage->part)[axis]];
        rv_line(w->code, "const ptrdiff_t at%d = key%s%s;", axis,
                inner > 1 ? rv_printed(w->cx, " / %lld", LONG(inner)) : "",
                axis ? rv_printed(w->cx, " %% %lld", LONG(length)) : "");
        inner *= length;
    }
    for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++)
        write_filling(w, stage, nest);
    rv_line(w->code, "return row;");
    rv_line(w->code, "}\n");
}

/* Operands come first. */
void rv_write_rows(rv_writer *w, int pass) {
    const rv_plan *plan = w->bound->plan;
    for (int part = 0; part < plan->outline.part_count; part++)
        for (int i = 0; i < plan->stage_count; i++)
            if (plan->stages[i].keeping == RV_BY_ROWS && plan->stages[i].pass == pass && plan->stages[i].part == part)
                write_fetching(w, i);
}

/* The sum of the top halves of an exact sum must itself fit. */
bool rv_can_write(const rv_bound_plan *bound) {
    const rv_plan *plan = bound->plan;
    for (const rv_nest *nest = plan->nests; nest < plan->nests + plan->nest_count; nest++) {
        const rv_instruction *first = plan->instructions + nest->first_instruction;
        for (const rv_instruction *own = first; own < first + nest->instruction_count; own++)
            if (own->kind == RV_TOTAL_IS && bound->sizes[plan->loops[nest->first_loop + own->loop].extent] > INT32_MAX)
                return false;
    }
    return true;
}
