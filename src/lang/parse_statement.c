/* Statements. An assignment's value is computed before its target, so the parser reads the right side first and then
 * goes back for the left. Only the last statement leaves a value on the stack. */
#include "lang/parser.h"

static bool is_separator(const rv_token *token) { return token->kind == RV_TOKEN_NEWLINE || rv_token_is(token, ";"); }

static const rv_token *skip_separators(const rv_token *token) {
    while (is_separator(token)) token++;
    return token;
}

static bool ends_statements(const rv_token *token) { return token->kind == RV_TOKEN_END || rv_token_is(token, "}"); }

static bool is_last_of_program(const rv_token *after) { return skip_separators(after)->kind == RV_TOKEN_END; }

/* The "=" of an assignment that starts here, or NULL. */
static const rv_token *find_equals(const rv_token *token) {
    bool is_name = token->kind == RV_TOKEN_NAME;
    if (!is_name && !rv_token_is(token, "[") && !rv_token_is(token, "{")) return NULL;
    token = rv_past(token);
    while (is_name && (rv_token_is(token, "[") || (rv_token_is(token, ".") && token[1].kind == RV_TOKEN_NAME)))
        token = rv_past(token + rv_token_is(token, "."));
    return rv_token_is(token, "=") ? token : NULL;
}

static bool pattern(rv_parser *in);

/* Assigns the part of the value on the stack that `step` takes from it. */
static bool take_part(rv_parser *in, const rv_token *at, rv_stack_step step) {
    return rv_emit_at(in, at, (rv_stack_step){.opcode = RV_DO_DUPLICATE}) && rv_emit_at(in, at, step) && pattern(in);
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
static bool pattern(rv_parser *in) {
    const rv_token *start = in->at;
    rv_stack_step step = {.opcode = RV_DO_DROP, .inputs = 1};
    if (rv_token_is(start, "[")) return list_pattern(in) && rv_emit_at(in, start, step);
    if (rv_token_is(start, "{")) return record_pattern(in) && rv_emit_at(in, start, step);
    step.opcode = RV_DO_STORE;
    return rv_parse_variable(in, &step.operand) && rv_emit_at(in, start, step);
}

/* part = NAME (subscripts | "." NAME) {subscripts | "." NAME} */
static bool part(rv_parser *in, bool leaves_variable) {
    const rv_token *name = in->at;
    rv_path path = {0};
    int slot;
    bool succeeded = rv_parse_variable(in, &slot);
    while (succeeded && !rv_token_is(in->at, "=")) {
        succeeded = rv_accept(in, ".")
                        ? rv_emit_constant(in, name, rv_parse_key(in)) && rv_extend_path(in, &path, RV_PATH_FIELD, 1)
                        : rv_parse_subscripts(in, &path);
    }
    if (!succeeded) return false;
    rv_stack_step update = {
        .opcode = RV_DO_UPDATE, .inputs = 1 + path.inputs, .operand = slot, .detail = rv_path_constant(in, &path)};
    if (!rv_emit_at(in, name, update)) return false;
    return !leaves_variable || rv_emit_at(in, name, (rv_stack_step){.opcode = RV_DO_LOAD, .operand = slot});
}

/* assignment = (pattern | part) "=" expression */
static bool assignment(rv_parser *in, const rv_token *equals) {
    const rv_token *target = in->at;
    in->at = equals + 1;
    if (!rv_parse_expression(in)) return false;
    const rv_token *after = in->at;
    bool is_last = is_last_of_program(after);
    in->at = target;
    if (rv_past(target) != equals) {
        if (!part(in, is_last)) return false;
    } else if ((is_last && !rv_emit_at(in, equals, (rv_stack_step){.opcode = RV_DO_DUPLICATE})) || !pattern(in)) {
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

/* Checks that a statement stops here, and moves to the next. */
static bool end_statement(rv_parser *in) {
    if (!is_separator(in->at) && !ends_statements(in->at)) {
        if (rv_token_is(in->at, "="))
            return rv_syntax_error(in, in->at, "only a name, a part of one or a pattern can be assigned");
        return rv_expected(in, "an operator or the end of the statement");
    }
    const rv_token *next = in->at + 1;
    if (in->at->kind == RV_TOKEN_NEWLINE && (rv_token_is(next, "-") || rv_token_is(next, "+")))
        return rv_syntax_error(in, next,
                               "a line that starts with - or + could continue the statement before it: "
                               "end that line with the operator, or with a semicolon");
    if (in->at->kind == RV_TOKEN_NEWLINE && next->kind == RV_TOKEN_SYMBOL && !strchr("([{}!~;", *next->text))
        return rv_syntax_error(in, next, "to continue a statement, end its line with the operator");
    in->at = skip_separators(in->at);
    return true;
}

/* statement = ["const" | "let"] assignment | expression */
static bool statement(rv_parser *in) {
    bool is_declared = rv_accept(in, "const") || rv_accept(in, "let");
    const rv_token *start = in->at, *equals = find_equals(start);
    if (equals) return assignment(in, equals) && end_statement(in);
    if (is_declared) return rv_syntax_error(in, start, "const and let must be followed by an assignment");
    if (rv_token_is(start, "return"))
        return rv_syntax_error(in, start, "return belongs at the end of a lambda's braces");
    if (!rv_parse_expression(in) || !end_statement(in)) return false;
    bool is_last = in->at->kind == RV_TOKEN_END;
    if (mark_update(in, start, is_last))
        return is_last || rv_emit_at(in, start, (rv_stack_step){.opcode = RV_DO_DROP, .inputs = 1});
    if (rv_token_is(in->at, "}")) return rv_syntax_error(in, start, "a lambda's braces must end with return");
    return is_last || rv_syntax_error(in, start, RV_NO_EFFECT);
}

/* program = statement {separator statement} */
bool rv_parse_statements(rv_parser *in) {
    in->at = skip_separators(in->at);
    do {
        if (!statement(in)) return false;
    } while (in->at->kind != RV_TOKEN_END);
    return true;
}

/* block = "{" {statement separator} "return" expression "}" */
bool rv_parse_block(rv_parser *in) {
    const rv_token *brace = in->at;
    if (brace->partner > 1 && rv_token_is(brace + 2, ":"))
        return rv_syntax_error(in, brace,
                               "braces after => hold statements; for a record, add parentheses: x => ({a: x})");
    in->at = skip_separators(brace + 1);
    while (!rv_accept(in, "return")) {
        if (rv_token_is(in->at, "}")) return rv_syntax_error(in, in->at, "a lambda's braces must end with return");
        if (!statement(in)) return false;
    }
    if (!rv_parse_expression(in) || !end_statement(in)) return false;
    return rv_accept(in, "}") || rv_syntax_error(in, in->at, "nothing can follow return");
}
