/* Totals, scans and carries. Fold 7 keeps its state in t7, and in extra7 if it needs a second word. Each has an element
 * for each lane if the fold runs across lanes. One that runs along them must pass over the first `seen` of its last
 * tile, which the tile before has taken. */
#include "emit/writer.h"

typedef enum fold_form {
    BY_RULE,
    IN_WAYS,    /* a float sum: see kernels/sum.h */
    BY_HALVES,  /* an integer sum that may not fit: the extra is the sum of the top halves */
    WITH_GUESS, /* an integer product: the extra is the same in f64, which shows whether it wrapped */
    WITH_PLACE, /* the extra is the position of the best */
    AS_IT_GOES  /* a scan or a carry */
} fold_form;

typedef struct fold {
    const rv_instruction *own;
    int value;
    fold_form form;
    rv_op op;
    rv_dtype items, state, extra;
    int ways, lanes; /* that it runs across, or 0 */
    bool is_along;   /* its own loop is in lanes, and it takes them side by side */
    bool by_order;   /* floats are compared as integers */
} fold;

static rv_op on_bits(rv_op op) {
    return op == RV_AND ? RV_BIT_AND : op == RV_OR ? RV_BIT_OR : op == RV_XOR ? RV_BIT_XOR : op;
}

static void choose_form(fold *f) {
    const rv_instruction *own = f->own;
    rv_dtype wide = f->items == RV_U64 ? RV_U64 : RV_I64;
    bool is_float = rv_is_float(f->items);
    if (own->folding.position) {
        f->form = WITH_PLACE;
        f->extra = f->is_along ? RV_I64 : f->extra;
    } else if (f->op == RV_ADD && is_float) {
        f->form = IN_WAYS, f->state = RV_F64, f->ways = (int)rv_greater(own->folding.ways, 1);
    } else if (f->op == RV_ADD && (own->faulting_part != RV_NONE || rv_is_float(own->dtype))) {
        f->form = BY_HALVES, f->state = f->extra = wide;
    } else if (f->op == RV_ADD) {
        f->state = own->dtype;
    } else if (f->op == RV_MUL) {
        f->form = is_float ? BY_RULE : WITH_GUESS, f->state = is_float ? RV_F64 : wide, f->extra = RV_F64;
    }
    f->by_order = f->is_along && is_float && (f->op == RV_MIN || f->op == RV_MAX);
    if (f->by_order) f->state = f->state == RV_F32 ? RV_I32 : RV_I64;
}

static fold fold_of(const rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    const rv_loop_note *loop = &n->loop_notes[own->loop];
    int lanes = rv_lanes_among(n, n->loops[own->loop].outer);
    rv_dtype items = n->instructions[own->in[0]].dtype;
    fold f = {own,
              value,
              BY_RULE,
              on_bits(own->folding.op),
              items,
              .state = items == RV_BOOL    ? RV_U8
                       : rv_is_half(items) ? RV_F32
                                           : items,
              .extra = loop->extent > INT32_MAX ? RV_I64 : RV_I32,
              .ways = 1,
              .lanes = lanes == RV_NONE || loop->manner == RV_UNROLLED_LOOP ? 0 : n->loop_notes[lanes].tile,
              .is_along = loop->manner == RV_LANE_LOOP && !rv_folds_in_order(own)};
    if (own->kind == RV_TOTAL_IS) {
        choose_form(&f);
    } else {
        f.form = AS_IT_GOES;
        f.state = own->kind == RV_SCAN_IS ? n->instructions[own->in[1]].dtype : own->dtype;
    }
    return f;
}

static bool has_extra(const fold *f) { return f->form == BY_HALVES || f->form == WITH_GUESS || f->form == WITH_PLACE; }
/* Whether a tile's items are put in an array, and folded at its end. */
static bool gathers_items(const fold *f) { return f->is_along && (f->form == IN_WAYS || f->form == WITH_PLACE); }
/* Whether a tile's items are so narrow that they are first added up in 32 bits. */
static bool adds_by_tiles(const fold *f) {
    return f->is_along && f->form == BY_RULE && f->op == RV_ADD && rv_width(f->items) <= 2 && rv_width(f->state) == 8;
}

/* A float sum widens its items as it adds them, so they wait in half the room. */
static rv_dtype item_type(const fold *f) {
    if (adds_by_tiles(f)) return RV_I32;
    return gathers_items(f) && f->form == IN_WAYS && f->items == RV_F32 ? RV_F32 : f->state;
}

int64_t rv_fold_bytes(const rv_nest_writer *n, int value, int loop) {
    const rv_instruction *own = &n->instructions[value];
    if (own->loop == RV_NONE || own->kind == RV_FETCH_IS || own->kind == RV_NEXT_IS) return 0;
    fold f = fold_of(n, value);
    if (own->loop == loop) return gathers_items(&f) ? rv_width(item_type(&f)) : 0;
    return f.lanes ? f.ways * rv_width(f.state) + (has_extra(&f) ? rv_width(f.extra) : 0) : 0;
}

static const char *state_text(const rv_nest_writer *n, const fold *f, const char *way) {
    const char *ways = f->ways > 1 ? rv_printed(n->cx, "[%s]", way) : "";
    return rv_printed(n->cx, "t%d%s%s", f->value, ways, f->lanes ? "[k]" : "");
}

static const char *extra_text(const rv_nest_writer *n, const fold *f) {
    return rv_printed(n->cx, "extra%d%s", f->value, f->lanes ? "[k]" : "");
}

/* The total of nothing. */
static const char *identity_text(const rv_nest_writer *n, const fold *f) {
    if (f->by_order || (f->is_along && f->form == WITH_PLACE)) return rv_limit_text(n->cx, f->state, false);
    if (f->op == RV_MIN || f->op == RV_MAX) return rv_limit_text(n->cx, f->state, f->op == RV_MIN);
    if (f->op == RV_BIT_AND) return f->items == RV_BOOL ? "1" : rv_printed(n->cx, "(%s)-1", rv_c_type(f->state));
    return f->form == IN_WAYS ? "-0.0" : f->op == RV_MUL ? "1" : "0";
}

void rv_declare_fold(rv_nest_writer *n, int value) {
    if (n->instructions[value].kind == RV_NEXT_IS) return;
    fold f = fold_of(n, value);
    const char *ways = f.ways > 1 ? rv_printed(n->cx, "[%d]", f.ways) : "";
    const char *lanes = f.lanes ? rv_printed(n->cx, "[%d]", f.lanes) : "";
    rv_line(n->page, "%s t%d%s%s;", rv_c_type(f.state), value, ways, lanes);
    if (has_extra(&f)) rv_line(n->page, "%s extra%d%s;", rv_c_type(f.extra), value, lanes);
    if (adds_by_tiles(&f)) rv_line(n->page, "i32 part%d = 0;", value);
    if (!gathers_items(&f)) return;
    int tile = n->loop_notes[f.own->loop].tile;
    bool is_padded = f.form == IN_WAYS && (n->loops[f.own->loop].limit || n->loop_notes[f.own->loop].extent % 16);
    rv_line(n->page, "%s items%d[%d];", rv_c_type(item_type(&f)), value, tile + 16 * is_padded);
    if (is_padded) rv_line(n->page, "for (int k = %d; k < %d; k++) items%d[k] = -0.0;", tile, tile + 16, value);
}

void rv_begin_fold(rv_nest_writer *n, int value) {
    if (n->instructions[value].kind == RV_NEXT_IS) return;
    fold f = fold_of(n, value);
    const char *start =
        f.form == AS_IT_GOES ? rv_value_text(n, f.own->in[f.own->kind == RV_SCAN_IS]) : identity_text(n, &f);
    if (f.ways > 1 && n->segment) rv_line(n->page, "UNROLLED");
    const char *each_way = f.ways > 1 ? rv_printed(n->cx, "for (int way = 0; way < %d; way++) ", f.ways) : "";
    rv_line(n->page, "%s%s = %s;", each_way, state_text(n, &f, "way"), start);
    if (has_extra(&f)) rv_line(n->page, "%s = %d;", extra_text(n, &f), f.form == WITH_GUESS);
}

/* How many of this tile's lanes the one before it has taken, or NULL if that is never any. */
static const char *seen_text(rv_nest_writer *n, int loop) {
    rv_loop_note *note = &n->loop_notes[loop];
    note->skips = true;
    return n->loops[loop].limit || note->extent % note->tile ? rv_printed(n->cx, "seen%d", loop) : NULL;
}

static const char *item_text(rv_nest_writer *n, const fold *f) {
    rv_ctx *cx = n->cx;
    rv_dtype type = !f->by_order ? item_type(f) : f->state == RV_I32 ? RV_F32 : RV_F64;
    const char *x = rv_value_text(n, f->own->in[0]), *name = rv_c_type(type);
    /* The type of an integer total holds every item. */
    x = rv_is_integer(f->items) && f->items != type ? rv_printed(cx, "(%s)%s", name, x)
                                                    : rv_cast_text(n, x, f->items, type);
    if (f->own->folding.skipnan && rv_is_float(type))
        x = rv_printed(cx, "unless_nan_%s(%s, %s)", name, x, rv_limit_text(cx, type, f->op == RV_MIN));
    /* Adding 0 makes the two zeros equal. */
    if (f->by_order)
        x = rv_printed(cx, "(%s)order_of_%s(%s(%s)%s)", rv_c_type(f->state), name, f->op == RV_MIN ? "-" : "", x,
                       f->form == WITH_PLACE ? " + 0" : "");
    else if (gathers_items(f) && f->op == RV_MIN)
        x = rv_printed(cx, "rule_bit_not_%s(%s)", name, x);
    bool may_repeat = f->op != RV_ADD && f->op != RV_BIT_XOR && !n->loops[f->own->loop].limit;
    const char *seen = f->is_along && !gathers_items(f) && !may_repeat ? seen_text(n, f->own->loop) : NULL;
    if (!seen) return x;
    name = rv_c_type(item_type(f));
    return rv_printed(cx, "rule_where_%s((int)k < %s, %s, %s)", name, seen, identity_text(n, f), x);
}

static const char *step_name(const fold *f) {
    bool is_float = rv_is_float(f->state);
    switch (f->by_order ? RV_MAX : f->op) {
    case RV_ADD: return is_float ? "add" : "unchecked_add";
    case RV_MUL: return is_float ? "mul" : "unchecked_mul";
    case RV_MIN: return "min";
    case RV_MAX: return "max";
    case RV_BIT_AND: return "bit_and";
    case RV_BIT_OR: return "bit_or";
    default: return "bit_xor";
    }
}

static void write_running_step(rv_nest_writer *n, const fold *f) {
    const rv_instruction *own = f->own;
    const char *state = state_text(n, f, ""), *type = rv_c_type(f->state);
    if (own->kind == RV_SCAN_IS) {
        const char *x = rv_cast_text(n, rv_value_text(n, own->in[0]), f->items, f->state);
        if (own->faulting_part == RV_NONE)
            rv_line(n->page, "%s = rule_%s_%s(%s, %s);", state, step_name(f), type, state, x);
        else
            rv_line(n->page, "%s = %s_%s(%s, %s, &%s);", state, f->op == RV_ADD ? "rule_add" : "product_of_two", type,
                    state, x, rv_fault_text(n, f->value, "u64"));
    }
    rv_define(n, f->value, rv_cast_text(n, state, f->state, own->dtype));
}

void rv_write_fold_step(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    fold f = fold_of(n, own->kind == RV_NEXT_IS ? own->in[0] : value);
    rv_page *page = n->page;
    if (own->kind == RV_NEXT_IS) {
        rv_line(page, "%s = %s;", state_text(n, &f, ""), rv_value_text(n, own->in[1]));
        return;
    }
    if (f.form == AS_IT_GOES) {
        write_running_step(n, &f);
        return;
    }
    bool counts = !gathers_items(&f) && (f.ways > 1 || f.form == WITH_PLACE);
    const char *at = counts ? rv_loop_text(n, own->loop) : "", *x = item_text(n, &f), *type = rv_c_type(f.state);
    const char *state = state_text(n, &f, rv_printed(n->cx, "%s & %d", at, f.ways - 1)), *extra = extra_text(n, &f);
    if (gathers_items(&f)) {
        rv_line(page, "items%d[k] = %s;", value, x);
    } else if (adds_by_tiles(&f)) {
        rv_line(page, "part%d += %s;", value, x);
    } else if (f.form == WITH_PLACE) {
        rv_line(page, "const bool wins%d = is_new_%s_%s(%s, %s);", value, step_name(&f), type, x, state);
        rv_line(page, "%s = rule_where_%s(wins%d, %s, %s);", state, type, value, x, state);
        rv_line(page, "%s = rule_where_%s(wins%d, (%s)%s, %s);", extra, rv_c_type(f.extra), value, rv_c_type(f.extra),
                at, extra);
    } else {
        rv_line(page, "%s = rule_%s_%s(%s, %s);", state, step_name(&f), type, state, x);
        if (f.form == BY_HALVES) rv_line(page, "%s += (%s)%s >> 32;", extra, type, x);
        if (f.form == WITH_GUESS) rv_line(page, "%s *= (f64)%s;", extra, x);
    }
}

/* Whether the first true, or the first false, leaves nothing else for its loop to do. */
static bool may_end_early(const rv_nest_writer *n, const fold *f) {
    for (const rv_instruction *other = n->instructions; other < n->instructions + n->nest->instruction_count; other++)
        if (other->faulting_part != RV_NONE || (other->loop == f->own->loop && other != f->own)) return false;
    return f->items == RV_BOOL && f->form == BY_RULE && (f->op == RV_BIT_AND || f->op == RV_BIT_OR);
}

void rv_end_tile_of_fold(rv_nest_writer *n, int value) {
    if (n->instructions[value].kind != RV_TOTAL_IS) return;
    fold f = fold_of(n, value);
    int loop = f.own->loop, tile = n->loop_notes[loop].tile, width = (int)rv_width(item_type(&f));
    const char *seen = gathers_items(&f) && f.form == IN_WAYS ? seen_text(n, loop) : NULL;
    n->at_first_lane = true;
    if (seen)
        rv_line(n->page, "add_in_16_ways(t%d, items%d + %s, %d, %d - %s);", value, value, seen, width, tile, seen);
    else if (gathers_items(&f) && f.form == IN_WAYS)
        rv_line(n->page, "add_in_16_ways(t%d, items%d, %d, %d);", value, value, width, tile);
    else if (gathers_items(&f))
        rv_line(n->page, "find_greatest_%s(&t%d, &extra%d, items%d, %d, %s);", rv_c_type(f.state), value, value, value,
                tile, rv_loop_text(n, loop));
    else if (adds_by_tiles(&f))
        rv_line(n->page, "t%d += (%s)part%d, part%d = 0;", value, rv_c_type(f.state), value, value);
    else if (may_end_early(n, &f) && tile < n->loop_notes[loop].extent)
        rv_line(n->page, "if (%st%d) break;", f.op == RV_BIT_AND ? "!" : "", value);
    n->at_first_lane = false;
}

static const char *total_text(rv_nest_writer *n, const fold *f) {
    rv_ctx *cx = n->cx;
    rv_dtype result = f->own->dtype;
    const char *state = state_text(n, f, "0"), *extra = extra_text(n, f), *type = rv_c_type(f->state);
    if (f->form == WITH_PLACE) return rv_printed(cx, "(%s)%s", rv_c_type(result), extra);
    if (f->by_order) {
        rv_dtype real = f->state == RV_I32 ? RV_F32 : RV_F64;
        state = rv_printed(cx, "plain_if_nan_%s(%swith_order_%s((u%s)%s))", rv_c_type(real), f->op == RV_MIN ? "-" : "",
                           rv_c_type(real), type + 1, state);
        return rv_cast_text(n, state, real, result);
    }
    if (f->form == IN_WAYS && f->ways > 1)
        state = rv_printed(cx, "SUM_OF_%d(t%d, %s)", f->ways, f->value, f->lanes ? "[k]" : "");
    const char *excess = rv_printed(cx, "excess_of_sum_%s(%s, %s)", type, state, extra);
    if (f->form == BY_HALVES && result == RV_F64) return rv_printed(cx, "(f64)%s * 0x1p64 + (f64)%s", excess, state);
    if (f->form == BY_HALVES) rv_line(n->page, "%s |= %s != 0;", rv_fault_text(n, f->value, "int"), excess);
    if (f->form == WITH_GUESS)
        rv_line(n->page, "%s |= fabs(%s - (f64)%s) > 0x1p62;", rv_fault_text(n, f->value, "int"), extra, state);
    return rv_cast_text(n, state, f->state, result);
}

void rv_finish_fold(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    if (own->kind != RV_TOTAL_IS && own->kind != RV_NEXT_IS) return;
    fold f = fold_of(n, own->kind == RV_NEXT_IS ? own->in[0] : value);
    rv_define(n, value, own->kind == RV_NEXT_IS ? state_text(n, &f, "") : total_text(n, &f));
}
