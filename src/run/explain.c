/* Each pass, and each step that the library runs by itself, is described as it happens. */
#include "run/explain.h"

#include "array/describe.h"
#include "array/packed.h"
#include "run/compute.h"
#include "run/observer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ENTRIES = 200, ENTRY_BYTES = 2048, MOST_NAMES = 24, NOTABLE_ELEMENTS = 1024 };

typedef struct text {
    char *start;
    size_t used, room;
} text;

/* What does not fit is left out. */
__attribute__((format(printf, 2, 3))) static void say(text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(out->start + out->used, out->room - out->used, format, arguments);
    va_end(arguments);
    if (bytes < out->room - out->used) out->used += bytes;
    out->start[out->used] = '\0';
}

static void say_number(text *out, int64_t number) {
    if (number >= 1000) say_number(out, number / 1000);
    say(out, number >= 1000 ? ",%03d" : "%d", (int)(number % 1000));
}

static void say_count(text *out, int64_t count, const char *one, const char *several) {
    say_number(out, count);
    say(out, " %s", count == 1 ? one : several);
}

static void say_bytes(text *out, int64_t bytes) { say_count(out, bytes, "byte", "bytes"); }

/* Names of functions, each once. */
typedef struct name_list {
    const char *names[MOST_NAMES];
    int count;
    bool has_more;
} name_list;

static void add_name(name_list *list, const char *name) {
    for (int i = 0; name && i < list->count; i++)
        if (strcmp(list->names[i], name) == 0) return;
    if (name && list->count == MOST_NAMES)
        list->has_more = true;
    else if (name)
        list->names[list->count++] = name;
}

static void say_names(text *out, const name_list *list) {
    for (int i = 0; i < list->count; i++) say(out, "%s%s", i ? ", " : "", list->names[i]);
    if (list->has_more) say(out, ", ...");
}

/* A pass or a step. One that a loop repeats is listed once. */
typedef struct entry {
    bool is_pass;
    int64_t times;
    char words[ENTRY_BYTES];
} entry;

typedef struct explainer {
    rv_plan_observer observer;
    rv_observer *outer;
    const rv_array *source; /* of the program, or NULL */
    int call_depth;         /* at which the function has returned */
    int64_t passes, steps, bytes, unlisted;
    const char *feeds;       /* the function that has been given a large array, until it returns */
    const rv_array *planned; /* what that pass made, if it is the function's own result */
    name_list small;
    int entry_count;
    entry entries[MOST_ENTRIES + 1]; /* and the one being written */
} explainer;

static explainer *explainer_of(const rv_ctx *cx) { return (explainer *)cx->observer; }

static text begin_entry(explainer *e) { return (text){e->entries[e->entry_count].words, 0, ENTRY_BYTES}; }

static void end_entry(explainer *e, bool is_pass, int64_t stored_bytes) {
    entry *latest = &e->entries[e->entry_count], *same = e->entries;
    *(is_pass ? &e->passes : &e->steps) += 1;
    e->bytes += stored_bytes;
    latest->is_pass = is_pass;
    latest->times = 0;
    while (same->is_pass != is_pass || strcmp(same->words, latest->words) != 0) same++;
    same->times++;
    if (same == latest && e->entry_count == MOST_ENTRIES)
        e->unlisted++;
    else if (same == latest)
        e->entry_count++;
}

static void say_place(text *out, const explainer *e, const char *place) {
    uintptr_t offset = e->source ? (uintptr_t)place - (uintptr_t)e->source->data : 0;
    if (!e->source || offset >= (uintptr_t)e->source->size) return;
    int line = 1, column = 1;
    for (const char *at = e->source->data; at < place; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    say(out, " (line %d, column %d)", line, column);
}

/* Passes */

static void say_maker(text *out, const explainer *e, const rv_array *x) {
    const rv_node *node = rv_is_node(x) ? rv_node_of(x) : NULL;
    if (node && node->name)
        say(out, "from %s", node->name);
    else
        say(out, node ? "from an expression" : "from an array");
    if (node) say_place(out, e, node->place);
}

static void say_why_wanted(text *out, const rv_ctx *cx, const rv_array *x) {
    const explainer *e = explainer_of(cx);
    bool is_own = rv_is_node(x) && rv_node_of(x)->name == cx->function && rv_node_of(x)->place == cx->place;
    if (cx->function && !is_own)
        say(out, "%s needs all of it", cx->function);
    else if (cx->function)
        say(out, "%s does not put it off", cx->function);
    else if (cx->call_depth > e->call_depth)
        say(out, "the next step needs its numbers");
    else
        say(out, "it is the result");
    if (!is_own && cx->call_depth > e->call_depth) say_place(out, e, cx->place);
}

static const char *reason_in_words(rv_reason reason) {
    switch (reason) {
    case RV_AS_RESULT: break;
    case RV_AS_HELD: return "it is still in use, and would be worked out again";
    case RV_AS_CHECK: return "it must be checked";
    case RV_AS_REPEATED: return "it would otherwise be worked out again and again";
    case RV_AS_REUSED: return "each element is read several times";
    case RV_AS_SHARED: return "several passes read it";
    case RV_AS_JOINED: return "it is joined from pieces";
    case RV_AS_SEQUENTIAL: return "each element depends on the one before";
    case RV_AS_PARTIAL_TOTALS: return "they are partial totals, which threads can share out";
    case RV_AS_RESHAPED: return "it is read in another shape";
    case RV_AS_TOO_DEEP: return "too many loops would be nested";
    }
    return "it is needed";
}

typedef struct planned {
    const rv_outline *outline;
    const rv_plan *plan;
    const int64_t *sizes;
} planned;

static bool computes(const rv_plan *plan, int pass, int part) {
    for (const rv_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        for (int n = 0; stage->keeping != RV_GIVEN && stage->pass == pass && n < stage->nest_count; n++) {
            const rv_nest *nest = &plan->nests[stage->first_nest + n];
            const rv_instruction *first = plan->instructions + nest->first_instruction;
            for (const rv_instruction *each = first; each < first + nest->instruction_count; each++)
                if (each->part == part && each->kind != RV_LOAD_IS && each->kind != RV_FETCH_IS) return true;
        }
    }
    return false;
}

static void say_functions(text *out, planned run, int pass) {
    name_list list = {0};
    for (int part = 0; part < run.outline->part_count; part++) {
        const rv_array *x = run.outline->values[part];
        if (rv_is_node(x) && (part == run.plan->stages[pass].part || computes(run.plan, pass, part)))
            add_name(&list, rv_node_of(x)->name);
    }
    say_names(out, &list);
    if (!list.count) say(out, "a copy");
}

static void say_rows(text *out, const explainer *e, planned run, const rv_stage *stage) {
    int64_t length = run.sizes[stage->size], rows = stage->slots * rv_band_rows(stage, run.sizes);
    say(out, "\n  keeps ");
    say_count(out, rows, "row", "rows");
    say(out, " of %" PRId64 " %s ", length, rv_dtype_name(stage->dtype));
    say_maker(out, e, run.outline->values[stage->part]);
    say(out, ", ");
    say_bytes(out, rows * length * rv_width(stage->dtype));
    say(out, " a thread: %s", reason_in_words(stage->reason));
}

static void explain_pass(const rv_ctx *cx, planned run, int pass) {
    explainer *e = explainer_of(cx);
    const rv_stage *own = &run.plan->stages[pass];
    const rv_array *x = run.outline->values[own->part];
    bool is_result = own->reason == RV_AS_RESULT, is_direct = is_result && run.outline->target != RV_NONE;
    int64_t bytes = own->keeping == RV_WHOLE ? x->size * rv_width(own->dtype) : 0;
    text out = begin_entry(e);
    say_functions(&out, run, pass);
    for (const rv_stage *stage = run.plan->stages; stage < run.plan->stages + run.plan->stage_count; stage++)
        if (stage->keeping == RV_BY_ROWS && stage->pass == pass) say_rows(&out, e, run, stage);
    if (own->keeping == RV_WHOLE) {
        say(&out, "\n  %s %s %s ", is_direct ? "writes" : "stores", rv_dtype_name(own->dtype),
            rv_describe_shape(x).text);
        say_maker(&out, e, x);
        say(&out, ", ");
        say_bytes(&out, bytes);
        say(&out, ": ");
        if (is_direct) say(&out, "it goes straight into %s", cx->function ? "the memory of " : "its place");
        if (is_direct && cx->function) say(&out, "%s", cx->function);
        if (is_result && !is_direct) say_why_wanted(&out, cx, x);
        if (!is_result)
            say(&out, "%s",
                own->reason == RV_AS_REPEATED && !rv_is_node(x) ? "it is read many times, in another order"
                                                                : reason_in_words(own->reason));
    } else {
        say(&out, "\n  stores nothing: it only checks for an overflow or another fault ");
        say_maker(&out, e, x);
    }
    end_entry(e, true, is_direct ? 0 : bytes);
}

static bool is_small(const rv_ctx *cx, const rv_outline *outline) {
    for (int part = 0; part < outline->part_count; part++)
        if (!rv_is_small(cx, outline->values[part]->size)) return false;
    return true;
}

static void see_plan(rv_ctx *cx, const rv_outline *outline, const rv_plan *plan, const int64_t *sizes) {
    if (outline->purpose == RV_TO_PROBE || is_small(cx, outline)) return;
    for (int i = 0; i < plan->pass_count; i++) explain_pass(cx, (planned){outline, plan, sizes}, plan->passes[i]);
    const rv_array *root = outline->values[outline->roots[0]];
    bool is_own = rv_is_node(root) && rv_node_of(root)->name == cx->function;
    explainer_of(cx)->planned = is_own && outline->target == RV_NONE ? root : NULL;
    explainer_of(cx)->feeds = cx->function;
}

/* Steps */

/* The bytes of the numbers that only this value holds, which its function must then have made. */
static int64_t new_bytes(const rv_array *value) {
    value = rv_leaves_of(value);
    if (!value || atomic_load_explicit(&value->references, memory_order_relaxed) != 1) return 0;
    if (rv_is_dense(value) && value->cell_count) return new_bytes(value->cells[0]);
    if (rv_is_dense(value)) return value->borrowed ? 0 : value->size * rv_width(value->dtype);
    int64_t bytes = 0;
    for (int64_t i = 0; value->nesting && i < value->size; i++) bytes += new_bytes(value->cells[i]);
    return bytes;
}

static void explain_step(explainer *e, const char *name, const char *place, const rv_array *result, int64_t bytes,
                         const char *reason) {
    text out = begin_entry(e);
    say(&out, "%s", name);
    say_place(&out, e, place);
    if (rv_is_numeric(result))
        say(&out, "\n  stores %s %s, ", rv_dtype_name(result->dtype), rv_describe_shape(result).text);
    else
        say(&out, "\n  stores %s, ", rv_describe(result).text);
    say_bytes(&out, bytes);
    say(&out, ": %s", reason);
    end_entry(e, false, bytes);
}

static void see_result(rv_ctx *cx, const rv_array *result) {
    explainer *e = explainer_of(cx);
    bool was_fed = e->feeds == cx->function, was_planned = was_fed && e->planned == result;
    int64_t bytes = new_bytes(result);
    e->feeds = NULL;
    if (!bytes || was_planned) return;
    if (bytes <= NOTABLE_ELEMENTS * (rv_is_dense(result) ? rv_width(result->dtype) : 8) && !was_fed) {
        add_name(&e->small, cx->function);
        return;
    }
    explain_step(e, cx->function, cx->place, result, bytes, "it runs by itself, on whole arrays");
}

static void see_copy(rv_ctx *cx, const rv_array *x) {
    if (rv_is_small(cx, x->size)) return;
    explainer *e = explainer_of(cx);
    const rv_node *node = rv_node_of(x);
    explain_step(e, node->name ? node->name : "a copy", node->place, x, x->size * rv_width(x->dtype),
                 "its elements must be put in order");
    e->planned = x;
    e->feeds = cx->function;
}

/* The whole */

static rv_array *conclusion(rv_ctx *cx, const explainer *e) {
    size_t room = ((size_t)e->entry_count + 1) * (ENTRY_BYTES + 64);
    text out = {rv_scratch(cx, 1, (int64_t)room), 0, room};
    if (!out.start) return NULL;
    for (int i = 0; i < e->entry_count; i++) {
        say(&out, "%d. %s", i + 1, e->entries[i].is_pass ? "pass" : "step");
        if (e->entries[i].times > 1) say(&out, ", %" PRId64 " times", e->entries[i].times);
        say(&out, ": %s\n", e->entries[i].words);
    }
    if (e->unlisted) say(&out, "and %" PRId64 " more\n", e->unlisted);
    if (e->small.count) {
        say(&out, "run at once, on small arrays: ");
        say_names(&out, &e->small);
        say(&out, "\n");
    }
    say(&out, "in all: ");
    say_count(&out, e->passes, "pass", "passes");
    say(&out, " and ");
    say_count(&out, e->steps, "step", "steps");
    say(&out, ", which store ");
    say_bytes(&out, e->bytes);
    return rv_string(cx, out.start);
}

void rv_explain_arguments(rv_ctx *cx, rv_array *const *args, int count) {
    explainer *e = explainer_of(cx);
    for (int i = 0; i < count; i++)
        if (args[i] && args[i]->rank && args[i]->size > NOTABLE_ELEMENTS) e->feeds = cx->function, e->planned = NULL;
}

bool rv_begin_explaining(rv_ctx *cx, const rv_array *source) {
    explainer *e = rv_scratch(cx, 1, sizeof *e);
    if (!e) return false;
    memset(e, 0, offsetof(explainer, entries));
    e->observer = (rv_plan_observer){{see_result}, see_plan, see_copy};
    e->outer = cx->observer;
    e->source = source;
    e->call_depth = cx->call_depth;
    cx->observer = &e->observer.head;
    return true;
}

rv_array *rv_end_explaining(rv_ctx *cx) {
    const explainer *e = explainer_of(cx);
    cx->observer = e->outer;
    return conclusion(cx, e);
}
