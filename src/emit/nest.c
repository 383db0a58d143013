/* A nest as a function. The statements between two loops are a block. Those of a block that depend on the lanes come
 * last, sorted into levels, and each level is a segment or some calls on the whole tile. */
#include "emit/writer.h"
#include "plan/schedule.h"

#include <limits.h>
#include <string.h>

/* A level's number, modulo KINDS, says what it holds. Compilers leave a whole loop scalar for one gather. */
enum { ARITHMETIC, GATHERS, ON_VECTORS, KINDS, IN_ORDER = INT_MAX - 1, UNIFORM = -1 };

/* The statement of the source that made a part, as the inside of a comment; or NULL. */
static const char *statement_of(const rv_writer *w, int part, const char **start) {
    enum { LONGEST_COMMENT = 96 };
    const rv_array *x = w->bound->values[part];
    if (!w->source || !rv_is_node(x)) return NULL;
    uintptr_t offset = (uintptr_t)rv_node_of(x)->place - (uintptr_t)w->source;
    if (offset >= strlen(w->source)) return NULL;
    const char *first = w->source + offset;
    while (first > w->source && first[-1] != '\n' && first[-1] != ';') first--;
    first += strspn(first, " \t");
    int line = 1;
    for (const char *at = w->source; at < first; at++) line += *at == '\n';
    int64_t bytes = (int64_t)strcspn(first, ";\r\n");
    *start = first;
    return rv_printed(w->cx, "line %d: %s%s", line, rv_as_comment(w->cx, first, rv_lesser(bytes, LONGEST_COMMENT)),
                      bytes > LONGEST_COMMENT ? " ..." : "");
}

typedef enum action_kind { INSTRUCTION, BEGINNING, FINISH, UNROLLED_LOOP } action_kind;

typedef struct action {
    action_kind kind;
    int number;
    const rv_entry *opening; /* of an unrolled loop */
    int level;
} action;

typedef struct block {
    action *actions;
    int count, lanes;
} block;

static bool folds_over(const rv_nest_writer *n, int value, int loop) {
    return n->instructions[value].loop == loop && n->instructions[value].kind != RV_FETCH_IS;
}

static void for_folds(rv_nest_writer *n, int loop, void (*write)(rv_nest_writer *n, int value)) {
    for (int i = 0; i < n->nest->instruction_count; i++)
        if (folds_over(n, i, loop)) write(n, i);
}

static const rv_entry *closing_of(const rv_entry *opening) {
    const rv_entry *entry = opening;
    while (entry->kind != RV_CLOSING_ENTRY || entry->number != opening->number) entry++;
    return entry;
}

/* Starts a scope, under the statements that its lines came from. */
static void open_scope(rv_nest_writer *n) {
    n->scope = ++n->next_number;
    for (const char *done = NULL; n->w->source;) {
        const char *first = NULL, *text = NULL;
        for (int i = 0; i < n->nest->instruction_count; i++) {
            const char *start,
                *own = n->values[i].scope == n->scope ? statement_of(n->w, n->instructions[i].part, &start) : NULL;
            if (own && (!done || start > done) && (!first || start < first)) first = start, text = own;
        }
        if (!(done = first)) return;
        rv_line(n->page, "/* %s */", text);
    }
}

/* Levels. */

static int level_of(const rv_nest_writer *n, int value) {
    return value != RV_NONE && n->values[value].block == n->block ? n->values[value].level : UNIFORM;
}

static int level_of_inputs(const rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    int64_t level = 0;
    for (int i = 0; i < RV_COUNT(own->in); i++) level = rv_greater(level, level_of(n, own->in[i]));
    for (rv_position at = own->position; at; at = n->plan->addends[at].rest)
        if (n->plan->addends[at].source >= RV_FIRST_VALUE_SOURCE)
            level = rv_greater(level, level_of(n, n->plan->addends[at].source - RV_FIRST_VALUE_SOURCE));
    return (int)level;
}

static int next_level(int level, int kind) {
    return level == IN_ORDER ? level : level + (kind + KINDS - level % KINDS) % KINDS;
}

static void set_level(rv_nest_writer *n, int value, int level) {
    n->values[value].block = n->block;
    n->values[value].level = level;
}

static void add(rv_nest_writer *n, block *b, action_kind kind, int value) {
    const rv_instruction *own = &n->instructions[value];
    if (rv_is_written_in_place(n, value)) return;
    uint64_t loops = kind == INSTRUCTION ? own->loops | rv_bit(own->loop) : n->loops[own->loop].outer;
    int lanes = rv_lanes_among(n, loops), level = UNIFORM;
    if (lanes != RV_NONE && !rv_reads_pairs(n, own)) {
        b->lanes = lanes;
        level =
            next_level(kind == FINISH ? 0 : level_of_inputs(n, value), rv_takes_vectors(n, own)          ? ON_VECTORS
                                                                       : rv_gathers_along(n, own, lanes) ? GATHERS
                                                                                                         : ARITHMETIC);
        if (own->loop == lanes && rv_folds_in_order(own)) level = IN_ORDER;
    }
    if (kind != BEGINNING) set_level(n, value, level);
    b->actions[b->count++] = (action){kind, value, NULL, level};
}

static void add_unrolled(rv_nest_writer *n, block *b, const rv_entry *opening) {
    const rv_entry *closing = closing_of(opening);
    int level = 0;
    for (const rv_entry *entry = opening; entry < closing; entry++)
        if (entry->kind == RV_INSTRUCTION_ENTRY) set_level(n, entry->number, 0);
    for (const rv_entry *entry = opening; entry < closing; entry++)
        if (entry->kind == RV_INSTRUCTION_ENTRY) level = (int)rv_greater(level, level_of_inputs(n, entry->number));
    level = next_level(level, ARITHMETIC);
    for (const rv_entry *entry = opening; entry < closing; entry++)
        if (entry->kind == RV_INSTRUCTION_ENTRY) set_level(n, entry->number, level);
    b->lanes = rv_lanes_among(n, n->loops[opening->number].outer);
    b->actions[b->count++] = (action){UNROLLED_LOOP, opening->number, opening, level};
}

/* Stores go together. Channels get a segment to themselves, since gcc weaves them only if they are computed alike. */
static void gather_stores(const rv_nest_writer *n, block *b) {
    int last = UNIFORM, stores = 0;
    for (const action *a = b->actions; a < b->actions + b->count; a++) {
        const rv_instruction *own = &n->instructions[a->number];
        if (a->kind != INSTRUCTION || own->kind != RV_STORE_IS || a->level == UNIFORM || a->level == IN_ORDER) continue;
        if (rv_step_along(n, own->position, b->lanes) > 1 && stores++) last = (int)rv_greater(last, a->level + KINDS);
    }
    for (int round = 0; round < 2; round++) {
        for (action *a = b->actions; a < b->actions + b->count; a++) {
            if (a->kind != INSTRUCTION || n->instructions[a->number].kind != RV_STORE_IS || a->level == UNIFORM)
                continue;
            a->level = last = (int)rv_greater(last, a->level);
        }
    }
}

/* Blocks. */

static void write_unrolled(rv_nest_writer *n, const rv_entry *entry) {
    for (const rv_entry *closing = closing_of(entry); entry <= closing; entry++) {
        int number = entry->number;
        if (entry->kind == RV_INSTRUCTION_ENTRY) {
            rv_write_instruction(n, number);
        } else if (entry->kind == RV_OPENING_ENTRY) {
            for_folds(n, number, rv_declare_fold);
            for_folds(n, number, rv_begin_fold);
            rv_line(n->page, "UNROLLED");
            rv_line(n->page, "for (ptrdiff_t i%d = 0; i%d < %lld; i%d++) {", number, number,
                    LONG(n->loop_notes[number].extent), number);
        } else {
            rv_line(n->page, "}");
            for_folds(n, number, rv_finish_fold);
        }
    }
}

static void write_actions(rv_nest_writer *n, const block *b, int level) {
    for (const action *a = b->actions; a < b->actions + b->count; a++) {
        if (a->level != level) continue;
        if (a->kind == UNROLLED_LOOP)
            write_unrolled(n, a->opening);
        else if (a->kind == BEGINNING)
            rv_begin_fold(n, a->number);
        else if (a->kind == FINISH)
            rv_finish_fold(n, a->number);
        else if (level != IN_ORDER && level % KINDS == ON_VECTORS)
            rv_write_on_tile(n, a->number);
        else if (level == UNIFORM && rv_reads_pairs(n, &n->instructions[a->number]))
            rv_write_pairs(n, a->number);
        else
            rv_write_instruction(n, a->number);
    }
}

static bool overlaps(const rv_nest_writer *n, int loop) {
    return n->loops[loop].limit || n->loop_notes[loop].extent % n->loop_notes[loop].tile;
}

static void write_level(rv_nest_writer *n, const block *b, int level) {
    rv_loop_note *lanes = &n->loop_notes[b->lanes];
    int scope = n->scope;
    if (level != IN_ORDER && level % KINDS == ON_VECTORS) {
        write_actions(n, b, level);
    } else {
        open_scope(n);
        n->segment = n->scope;
        lanes->skips |= level == IN_ORDER;
        bool gathers = level != IN_ORDER && level % KINDS == GATHERS;
        if (level != IN_ORDER) rv_line(n->page, gathers ? "IN_FOURS" : "SIDE_BY_SIDE");
        const char *first = level == IN_ORDER && overlaps(n, b->lanes) ? rv_printed(n->cx, "seen%d", b->lanes) : "0";
        rv_line(n->page, "for (ptrdiff_t k = %s; k < %d; k++) {", first, lanes->tile);
        if (gathers) rv_line(n->page, "NO_VECTORS;");
        write_actions(n, b, level);
        rv_line(n->page, "}");
    }
    n->segment = 0, n->scope = scope;
}

/* Writes the block, and starts another. */
static void write_block(rv_nest_writer *n, block *b) {
    gather_stores(n, b);
    for (const action *a = b->actions; a < b->actions + b->count; a++)
        if (a->kind == BEGINNING) rv_declare_fold(n, a->number);
    write_actions(n, b, UNIFORM);
    for (int i = 0; b->lanes != RV_NONE && i < n->nest->instruction_count; i++) {
        const rv_instruction *own = &n->instructions[i];
        bool is_begun = own->kind != RV_TOTAL_IS && own->kind != RV_NEXT_IS; /* or its value comes in a later block */
        for (const action *a = b->actions; a < b->actions + b->count; a++)
            is_begun |= (a->kind == FINISH && a->number == i) || (a->kind == UNROLLED_LOOP && a->number == own->loop);
        if (n->values[i].is_kept && n->values[i].block == n->block && is_begun && !rv_reads_pairs(n, own))
            rv_line(n->page, "%s v%d[%lld];", rv_c_type(own->dtype), i,
                    LONG(rv_greater(n->loop_notes[b->lanes].tile, 16)));
    }
    for (int level = UNIFORM;;) {
        int next = INT_MAX;
        for (const action *a = b->actions; a < b->actions + b->count; a++)
            if (a->level > level && a->level < next) next = a->level;
        if ((level = next) == INT_MAX) break;
        write_level(n, b, level);
    }
    *b = (block){b->actions, 0, RV_NONE};
    n->block = ++n->next_number;
}

/* Loops. */

/* Returns whether it has opened a brace. */
static bool open_loop(rv_nest_writer *n, int loop) {
    const rv_loop_note *note = &n->loop_notes[loop];
    rv_page *page = n->page;
    if (note->manner == RV_KEY_LOOP) return false;
    const char *extent = rv_printed(n->cx, "%lld", LONG(note->extent));
    if (n->loops[loop].limit) {
        rv_line(page, "const ptrdiff_t count%d = lesser(%s, %s);", loop, extent,
                rv_position_text(n, n->loops[loop].limit));
        extent = rv_printed(n->cx, "count%d", loop);
    }
    const char *begin = loop == n->split ? "begin" : "0", *end = loop == n->split ? "end" : extent;
    open_scope(n);
    if (note->manner == RV_PLAIN_LOOP) {
        rv_line(page, "for (ptrdiff_t i%d = %s; i%d < %s; i%d++) {", loop, begin, loop, end, loop);
    } else if (overlaps(n, loop)) {
        rv_line(page, "for (ptrdiff_t next%d = %s; next%d < %s; next%d += %d) {", loop, begin, loop, end, loop,
                note->tile);
        rv_line(page, "const ptrdiff_t i%d = lesser(next%d, %s - %d);", loop, loop, extent, note->tile);
        if (note->skips) rv_line(page, "const int seen%d = (int)(next%d - i%d);", loop, loop, loop);
        if (!note->is_read && !note->skips) rv_line(page, "(void)i%d;", loop);
    } else if (note->tile < note->extent) {
        rv_line(page, "for (ptrdiff_t i%d = %s; i%d < %s; i%d += %d) {", loop, begin, loop, end, loop, note->tile);
    } else {
        return false;
    }
    return true;
}

static void add_folds(rv_nest_writer *n, block *b, int loop, action_kind kind) {
    for (int i = 0; i < n->nest->instruction_count; i++) {
        rv_instruction_kind own = n->instructions[i].kind;
        if (folds_over(n, i, loop) && (kind == BEGINNING ? own != RV_NEXT_IS : own == RV_TOTAL_IS || own == RV_NEXT_IS))
            add(n, b, kind, i);
    }
}

static void write_body(rv_nest_writer *n, block *b, const rv_entry *entry, const rv_entry *end) {
    for (; entry < end; entry++) {
        int number = entry->number, scope = n->scope;
        if (entry->kind == RV_INSTRUCTION_ENTRY) {
            add(n, b, INSTRUCTION, number);
            continue;
        }
        const rv_entry *closing = closing_of(entry);
        if (n->loop_notes[number].manner == RV_UNROLLED_LOOP) {
            add_unrolled(n, b, entry);
        } else {
            add_folds(n, b, number, BEGINNING);
            write_block(n, b);
            bool has_brace = open_loop(n, number);
            if (n->loop_notes[number].manner == RV_LANE_LOOP)
                rv_write_look_ahead(n, number), rv_write_tile_loads(n, number);
            write_body(n, b, entry + 1, closing);
            if (n->loop_notes[number].manner == RV_LANE_LOOP) for_folds(n, number, rv_end_tile_of_fold);
            if (has_brace) rv_line(n->page, "}");
            n->scope = scope;
            add_folds(n, b, number, FINISH);
        }
        entry = closing;
    }
    write_block(n, b);
}

/* The function. */

const char *rv_nest_name(const rv_writer *w, int nest) {
    const rv_plan *plan = w->bound->plan;
    int number = plan->nests[nest].stage;
    const rv_stage *stage = &plan->stages[number];
    const char *piece = stage->nest_count > 1 ? rv_printed(w->cx, "_piece_%d", nest - stage->first_nest) : "";
    const char *verb = stage->keeping == RV_BY_ROWS ? "fill" : stage->keeping == RV_WHOLE ? "pass" : "check";
    return rv_printed(w->cx, "%s%s_%d%s", w->prefix, verb, number, piece);
}

static void write_start(rv_nest_writer *n, int nest) {
    const rv_stage *stage = &n->plan->stages[n->nest->stage];
    rv_page *page = n->page, parameters = {.cx = n->cx};
    if (stage->keeping != RV_UNKEPT) rv_print(&parameters, ", %s *restrict out", rv_c_type(stage->dtype));
    for (int key = 0; key < stage->key_rank; key++) rv_print(&parameters, ", ptrdiff_t i%d", key);
    if (n->split != RV_NONE) rv_print(&parameters, ", ptrdiff_t begin, ptrdiff_t end");
    const char *start, *statement = statement_of(n->w, stage->part, &start);
    if (statement) rv_line(page, "/* %s */", statement);
    rv_line(page, "SEPARATE void %s(const %sstate *s%s) {", rv_nest_name(n->w, nest), n->w->prefix,
            rv_page_text(&parameters));
    bool reads_any = false;
    for (int i = 0; i < n->plan->stage_count; i++) {
        const char *name = n->w->stages[i].name;
        if (n->reads[i]) rv_line(page, "const %s *const %s = s->%s;", rv_c_type(n->plan->stages[i].dtype), name, name);
        reads_any |= n->reads[i];
    }
    if (!reads_any) rv_line(page, "(void)s;");
    for (int key = 0; key < stage->key_rank; key++)
        if (!n->loop_notes[key].is_read) rv_line(page, "(void)i%d;", key);
    rv_write_factors(n);
    for (int i = 0; i < n->nest->instruction_count; i++)
        if (n->values[i].fault_type) rv_line(page, "%s fault%d = 0;", n->values[i].fault_type, i);
}

static void write_end(rv_nest_writer *n) {
    for (int i = 0; i < n->nest->instruction_count; i++) {
        const char *type = n->values[i].fault_type;
        if (!type) continue;
        const char *shift = strcmp(type, "int") == 0 ? "" : strcmp(type, "u32") == 0 ? " >> 31" : " >> 63";
        if (n->instructions[i].faulting_part == RV_NONE)
            rv_line(n->page, "(void)fault%d;", i);
        else
            rv_line(n->page, "if (fault%d%s) s->faults[%d] = true;", i, shift, n->instructions[i].faulting_part);
    }
    rv_line(n->page, "}\n");
}

rv_sharing rv_write_nest(rv_writer *w, int number) {
    rv_ctx *cx = w->cx;
    const rv_nest *nest = &w->bound->plan->nests[number];
    const rv_plan *plan = rv_with_loops_in_order(cx, w->bound->plan, nest);
    int count = nest->instruction_count;
    rv_page draft = {.cx = cx};
    rv_nest_writer n = {w,
                        cx,
                        &draft,
                        plan,
                        w->bound->sizes,
                        nest,
                        plan->loops + nest->first_loop,
                        plan->instructions + nest->first_instruction,
                        .values = rv_scratch(cx, count, sizeof(rv_value_note)),
                        .reads = rv_scratch(cx, plan->stage_count, sizeof(bool))};
    rv_entry *entries = rv_scratch(cx, count + 2 * nest->loop_count, sizeof *entries);
    block b = {rv_scratch(cx, 3 * count + nest->loop_count, sizeof(action)), 0, RV_NONE};
    if (rv_failed(cx)) return (rv_sharing){1, 0, 0};
    memset(n.reads, 0, (size_t)plan->stage_count);
    const rv_entry *end = entries + rv_schedule(plan, nest, false, entries);
    rv_study_values(&n);
    rv_choose_manners(&n);
    rv_choose_widening(&n);
    for (int round = 0; round < 2; round++) {
        if (round) rv_choose_tiles(&n);
        if (round) n.page = w->code;
        n.block = n.scope = n.next_number = 1;
        write_start(&n, number);
        write_body(&n, &b, entries, end);
        write_end(&n);
    }
    if (n.split == RV_NONE) return (rv_sharing){1, 0, 0};
    const rv_loop_note *split = &n.loop_notes[n.split];
    return (rv_sharing){split->extent / split->tile, split->tile, split->extent};
}
