/* Assignments, and expressions as statements. An assignment's value is computed before its target, so the parser reads
 * the right side first and then goes back for the left. Only the last statement leaves a value on the stack. */
#include "lang/parser.h"

/* The "=" of an assignment that starts here, or the operator of a compound one, or NULL. */
static const rv_token *find_equals(const rv_token *token) {
    bool is_name = token->kind == RV_TOKEN_NAME;
    if (!is_name && !rv_token_is(token, "[") && !rv_token_is(token, "{")) return NULL;
    token = rv_past(token);
    while (is_name && (rv_token_is(token, "[") || (rv_token_is(token, ".") && token[1].kind == RV_TOKEN_NAME)))
        token = rv_past(token + rv_token_is(token, "."));
    return rv_token_is(token, "=") || (is_name && rv_starts_compound(token)) ? token : NULL;
}

/* Assigns the part of the value on the stack that `step` takes from it. */
static bool take_part(rv_parser *in, const rv_token *at, rv_stack_step step) {
    return rv_emit_at(in, at, (rv_stack_step){.opcode = RV_DO_DUPLICATE}) && rv_emit_at(in, at, step) &&
           rv_parse_pattern(in);
}

/* list pattern = "[" pattern {"," pattern} [","] "]" */
static bool list_pattern(rv_parser *in) {
    const rv_token *bracket = in->at++, *closing = bracket + bracket->partner;
    rv_stack_step item = {.opcode = RV_DO_ITEM, .inputs = 1, .detail = 1};
    for (const rv_token *token = in->at; token < closing - 1; token = rv_past(token))
        item.detail += rv_token_is(token, ",");
    for (; item.operand < item.detail; item.operand++)
        if (!take_part(in, bracket, item) || !rv_end_item(in, "]")) return false;
    return rv_expect(in, "]");
}

/* record pattern = "{" {(NAME | key ":" pattern) ","} "}" */
static bool record_pattern(rv_parser *in) {
    for (in->at++; !rv_accept(in, "}");) {
        const rv_token *key = in->at;
        rv_stack_step field = {
            .opcode = RV_DO_FIELD, .inputs = 1, .operand = rv_add_constant(&in->out, rv_parse_key(in))};
        if (rv_failed(in->cx)) return false;
        if (!rv_accept(in, ":")) in->at = key;
        if (!take_part(in, key, field) || !rv_end_item(in, "}")) return false;
    }
    return true;
}

/* pattern = NAME | list pattern | record pattern */
bool rv_parse_pattern(rv_parser *in) {
    const rv_token *start = in->at;
    rv_stack_step step = {.opcode = RV_DO_DROP, .inputs = 1};
    if (rv_token_is(start, "[")) return list_pattern(in) && rv_emit_at(in, start, step);
    if (rv_token_is(start, "{")) return record_pattern(in) && rv_emit_at(in, start, step);
    step.opcode = RV_DO_STORE;
    return rv_parse_variable(in, &step.operand) && rv_emit_at(in, start, step);
}

/* target = NAME {subscripts | "." NAME}
 * Emits the parts of the path, and gives the step that would assign to it. */
static bool target(rv_parser *in, const rv_token *end, rv_stack_step *assign) {
    const rv_token *name = in->at;
    rv_path path = {0};
    int slot = 0;
    bool succeeded = rv_parse_variable(in, &slot);
    while (succeeded && in->at != end) {
        succeeded = rv_accept(in, ".")
                        ? rv_emit_constant(in, name, rv_parse_key(in)) && rv_extend_path(in, &path, RV_PATH_FIELD, 1)
                        : rv_parse_subscripts(in, &path);
    }
    *assign = (rv_stack_step){.opcode = path.length ? RV_DO_UPDATE : RV_DO_STORE,
                              .inputs = 1 + path.inputs,
                              .operand = slot,
                              .detail = path.length ? rv_path_constant(in, &path) : 0};
    return succeeded;
}

static bool assign_target(rv_parser *in, const rv_token *name, rv_stack_step assign, bool leaves_variable) {
    rv_stack_step load = {.opcode = RV_DO_LOAD, .operand = assign.operand};
    return rv_emit_at(in, name, assign) && (!leaves_variable || rv_emit_at(in, name, load));
}

/* compound = target OPERATOR "=" expression
 * The subscripts are computed once, and stay on the stack for the assignment. */
static bool compound(rv_parser *in, const rv_token *sign, bool is_last) {
    const rv_token *name = in->at;
    rv_stack_step assign;
    if (!target(in, sign, &assign)) return false;
    assign.is_compound = true;
    rv_stack_step read = {.opcode = assign.opcode == RV_DO_UPDATE ? RV_DO_PART : RV_DO_LOAD,
                          .operand = assign.operand,
                          .detail = assign.detail,
                          .named = assign.inputs - 1};
    in->at = sign + 2;
    return rv_emit_at(in, name, read) && rv_parse_expression(in) && rv_emit_operator(in, sign) &&
           assign_target(in, name, assign, is_last);
}

static bool is_call_of(const rv_parser *in, const char *function) {
    const rv_stack_step *call = rv_step_at(&in->out, rv_next_step(&in->out) - 1);
    const char *text = in->source + call->offset;
    return rv_calls_variable(call->opcode) &&
           rv_token_is(&(rv_token){.text = text, .bytes = rv_name_bytes(text)}, function);
}

/* Whether each subscript is one name or literal, so that computing it again costs nothing and gives the same. */
static bool is_plain_target(const rv_token *name, const rv_token *equals) {
    for (const rv_token *token = name; token < equals; token = rv_past(token)) {
        bool is_negative = token->partner == 3 && rv_starts_literal(token + 1) && rv_token_is(token + 1, "-");
        if (token->partner && !is_negative &&
            (token->partner != 2 || token[1].kind == RV_TOKEN_SYMBOL || rv_token_is(token + 1, "newaxis")))
            return false;
    }
    return name->kind == RV_TOKEN_NAME;
}

/* Whether the call after the = has the target's variable as its first argument, or as its receiver. */
static bool passes_target(const rv_token *name, const rv_token *equals) {
    const rv_token *first = equals + (rv_token_is(equals + 2, "(") ? 3 : 1);
    return first->bytes == name->bytes && memcmp(first->text, name->text, (size_t)name->bytes) == 0;
}

/* In x = concat(x, ...) or r.a = set(r.a, ...), the target lets go before the call, which can then work in place. */
static bool release_before_call(rv_parser *in, const rv_token *name, const rv_token *equals) {
    if (!(is_call_of(in, "concat") || is_call_of(in, "set")) || !is_plain_target(name, equals) ||
        !passes_target(name, equals))
        return true;
    rv_stack_step call = rv_take_back(&in->out), assign;
    in->at = name;
    if (!target(in, equals, &assign)) return false;
    rv_emit_at(in, name,
               (rv_stack_step){.opcode = RV_DO_RELEASE,
                               .inputs = assign.inputs - 1,
                               .operand = assign.operand,
                               .detail = in->out.draft.loop != NULL});
    rv_emit(&in->out, call);
    return !rv_failed(in->cx);
}

/* assignment = (pattern | target) "=" expression */
static bool assignment(rv_parser *in, const rv_token *equals, bool is_last) {
    const rv_token *start = in->at;
    in->at = equals + 1;
    if (!rv_parse_expression(in)) return false;
    const rv_token *after = in->at;
    if (!release_before_call(in, start, equals)) return false;
    in->at = start;
    rv_stack_step assign;
    if (rv_past(start) != equals) {
        if (!target(in, equals, &assign) || !assign_target(in, start, assign, is_last)) return false;
    } else if ((is_last && !rv_emit_at(in, equals, (rv_stack_step){.opcode = RV_DO_DUPLICATE})) ||
               !rv_parse_pattern(in)) {
        return false;
    }
    in->at = after;
    return true;
}

/* If the statement from `start` is set(x, ...), x.set(...) or A.set(x, ...), marks its call to assign x. */
static bool mark_update(rv_parser *in, const rv_token *start, bool is_last) {
    rv_stack_step *call = rv_step_at(&in->out, rv_next_step(&in->out) - 1);
    bool is_method = call->opcode == RV_DO_CALL_METHOD;
    const rv_token *name = is_method ? start + 2 : start, *first = name + 2;
    if ((!is_method && call->opcode != RV_DO_CALL_NAME) || name->text - in->source != call->offset) return false;
    if (!rv_token_is(name, "set") && !rv_token_is(name, "subarray")) return false;

    bool takes_variable = first->kind == RV_TOKEN_NAME && !rv_starts_literal(first) && rv_token_is(first + 1, ",") &&
                          (!is_method || rv_token_is(start, "A"));
    if (!takes_variable && call->receiver == RV_NO_SLOT) return false;
    call->target = takes_variable ? rv_slot_for(&in->out, first->text, (size_t)first->bytes) : RV_NO_SLOT;
    call->is_statement = true;
    call->must_assign = !is_last;
    rv_note_assignment(&in->out, takes_variable ? call->target : call->receiver);
    return true;
}

/* simple statement = ["const" | "let"] assignment | compound | expression */
bool rv_parse_simple_statement(rv_parser *in, bool is_last) {
    bool is_declared = rv_accept(in, "const") || rv_accept(in, "let");
    const rv_token *start = in->at, *equals = find_equals(start);
    if (equals && rv_token_is(equals, "=")) return assignment(in, equals, is_last) && rv_check_statement_end(in);
    if (is_declared) return rv_syntax_error(in, start, "const and let must be followed by an assignment");
    if (equals) return compound(in, equals, is_last) && rv_check_statement_end(in);
    if (!rv_parse_expression(in) || !rv_check_statement_end(in)) return false;
    if (mark_update(in, start, is_last) || is_call_of(in, "assert") || is_call_of(in, "show"))
        return is_last || rv_emit_at(in, start, (rv_stack_step){.opcode = RV_DO_DROP, .inputs = 1});
    const rv_token *next = in->at;
    while (next->kind == RV_TOKEN_NEWLINE || rv_token_is(next, ";")) next++;
    if (rv_token_is(next, "}") && in->out.draft.index > 0 && !in->out.draft.loop)
        return rv_syntax_error(in, start, "a lambda's braces must end with return");
    return is_last || rv_syntax_error(in, start, RV_NO_EFFECT);
}
