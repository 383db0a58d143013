/* Operands: names, lists, records and parentheses, and the calls, fields and subscripts that follow them. */
#include "lang/parser.h"

/* list = "[" {expression ","} "]" */
static bool list(rv_parser *in) {
    const rv_token *bracket = in->at++;
    int count = 0;
    for (; !rv_accept(in, "]"); count++)
        if (!rv_parse_expression(in) || !rv_end_item(in, "]")) return false;
    return rv_emit_at(in, bracket, (rv_stack_step){.opcode = RV_DO_LIST, .inputs = count});
}

static bool load(rv_parser *in) {
    const rv_token *name = in->at;
    bool is_a = rv_token_is(name, "A") && rv_token_is(name + 1, ".");
    rv_stack_step step = {.opcode = is_a ? RV_DO_LOAD_A : RV_DO_LOAD};
    return rv_parse_variable(in, &step.operand) && rv_emit_at(in, name, step);
}

/* field = "..." expression | key ":" expression | NAME */
static bool field(rv_parser *in) {
    const rv_token *key = in->at;
    if (rv_accept(in, "..."))
        return rv_emit_at(in, key, (rv_stack_step){.opcode = RV_DO_NOTHING}) && rv_parse_expression(in);
    if (!rv_emit_constant(in, key, rv_parse_key(in))) return false;
    if (key->kind == RV_TOKEN_STRING || rv_token_is(in->at, ":")) return rv_expect(in, ":") && rv_parse_expression(in);
    in->at = key;
    return load(in);
}

/* record = "{" {field ","} "}" */
static bool record(rv_parser *in) {
    const rv_token *brace = in->at++;
    int count = 0;
    for (; !rv_accept(in, "}"); count++)
        if (!field(in) || !rv_end_item(in, "}")) return false;
    return rv_emit_at(in, brace, (rv_stack_step){.opcode = RV_DO_RECORD, .inputs = 2 * count});
}

static bool is_named_argument(const rv_token *token) {
    return token->kind == RV_TOKEN_NAME && rv_token_is(token + 1, "=");
}

/* Adds the names of a call's arguments as consecutive constants, and returns the first. */
static int argument_names(rv_parser *in, const rv_token *parenthesis) {
    int first = in->out.constants.count;
    for (const rv_token *token = parenthesis + 1; token < parenthesis + parenthesis->partner; token = rv_past(token))
        if (is_named_argument(token))
            rv_add_constant(&in->out, rv_string_sized(in->cx, token->text, (size_t)token->bytes));
    return first;
}

/* arguments = "(" {expression ","} {NAME "=" expression ","} ")" */
static bool arguments(rv_parser *in, const rv_token *callee, rv_stack_step call) {
    const rv_token *parenthesis = in->at++;
    for (; !rv_accept(in, ")"); call.inputs++) {
        if (is_named_argument(in->at)) {
            in->at += 2;
            call.named++;
        } else if (call.named) {
            return rv_syntax_error(in, in->at, "an argument without a name cannot follow a named one");
        }
        if (!rv_parse_expression(in) || !rv_end_item(in, ")")) return false;
    }
    if (call.named) call.detail = argument_names(in, parenthesis);
    return rv_emit_at(in, callee, call);
}

static bool ends_subscript(const rv_token *token) { return rv_token_is(token, ",") || rv_token_is(token, "]"); }

static bool slice_part(rv_parser *in) {
    bool is_left_out = rv_token_is(in->at, ":") || ends_subscript(in->at);
    return is_left_out ? rv_emit_at(in, in->at, (rv_stack_step){.opcode = RV_DO_NOTHING}) : rv_parse_expression(in);
}

/* subscript = "..." | "newaxis" | expression | [expression] ":" [expression] [":" [expression]] */
static bool subscript(rv_parser *in, rv_path *path) {
    if (rv_accept(in, "...")) return rv_extend_path(in, path, RV_PATH_ELLIPSIS, 0);
    if (ends_subscript(in->at)) return rv_expected(in, "an index");
    if (ends_subscript(in->at + 1) && rv_accept(in, "newaxis")) return rv_extend_path(in, path, RV_PATH_NEW_AXIS, 0);
    if (!slice_part(in)) return false;
    if (!rv_accept(in, ":")) return rv_extend_path(in, path, RV_PATH_AT, 1);
    if (!slice_part(in)) return false;
    if (!ends_subscript(in->at) && !rv_expect(in, ":")) return false;
    return slice_part(in) && rv_extend_path(in, path, RV_PATH_SLICE, 3);
}

/* subscripts = "[" subscript {"," subscript} [","] "]" */
bool rv_parse_subscripts(rv_parser *in, rv_path *path) {
    in->at++;
    do {
        if (!subscript(in, path) || !rv_end_item(in, "]")) return false;
    } while (!rv_accept(in, "]"));
    return rv_extend_path(in, path, RV_PATH_CLOSE, 0);
}

static bool indexing(rv_parser *in) {
    const rv_token *bracket = in->at;
    rv_path path = {0};
    if (!rv_parse_subscripts(in, &path)) return false;
    rv_stack_step step = {.opcode = RV_DO_INDEX, .inputs = 1 + path.inputs, .detail = rv_path_constant(in, &path)};
    return rv_emit_at(in, bracket, step);
}

/* member = NAME [arguments] */
static bool member(rv_parser *in) {
    const rv_token *name = in->at;
    if (name->kind != RV_TOKEN_NAME) return rv_expected(in, "a name after the dot");
    if (!rv_token_is(name + 1, "(")) {
        int constant = rv_add_constant(&in->out, rv_parse_key(in));
        return rv_emit_at(in, name, (rv_stack_step){.opcode = RV_DO_FIELD, .inputs = 1, .operand = constant});
    }
    const rv_stack_step *before = rv_step_at(&in->out, rv_next_step(&in->out) - 1);
    bool follows_name = before->opcode == RV_DO_LOAD || before->opcode == RV_DO_LOAD_A;
    rv_stack_step call = {
        .opcode = RV_DO_CALL_METHOD, .inputs = 1, .receiver = follows_name ? before->operand : RV_NO_SLOT};
    call.operand = rv_slot_for(&in->out, name->text, (size_t)name->bytes);
    in->at++;
    return arguments(in, name, call);
}

/* primary = literal | list | record | "(" expression ")" | NAME [arguments] */
static bool primary(rv_parser *in) {
    const rv_token *start = in->at;
    if (rv_starts_literal(start)) return rv_emit_constant(in, start, rv_parse_literal(in));
    if (rv_token_is(start, "[")) return list(in);
    if (rv_token_is(start, "{")) return record(in);
    if (rv_accept(in, "(")) return rv_parse_expression(in) && rv_expect(in, ")");
    if (start->kind != RV_TOKEN_NAME) return rv_expected(in, "a value");
    if (!rv_token_is(start + 1, "(")) return load(in);
    rv_stack_step call = {.opcode = RV_DO_CALL_NAME, .receiver = RV_NO_SLOT};
    return rv_parse_variable(in, &call.operand) && arguments(in, start, call);
}

/* operand = primary {arguments | subscripts | "." member} */
bool rv_parse_operand(rv_parser *in) {
    bool succeeded = primary(in);
    while (succeeded) {
        if (rv_token_is(in->at, "(")) {
            succeeded = arguments(in, in->at, (rv_stack_step){.opcode = RV_DO_CALL, .inputs = 1});
        } else if (rv_token_is(in->at, "[")) {
            succeeded = indexing(in);
        } else if (rv_accept(in, ".")) {
            succeeded = member(in);
        } else {
            break;
        }
    }
    return succeeded;
}
