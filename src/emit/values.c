/* Instructions as C expressions. Instruction 7 has its value in v7, and gathers its faults in fault7. */
#include "emit/writer.h"
#include "kernels/convert.h"

#include <math.h>
#include <string.h>

enum { WHOLE_VECTORS = 16 /* lanes, under any instruction set */ };

static const struct {
    const rv_rule *rule;
    const char *name;
} rules[] = {
#define RULE(name, ...) {&rv_##name##_rule, #name},
#include "kernels/rules/list.h"
};

static rv_dtype operand_type(const rv_nest_writer *n, const rv_instruction *map) {
    return n->instructions[map->in[map->rule->op == RV_WHERE]].dtype;
}

/* Such as "add_f32". */
static const char *rule_name(const rv_nest_writer *n, const rv_instruction *map) {
    int i = 0;
    while (rules[i].rule != map->rule) i++;
    return rv_printed(n->cx, "%s_%s", rules[i].name, rv_c_type(operand_type(n, map)));
}

/* Its signature tells how a rule is to be called. */
static const char *signature_of(const rv_nest_writer *n, const rv_instruction *map) {
    const char *name = rv_printed(n->cx, "rule_%s", rule_name(n, map)), *text = rv_excerpt_of(n->w->excerpts, name);
    if (!text) rv_fail(n->cx, RV_ERROR_TYPE, "the rule %s cannot be written as C", name);
    return text ? rv_printed(n->cx, "%.*s", (int)strcspn(text, "{"), text) : "";
}

void rv_study_values(rv_nest_writer *n) {
    const rv_convert_kernels *converts = rv_convert_for(n->cx->isa);
    for (int i = 0; i < n->nest->instruction_count; i++) {
        const rv_instruction *own = &n->instructions[i];
        rv_value_note *note = &n->values[i];
        *note = (rv_value_note){.takes_vectors = own->kind == RV_MAP_IS && strstr(signature_of(n, own), "(v")};
        if (own->kind == RV_LOAD_IS && n->w->stages[own->stage].is_number) {
            note->is_number = true;
            note->number.u64 = rv_bits_given(n->w->bound, own->stage);
        } else if (own->kind == RV_CAST_IS && own->faulting_part == RV_NONE && n->values[own->in[0]].is_number) {
            note->is_number = true;
            converts->cast(&note->number, own->dtype, &n->values[own->in[0]].number, n->instructions[own->in[0]].dtype,
                           1);
        }
    }
}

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

static void note_place(rv_nest_writer *n, int value) {
    n->values[value].segment = n->segment;
    n->values[value].block = n->block;
}

void rv_define(rv_nest_writer *n, int value, const char *expression) {
    note_place(n, value);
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

/* Casts. */

static bool is_half(rv_dtype dtype) { return dtype == RV_F16 || dtype == RV_BF16; }

static const char *float_text(rv_ctx *cx, double value, rv_dtype dtype) {
    rv_element element = dtype == RV_F32 ? (rv_element){.f32 = (float)value} : (rv_element){.f64 = value};
    return rv_as_number(cx, &element, dtype);
}

const char *rv_limit_text(rv_ctx *cx, rv_dtype dtype, bool is_greatest) {
    if (rv_is_float(dtype)) return is_greatest ? "INFINITY" : "-INFINITY";
    uint64_t limit = is_greatest ? rv_greatest(dtype) : (uint64_t)rv_least(dtype);
    return rv_as_number(cx, &limit, is_greatest ? RV_U64 : RV_I64);
}

/* An integer, brought into the range of another dtype. */
static const char *saturated(rv_ctx *cx, const char *x, rv_dtype from, rv_dtype to) {
    if (rv_least(to) <= rv_least(from) && rv_greatest(to) >= rv_greatest(from)) return x;
    return rv_printed(cx, "within_%s(%s, %s, %s)", rv_c_type(from), x,
                      rv_limit_text(cx, rv_least(to) > rv_least(from) ? to : from, false),
                      rv_limit_text(cx, rv_greatest(to) < rv_greatest(from) ? to : from, true));
}

static const char *truncated(rv_ctx *cx, const char *x, rv_dtype from, rv_dtype to) {
    double beyond = (double)rv_greatest(to) + 1;
    double high = from == RV_F32 ? nextafterf((float)beyond, 0) : nextafter(beyond, 0);
    bool reaches_greatest = (uint64_t)high == rv_greatest(to);
    const char *whole = rv_printed(cx, "(%s)%swithin_%s(%s, %s, %s)", rv_c_type(to), rv_width(to) < 4 ? "(i32)" : "",
                                   rv_c_type(from), x, float_text(cx, (double)rv_least(to), from),
                                   float_text(cx, reaches_greatest ? floor(high) : high, from));
    if (reaches_greatest) return whole;
    return rv_printed(cx, "(%s >= %s ? (%s)%s : %s)", x, float_text(cx, beyond, from), rv_c_type(to),
                      rv_limit_text(cx, to, true), whole);
}

const char *rv_cast_text(rv_nest_writer *n, const char *x, rv_dtype from, rv_dtype to) {
    rv_ctx *cx = n->cx;
    if (from == to) return x;
    if (is_half(from)) return rv_cast_text(n, rv_printed(cx, "rv_from_%s(%s)", rv_dtype_name(from), x), RV_F32, to);
    if (to == RV_BOOL) return rv_printed(cx, "(b8)(%s != 0)", x);
    if (from == RV_BOOL && !is_half(to)) return rv_printed(cx, "(%s)(%s != 0)", rv_c_type(to), x);
    if (is_half(to)) {
        if (from == RV_I64 || from == RV_U64) x = rv_printed(cx, "sticky_%s(%s)", rv_c_type(from), x);
        x = from == RV_F32 || rv_width(from) < 4 ? rv_cast_text(n, x, from, RV_F32)
                                                 : rv_printed(cx, "rounded_to_odd(%s)", x);
        return rv_printed(cx, "rv_to_%s(%s)", rv_dtype_name(to), x);
    }
    if (rv_is_float(from) && !rv_is_float(to)) return truncated(cx, x, from, to);
    return rv_printed(cx, "(%s)%s", rv_c_type(to), rv_is_float(to) ? x : saturated(cx, x, from, to));
}

static const char *refusal_text(rv_nest_writer *n, const char *x, rv_dtype from, rv_dtype to) {
    rv_ctx *cx = n->cx;
    if (is_half(from)) return refusal_text(n, rv_cast_text(n, x, from, RV_F32), RV_F32, to);
    if (rv_is_float(to)) {
        rv_dtype wide = rv_is_float(from) ? from : RV_F64;
        return rv_printed(cx, "is_finite_past_%s(%s, %s)", rv_c_type(wide), rv_cast_text(n, x, from, wide),
                          float_text(cx, rv_float_limit(to), RV_F64));
    }
    if (!rv_is_float(from)) return rv_printed(cx, "%s != %s", saturated(cx, x, from, to), x);
    return rv_printed(cx, "!is_whole_within_%s(%s, %s, %s)", rv_c_type(from), x,
                      float_text(cx, (double)rv_least(to), from), float_text(cx, (double)rv_greatest(to) + 1, from));
}

static void write_cast(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    rv_dtype from = n->instructions[own->in[0]].dtype;
    const char *x = rv_value_text(n, own->in[0]);
    if (own->faulting_part != RV_NONE && from != RV_BOOL && rv_may_refuse(own->dtype, from))
        rv_line(n->page, "%s |= %s;", rv_fault_text(n, value, "int"), refusal_text(n, x, from, own->dtype));
    rv_define(n, value,
              own->is_exact ? rv_printed(n->cx, "(%s)%s", rv_c_type(own->dtype), x)
                            : rv_cast_text(n, x, from, own->dtype));
}

/* Maps. */

/* The last argument of a rule that can fault. */
static const char *fault_argument(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    if (!strstr(signature_of(n, own), "*fault")) return "";
    return rv_printed(n->cx, ", &%s", rv_fault_text(n, value, rv_width(own->dtype) == 8 ? "u64" : "u32"));
}

/* Defines a function that gives a rule on vectors either arrays or single numbers, and returns its name. */
static const char *adapter_for(rv_nest_writer *n, const rv_instruction *map, bool on_arrays) {
    rv_ctx *cx = n->cx;
    rv_page *page = n->w->helpers;
    const char *rule = rule_name(n, map), *type = rv_c_type(map->dtype);
    const char *name = rv_printed(cx, "%s_%s", on_arrays ? "each" : "one", rule);
    if (strstr(rv_page_text(page), rv_printed(cx, " %s(", name))) return name;
    bool faults = strstr(signature_of(n, map), "*fault");
    int bits = 8 * (int)rv_width(map->dtype);
    rv_page parameters = {.cx = cx}, arguments = {.cx = cx};
    for (int i = 0; i < map->rule->arity; i++) {
        rv_print(&parameters, on_arrays ? "%sconst %s *%c" : "%s%s %c", i ? ", " : "", type, 'a' + i);
        rv_print(&arguments, on_arrays ? "%s*(const v%s *)(%c + k)" : "%ssplat_%s(%c)", i ? ", " : "", type, 'a' + i);
    }
    const char *call = rv_printed(cx, "rule_%s(%s%s)", rule, rv_page_text(&arguments), faults ? ", &faults" : "");
    const char *last = faults ? rv_printed(cx, ", u%d *fault", bits) : "";
    if (on_arrays)
        rv_line(page, "static inline void %s(%s *restrict out, int count, %s%s) {", name, type,
                rv_page_text(&parameters), last);
    else
        rv_line(page, "static inline %s %s(%s%s) {", type, name, rv_page_text(&parameters), last);
    if (faults) rv_line(page, "vu%d faults = {0};", bits);
    if (on_arrays)
        rv_line(page, "for (int k = 0; k < count; k += LANES(%s)) *(v%s *)(out + k) = %s;", type, type, call);
    else
        rv_line(page, "const %s result = FIRST_LANE(%s);", type, call);
    if (faults) rv_line(page, "*fault |= any_lane_u%d(faults);", bits);
    if (!on_arrays) rv_line(page, "return result;");
    rv_line(page, "}\n");
    return name;
}

/* Whether neighbouring results might be a difference and a sum of products: see UNFUSED. */
static bool may_alternate(const rv_nest_writer *n, int product) {
    int subtractions = 0, outputs = 0, sums = 0;
    for (const rv_instruction *own = n->instructions; own < n->instructions + n->nest->instruction_count; own++) {
        subtractions += own->kind == RV_MAP_IS && (own->rule->op == RV_SUB || own->rule->op == RV_NEG);
        sums += (own->in[0] == product || own->in[1] == product) &&
                (own->kind == RV_MAP_IS ? own->rule->op == RV_ADD || own->rule->op == RV_SUB || own->rule->op == RV_NEG
                                        : own->kind == RV_TOTAL_IS);
        outputs += own->kind == RV_STORE_IS || own->kind == RV_TOTAL_IS || own->kind == RV_NEXT_IS;
    }
    return sums && subtractions && outputs > 1;
}

/* The operand of a product that is such a constant, or RV_NONE. */
static int hidden_factor(const rv_nest_writer *n, const rv_instruction *map) {
    if (map->rule != &rv_unchecked_mul_rule || rv_width(map->dtype) == 8 || rv_lanes_among(n, map->loops) == RV_NONE)
        return RV_NONE;
    for (int i = 0; i < 2; i++)
        if (n->values[map->in[i]].is_number &&
            __builtin_popcountll((uint64_t)rv_load_number(&n->values[map->in[i]].number, map->dtype).i) > 1)
            return i;
    return RV_NONE;
}

void rv_write_factors(rv_nest_writer *n) {
    for (int i = 0; i < n->nest->instruction_count; i++) {
        const rv_instruction *own = &n->instructions[i];
        const char *type = rv_c_type(own->dtype);
        if (hidden_factor(n, own) != RV_NONE)
            rv_line(n->page, "const %s factor%d = hidden_%s(%s);", type, i, type,
                    rv_value_text(n, own->in[hidden_factor(n, own)]));
    }
}

/* A byte over a constant, as two products, if that gives the same bits for every byte; or else NULL. The first has so
 * few bits that it is exact, and the second is what is left of the reciprocal. */
static const char *quotient_text(rv_nest_writer *n, const rv_instruction *map) {
    if (map->rule != &rv_div_rule || map->dtype != RV_F32 || !n->values[map->in[1]].is_number) return NULL;
    const rv_instruction *cast = &n->instructions[map->in[0]];
    if (cast->kind != RV_CAST_IS || n->instructions[cast->in[0]].dtype != RV_U8) return NULL;
    int exponent;
    const float divisor = n->values[map->in[1]].number.f32;
    if (!isnormal(divisor) || frexpf(divisor, &exponent) <= 0.5F) return NULL;
    const float high = (float)ldexp(floor(ldexp(1.0 / divisor, exponent + 15)), -exponent - 15);
    const float low = (float)(1.0 / divisor - high);
    for (int byte = 0; byte < 256; byte++)
        if ((float)byte * high + (float)byte * low != (float)byte / divisor) return NULL;
    const char *x = rv_value_text(n, map->in[0]);
    return rv_printed(n->cx, "%s * %s + %s * %s /* over %s */", x, float_text(n->cx, high, RV_F32), x,
                      float_text(n->cx, low, RV_F32), rv_value_text(n, map->in[1]));
}

static void write_map(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    const char *quotient = quotient_text(n, own);
    if (quotient) {
        rv_define(n, value, quotient);
        return;
    }
    bool unfuses = own->rule->op == RV_MUL && rv_is_float(own->dtype) && may_alternate(n, value);
    rv_page call = {.cx = n->cx};
    if (rv_takes_vectors(n, own))
        rv_print(&call, "%s(", adapter_for(n, own, false));
    else
        rv_print(&call, "%srule_%s(", unfuses ? "UNFUSED(" : "", rule_name(n, own));
    for (int i = 0; i < own->rule->arity; i++)
        rv_print(&call, "%s%s%s", i ? ", " : "",
                 i == hidden_factor(n, own) ? rv_printed(n->cx, "factor%d", value) : rv_value_text(n, own->in[i]),
                 !i && own->rule->op == RV_WHERE ? " != 0" : "");
    rv_print(&call, "%s)%s", fault_argument(n, value), unfuses ? ")" : "");
    rv_define(n, value, rv_page_text(&call));
}

/* An operand as an array of whole vectors. Any padding repeats its first element, and so adds no fault. */
static const char *array_text(rv_nest_writer *n, int user, int index, int tile) {
    int value = n->instructions[user].in[index];
    const rv_instruction *own = &n->instructions[value];
    const char *element = rv_value_text(n, value);
    if (tile >= WHOLE_VECTORS && n->values[value].is_kept) return rv_printed(n->cx, "v%d", value);
    if (tile >= WHOLE_VECTORS && own->kind == RV_LOAD_IS && !n->values[value].is_number &&
        rv_is_written_in_place(n, value))
        return rv_printed(n->cx, "&%s", rv_first_load_text(n, own));
    const char *name = rv_printed(n->cx, "%s%d", index ? "right" : "left", user);
    rv_line(n->page, "%s %s[%lld];", rv_c_type(own->dtype), name, LONG(rv_greater(tile, WHOLE_VECTORS)));
    rv_line(n->page, "for (ptrdiff_t k = 0; k < %d; k++) %s[k] = %s;", tile, name, element);
    if (tile < WHOLE_VECTORS)
        rv_line(n->page, "for (int k = %d; k < %d; k++) %s[k] = %s[0];", tile, WHOLE_VECTORS, name, name);
    return name;
}

void rv_write_on_tile(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    int tile = n->loop_notes[rv_lanes_among(n, own->loops)].tile;
    rv_page operands = {.cx = n->cx};
    n->segment = ++n->next_number;
    for (int i = 0; i < own->rule->arity; i++) rv_print(&operands, ", %s", array_text(n, value, i, tile));
    rv_line(n->page, "%s(v%d, %lld%s%s);", adapter_for(n, own, true), value, LONG(rv_greater(tile, WHOLE_VECTORS)),
            rv_page_text(&operands), fault_argument(n, value));
    note_place(n, value);
    n->values[value].is_kept = true;
}

/* Memory. */

static void write_fetch(rv_nest_writer *n, int value) {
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
                LONG(n->sizes[rv_shape(&n->plan->outline, stage->part)[stage->key_rank - 1]]),
                LONG(n->sizes[stage->size]));
}

static void write_store(rv_nest_writer *n, const rv_instruction *store) {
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

void rv_write_instruction(rv_nest_writer *n, int value) {
    const rv_instruction *own = &n->instructions[value];
    if (rv_is_written_in_place(n, value)) return;
    n->values[value].scope = n->scope;
    switch (own->kind) {
    case RV_LOAD_IS: rv_define(n, value, rv_load_text(n, own)); break;
    case RV_FETCH_IS: write_fetch(n, value); break;
    case RV_POSITION_IS:
        rv_define(n, value, rv_printed(n->cx, "(%s)(%s)", rv_c_type(own->dtype), rv_position_text(n, own->position)));
        break;
    case RV_MAP_IS: write_map(n, value); break;
    case RV_CAST_IS: write_cast(n, value); break;
    case RV_STORE_IS: write_store(n, own); break;
    case RV_TOTAL_IS:
    case RV_SCAN_IS:
    case RV_CARRY_IS:
    case RV_NEXT_IS: rv_write_fold_step(n, value); break;
    }
}
