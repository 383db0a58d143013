/* Maps as calls of their rules, on single numbers or on a whole tile. */
#include "emit/writer.h"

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

bool rv_rule_takes_vectors(const rv_nest_writer *n, const rv_instruction *map) {
    return strstr(signature_of(n, map), "(v");
}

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
    return rv_printed(n->cx, "%s * %s + %s * %s /* over %s */", x, rv_float_text(n->cx, high, RV_F32), x,
                      rv_float_text(n->cx, low, RV_F32), rv_value_text(n, map->in[1]));
}

void rv_write_map(rv_nest_writer *n, int value) {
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
    rv_note_place(n, value);
    n->values[value].is_kept = true;
}
