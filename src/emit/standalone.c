/* A recorded program as one function, which needs nothing but libm. */
#include "array/scope.h"
#include "emit/files.h"
#include "emit/writer.h"
#include "graph/faults.h"
#include "graph/map.h"
#include "lang/token.h"

#include <string.h>

/* The message of a fault, with its place in the source. */
static const char *placed_message(const rv_files *files, const char *message, const char *place) {
    rv_ctx *cx = files->cx;
    uintptr_t offset = (uintptr_t)place - (uintptr_t)files->source;
    if (rv_failed(cx) || offset >= strlen(files->source)) return message;
    /* Only an error can be given a place. */
    rv_raise(cx, RV_ERROR_VALUE, message);
    rv_explain_place(cx, files->source, offset);
    cx->status = RV_OK;
    return rv_printed(cx, "%s", cx->message);
}

typedef struct standalone {
    rv_files *files;
    rv_writer w;
    int *stages; /* of each port, or RV_NONE */
} standalone;

/* Its elements are in the same order as its operand's. */
static rv_array *root_for(rv_ctx *cx, rv_array *x) {
    while (rv_is_node_of(x, RV_RESHAPE_NODE)) x = x->cells[0];
    return rv_commit_faults(cx, rv_is_node(x) && !rv_is_node_of(x, RV_INPUT_NODE) ? x : rv_cast_node(cx, x, x->dtype));
}

/* The outline has the results as its roots, and all else that can fault among its parts. */
static bool outline_results(rv_files *files, rv_outline *outline) {
    rv_ctx *cx = files->cx;
    int first = files->job->parameter_count, results = 0;
    for (int i = first; i < files->port_count && !rv_failed(cx); i++)
        if (files->ports[i].value->size) files->ports[i].root = root_for(cx, files->ports[i].value);
    rv_array **roots = rv_scratch(cx, files->port_count + cx->unchecked_count, sizeof *roots);
    if (!roots) return false;
    for (int i = first; i < files->port_count; i++)
        if (files->ports[i].root) roots[results++] = files->ports[i].root;
    int count = results;
    for (int i = 0; i < cx->unchecked_count; i++)
        if (rv_is_unchecked(cx->unchecked[i]) && !rv_node_of(cx->unchecked[i])->is_serial)
            roots[count++] = cx->unchecked[i];
    if (!rv_outline_graph(cx, outline, RV_TO_COMPUTE, roots, count, NULL)) return false;
    outline->root_count = results;
    for (int part = 0; part < outline->part_count; part++) outline->parts[part].is_wanted = false;
    for (int i = 0; i < results; i++) outline->parts[outline->roots[i]].is_wanted = true;
    return true;
}

/* A table holds all that lies between an array's first and last bytes. */
static void write_constant(rv_writer *w, int stage) {
    const rv_array *x = w->bound->values[w->bound->plan->stages[stage].part];
    rv_stage_note *note = &w->stages[stage];
    int64_t low = 0, high = 0, width = rv_width(x->dtype);
    for (int axis = 0; axis < x->rank; axis++)
        *(x->strides[axis] < 0 ? &low : &high) += x->strides[axis] * (x->shape[axis] - 1);
    note->is_number = low == high;
    if (note->is_number) return;
    if (w->bound->plan->outline.parts[w->bound->plan->stages[stage].part].is_unaligned)
        rv_fail(w->cx, RV_ERROR_VALUE, "a constant whose elements are not aligned cannot be built in");
    *note = (rv_stage_note){rv_printed(w->cx, "table_%d", stage), .is_table = true, .first = -low / width};
    rv_write_array(w->code, note->name, x->dtype, x->data + low, (high - low) / width + 1);
}

static void name_stages(standalone *s) {
    const rv_plan *plan = s->w.bound->plan;
    for (int i = 0; i < s->files->port_count; i++) s->stages[i] = RV_NONE;
    for (int number = 0; number < plan->stage_count; number++) {
        const rv_stage *stage = &plan->stages[number];
        const rv_array *x = s->w.bound->values[stage->part];
        s->w.stages[number] = (rv_stage_note){0};
        if (stage->keeping == RV_GIVEN && !rv_is_node(x)) write_constant(&s->w, number);
        for (int i = 0; i < s->files->port_count; i++) {
            const rv_port *port = &s->files->ports[i];
            if (i < s->files->job->parameter_count
                    ? stage->keeping != RV_GIVEN || x != port->value
                    : stage->keeping != RV_WHOLE || !port->root || rv_node_of(port->root)->part != stage->part)
                continue;
            s->stages[i] = number;
            if (!s->w.stages[number].name) s->w.stages[number].name = port->name;
        }
    }
}

static const char *reason_for_fault(rv_ctx *cx, const rv_array *x) {
    const rv_node *node = rv_node_of(x);
    const rv_rule *rule = node->rule;
    const char *dtype = rv_dtype_name(node->is_total ? rv_total_fault_of(x)->dtype : x->dtype);
    if (node->is_total)
        return rv_printed(cx, "overflow: a %s of %s does not fit in %s", node->folding.op == RV_ADD ? "sum" : "product",
                          rv_total_fault_of(x)->items.text, dtype);
    if (!rule)
        return rv_printed(cx, "%s cannot hold one of the %s values; use cast to say how to convert it", dtype,
                          rv_dtype_name(x->cells[0]->dtype));
    if (rule == &rv_index_rule && !rv_is_node(x->cells[1]) && x->cells[1]->size == 1)
        return rv_printed(cx, "an index is out of range for an axis of length %s",
                          rv_as_number(cx, x->cells[1]->data, x->cells[1]->dtype));
    if (rule == &rv_index_rule) return "an index is out of range";
    if (rule->op == RV_MOD) return "integer division by zero in mod";
    if (rule->op == RV_SHIFT_RIGHT) return "a negative shift in shiftRight";
    const char *other = rule->op == RV_FLOOR_DIV    ? "integer division by zero, or "
                        : rule->op == RV_POW        ? "a negative integer power, or "
                        : rule->op == RV_SHIFT_LEFT ? "a negative shift, or "
                                                    : "";
    return rv_printed(cx, "%soverflow: a result of %s does not fit %s", other, rule->name, dtype);
}

/* The earliest comes first, as it would if each operation ran by itself. */
static void write_faults(standalone *s) {
    rv_ctx *cx = s->w.cx;
    const rv_outline *outline = &s->w.bound->plan->outline;
    rv_array *const *values = s->w.bound->values;
    for (int64_t done = -1;;) {
        int64_t next = INT64_MAX;
        for (int part = 0; part < outline->part_count; part++)
            if (outline->parts[part].can_fault && rv_node_of(values[part])->number > done)
                next = rv_lesser(next, rv_node_of(values[part])->number);
        if ((done = next) == INT64_MAX) return;
        for (int part = 0; part < outline->part_count; part++) {
            if (!outline->parts[part].can_fault || rv_node_of(values[part])->number != next) continue;
            const rv_node *node = rv_node_of(values[part]);
            if (node->kind == RV_RECURRENCE_NODE) continue; /* its steps have the faults */
            const char *message = rv_printed(cx, "%s%s%s", node->name ? node->name : "", node->name ? ": " : "",
                                             reason_for_fault(cx, values[part]));
            rv_line(s->w.code, "if (faults[%d])", part);
            rv_line(s->w.code, "    return %s;",
                    rv_as_string(cx, placed_message(s->files, message, node->place), "               "));
        }
    }
}

static const char *standard_type(rv_dtype dtype) {
    static const char *const names[] = {"uint8_t",  "int8_t",   "uint8_t", "int16_t",  "uint16_t",
                                        "int32_t",  "uint32_t", "int64_t", "uint64_t", "uint16_t",
                                        "uint16_t", "float",    "double"};
    return names[dtype];
}

static const char *signature_of(const rv_files *files, bool is_shown) {
    rv_page page = {.cx = files->cx};
    rv_print(&page, "const char *%s(", files->job->name);
    for (int i = 0; i < files->port_count; i++)
        rv_print(&page, "%s%s *%s, ", i < files->job->parameter_count ? "const " : "",
                 standard_type(files->ports[i].value->dtype), is_shown ? files->ports[i].shown : files->ports[i].name);
    return rv_printed(files->cx, "%svoid *%s)", rv_page_text(&page), is_shown ? "work" : "work_memory");
}

static void write_function(standalone *s) {
    rv_writer *w = &s->w;
    const rv_plan *plan = w->bound->plan;
    rv_page *code = w->code;
    rv_line(code, "%s {", signature_of(s->files, false));
    if (w->work_bytes)
        rv_line(code, "char *const work = (char *)work_memory + (0 - (uintptr_t)work_memory) %% %d;", RV_ALIGNMENT);
    else
        rv_line(code, "(void)work_memory;");
    if (w->zeroed_bytes) rv_line(code, "memset(work, 0, %lld);", LONG(w->zeroed_bytes));
    rv_line(code, "bool faults[%d] = {false};", plan->outline.part_count + 1);
    rv_line(code, "state s;");
    for (int i = 0; i < s->files->port_count; i++) {
        const char *name = s->files->ports[i].name;
        if (s->stages[i] == RV_NONE) rv_line(code, "(void)%s;", name);
        if (s->stages[i] != RV_NONE && w->stages[s->stages[i]].name == name) rv_line(code, "s.%s = %s;", name, name);
    }
    rv_write_work_pointers(w);
    if (!plan->pass_count) rv_line(code, "(void)s;");
    for (int place = 0; place < plan->pass_count; place++) {
        const rv_stage *stage = &plan->stages[plan->passes[place]];
        const char *out =
            stage->keeping == RV_WHOLE ? rv_printed(w->cx, ", s.%s", w->stages[plan->passes[place]].name) : "";
        for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++)
            rv_line(code, "%s(&s%s);", rv_nest_name(w, nest), out);
    }
    for (int i = 0; i < s->files->port_count; i++) {
        const rv_port *port = &s->files->ports[i];
        if (s->stages[i] != RV_NONE && w->stages[s->stages[i]].name != port->name)
            rv_line(code, "memcpy(%s, %s, %lld);", port->name, w->stages[s->stages[i]].name,
                    LONG(port->value->size * rv_width(port->value->dtype)));
    }
    write_faults(s);
    rv_line(code, "return NULL;");
    rv_line(code, "}");
}

static void write_header(rv_files *files, int64_t work_bytes) {
    rv_ctx *cx = files->cx;
    const char *work = rv_printed(cx, "%s_WORK_BYTES", rv_in_capitals(cx, files->job->name));
    rv_print(
        &files->header,
        "#define %s %lld\n\n/* Returns NULL, or what went wrong. The arrays are row-major, and must not overlap.\n *\n",
        work, LONG(work_bytes + RV_ALIGNMENT));
    for (int i = 0; i < files->port_count; i++) {
        const rv_array *x = files->ports[i].value;
        rv_print(&files->header, " *   %-16s %s  %s\n", files->ports[i].shown,
                 i < files->job->parameter_count ? "in " : "out", rv_type_text(cx, x->dtype, x->rank, x->shape));
    }
    rv_print(&files->header, " *   %-16s %s of any memory, for one call at a time */\n%s;\n", "work", work,
             signature_of(files, true));
}

void rv_write_standalone(rv_files *files) {
    rv_ctx *cx = files->cx;
    rv_outline outline;
    rv_array *planned = outline_results(files, &outline) ? rv_make_plan(cx, &outline) : NULL;
    if (!planned) return;
    const rv_plan *plan = rv_plan_of(planned);
    int64_t *sizes = rv_scratch(cx, plan->size_count, sizeof *sizes), largest = 0;
    rv_bound_plan bound = {plan, sizes, outline.values, 0};
    standalone s = {files,
                    {cx, &bound, files->excerpts, &files->code, &files->helpers, "", files->source,
                     .stages = rv_scratch(cx, plan->stage_count, sizeof(rv_stage_note))},
                    rv_scratch(cx, files->port_count, sizeof(int))};
    if (rv_failed(cx)) return;
    rv_find_sizes(plan, outline.arguments, sizes);
    if (!rv_can_write(&bound))
        rv_fail(cx, RV_ERROR_LIMIT, "a fold of 2^31 items or more cannot stand alone; use --linked");
    for (int part = 0; part < outline.part_count; part++) largest = rv_greater(largest, outline.values[part]->size);
    if (largest > INT16_MAX)
        rv_print(&files->code, "#if PTRDIFF_MAX < %lld\n#error \"the arrays are too large for this CPU\"\n#endif\n\n",
                 LONG(largest));
    name_stages(&s);
    rv_lay_out(&s.w);
    rv_write_state_type(&s.w);
    for (int place = 0; place < plan->pass_count; place++) {
        const rv_stage *stage = &plan->stages[plan->passes[place]];
        rv_write_rows(&s.w, plan->passes[place]);
        for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++)
            rv_write_nest(&s.w, nest);
    }
    write_function(&s);
    write_header(files, s.w.work_bytes);
}
