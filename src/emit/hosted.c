#include "emit/hosted.h"

#include "emit/writer.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_WORK = 1 << 13, LARGEST_CONSTANT = 1 << 16 };

/* What compiling an instruction saves, in trips through the cache. The kernels turn rectangles, look up bytes, mirror
 * channels, convert f16 and run sums of f32 along a row in vectors. Compiled code does those an element at a time, or
 * the long way. */
static int saving_of(const rv_bound_plan *bound, const rv_nest *nest, const rv_instruction *own) {
    const rv_plan *plan = bound->plan;
    if (own->kind == RV_SCAN_IS && own->dtype == RV_F32) return -4;
    if (own->dtype == RV_F16 && own->loops && (own->kind == RV_LOAD_IS || own->kind == RV_STORE_IS)) return -4;
    if (own->kind != RV_LOAD_IS && own->kind != RV_STORE_IS)
        return own->kind != RV_FETCH_IS && (own->loops || own->loop != RV_NONE);
    int64_t along = 0, down = 0;
    for (rv_position at = own->position; at; at = plan->addends[at].rest) {
        int source = plan->addends[at].source;
        int64_t step = llabs(bound->sizes[plan->addends[at].factor]);
        if (source >= RV_FIRST_VALUE_SOURCE) {
            const rv_instruction *index = &plan->instructions[nest->first_instruction + source - RV_FIRST_VALUE_SOURCE];
            if (index->dtype == RV_U8 && step == 1 && index->kind == RV_LOAD_IS && index->loops == own->loops)
                return -4;
        } else if (source != RV_CONSTANT_SOURCE) {
            rv_role role = plan->loops[nest->first_loop + source].role;
            if (role == RV_LANES && own->dtype == RV_U8 && bound->sizes[plan->addends[at].factor] < -1) return -4;
            along = role == RV_LANES ? step : along, down = role == RV_ROWS ? step : down;
        }
    }
    return along > 16 && down == 1 ? -12 : 0;
}

/* The kernels are as quick at one operation. RAVEL_FUSE=always leaves them nothing. */
static bool gains(const rv_ctx *cx, const rv_bound_plan *bound, int pass) {
    const rv_plan *plan = bound->plan;
    double work = 0;
    int saving = 0;
    for (int number = 0; number < plan->nest_count; number++) {
        const rv_nest *nest = &plan->nests[number];
        if (plan->stages[nest->stage].pass != pass) continue;
        work += rv_work_of_nest(plan, bound->sizes, number);
        for (int i = 0; i < nest->instruction_count; i++)
            saving += saving_of(bound, nest, &plan->instructions[nest->first_instruction + i]);
    }
    return cx->eager_limit == 0 || (saving > 1 && work >= LEAST_WORK);
}

bool rv_is_worth_compiling(const rv_ctx *cx, const rv_bound_plan *bound) {
    for (int place = 0; place < bound->plan->pass_count; place++)
        if (gains(cx, bound, bound->plan->passes[place])) return rv_can_write(bound);
    return false;
}

/* Small integers, and floats with few bits, give a compiler something to use: a shift, or a product for a quotient. */
static bool looks_constant(const rv_array *x) {
    if (x->size != 1 || x->rank || x->cell_count) return false;
    double value = rv_number_to_float(rv_load_number(x->data, x->dtype));
    return fabs(value) <= LARGEST_CONSTANT && value * 16 == floor(value * 16);
}

int rv_find_constants(rv_ctx *cx, const rv_bound_plan *bound, rv_compiled_number **numbers) {
    const rv_plan *plan = bound->plan;
    int count = 0;
    *numbers = rv_scratch(cx, plan->stage_count, sizeof **numbers);
    for (int i = 0; *numbers && i < plan->stage_count; i++)
        if (plan->stages[i].keeping == RV_GIVEN && looks_constant(bound->values[plan->stages[i].part]))
            (*numbers)[count++] = (rv_compiled_number){i, rv_bits_given(bound, i)};
    return count;
}

static void write_state_maker(rv_writer *w) {
    const rv_plan *plan = w->bound->plan;
    rv_line(w->code, "static inline %sstate %sstate_of(void *const *arrays, char *work, bool *faults) {", w->prefix,
            w->prefix);
    rv_line(w->code, "%sstate s;", w->prefix);
    rv_line(w->code, "(void)arrays, (void)work;");
    for (int i = 0; i < plan->stage_count; i++)
        if (rv_is_in_state(w, i) && !w->stages[i].is_in_work)
            rv_line(w->code, "s.%s = (%s *)arrays[%d];", w->stages[i].name, rv_c_type(plan->stages[i].dtype), i);
    rv_write_work_pointers(w);
    rv_line(w->code, "return s;");
    rv_line(w->code, "}\n");
}

/* Returns its row in the list of nests. */
static const char *write_entry(rv_writer *w, int nest) {
    int number = w->bound->plan->nests[nest].stage;
    rv_sharing sharing = rv_write_nest(w, nest);
    const char *name = rv_nest_name(w, nest), *range = "", *out = "";
    if (w->bound->plan->stages[number].keeping == RV_WHOLE) out = rv_printed(w->cx, ", s.%s", w->stages[number].name);
    if (sharing.step)
        range = rv_printed(w->cx, ", begin * %lld, end == %lld ? %lld : end * %lld", LONG(sharing.step),
                           LONG(sharing.parts), LONG(sharing.end), LONG(sharing.step));
    rv_line(w->code,
            "static void %s_entry(void *const *arrays, char *work, bool *faults, int64_t begin, int64_t end) {", name);
    rv_line(w->code, "const %sstate s = %sstate_of(arrays, work, faults);", w->prefix, w->prefix);
    if (!sharing.step) rv_line(w->code, "(void)begin, (void)end;");
    rv_line(w->code, "%s(&s%s%s);", name, out, range);
    rv_line(w->code, "}\n");
    return rv_printed(w->cx, "{%s_entry, %lld},", name, LONG(sharing.parts));
}

static void write_description(rv_writer *w, const char **entries, const rv_compiled_number *numbers, int count) {
    rv_page *code = w->code;
    rv_line(code, "static const rv_compiled_nest %snests[] = {", w->prefix);
    for (int nest = 0; nest < w->bound->plan->nest_count; nest++)
        rv_line(code, "%s", entries[nest] ? entries[nest] : "{NULL, 0},");
    rv_line(code, "};");
    if (count) rv_line(code, "static const rv_compiled_number %snumbers[] = {", w->prefix);
    for (int i = 0; i < count; i++)
        rv_line(code, "{%lld, 0x%llxU},", LONG(numbers[i].stage), (unsigned long long)numbers[i].bits);
    if (count) rv_line(code, "};");
    rv_line(code, "static const rv_compiled_plan %splan = {0x%llxU, %snests, %s, %d, %lld, %lld};\n", w->prefix,
            (unsigned long long)w->bound->key, w->prefix, count ? rv_printed(w->cx, "%snumbers", w->prefix) : "NULL",
            count, LONG(w->work_bytes), LONG(w->zeroed_bytes));
}

void rv_write_hosted(rv_hosted_file *file, const char *prefix, const rv_bound_plan *bound,
                     const rv_compiled_number *numbers, int count) {
    rv_ctx *cx = file->code.cx;
    const rv_plan *plan = bound->plan;
    rv_writer w = {cx,
                   bound,
                   file->excerpts,
                   &file->code,
                   &file->helpers,
                   prefix,
                   file->source,
                   .is_hosted = true,
                   .x86_bytes = file->x86_bytes,
                   .stages = rv_scratch(cx, plan->stage_count, sizeof(rv_stage_note))};
    const char **entries = rv_scratch(cx, plan->nest_count, sizeof *entries);
    if (rv_failed(cx)) return;
    for (int i = 0; i < plan->stage_count; i++) {
        int64_t distance;
        int first = rv_first_channel(bound, i, &distance);
        w.stages[i] = (rv_stage_note){.channel_of = first == i ? 0 : first + 1, .first = distance};
    }
    for (int i = 0; i < plan->nest_count; i++) entries[i] = NULL;
    for (int i = 0; i < count; i++) w.stages[numbers[i].stage].is_number = true;
    rv_lay_out(&w);
    rv_write_state_type(&w);
    write_state_maker(&w);
    for (int place = 0; place < plan->pass_count; place++) {
        const rv_stage *stage = &plan->stages[plan->passes[place]];
        if (!gains(cx, bound, plan->passes[place])) continue;
        rv_write_rows(&w, plan->passes[place]);
        for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++)
            entries[nest] = write_entry(&w, nest);
    }
    write_description(&w, entries, numbers, count);
}
