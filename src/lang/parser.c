/* The small things that the parser's rules share. */
#include "lang/parser.h"

#include <stdio.h>

bool rv_expect(rv_parser *in, const char *text) {
    if (rv_accept(in, text)) return true;
    char quoted[8];
    snprintf(quoted, sizeof quoted, "'%s'", text);
    return rv_expected(in, quoted);
}

bool rv_end_item(rv_parser *in, const char *closing) {
    if (rv_accept(in, ",") || rv_token_is(in->at, closing)) return true;
    char choices[16];
    snprintf(choices, sizeof choices, "',' or '%s'", closing);
    return rv_expected(in, choices);
}

bool rv_expected(rv_parser *in, const char *what) {
    const rv_token *found = in->at;
    if (found->kind == RV_TOKEN_END || found->kind == RV_TOKEN_NEWLINE)
        return rv_fail(in->cx, RV_ERROR_SYNTAX, "expected %s, but the %s ends", what,
                       found->kind == RV_TOKEN_END ? "program" : "line");
    if (found->kind == RV_TOKEN_STRING)
        return rv_fail(in->cx, RV_ERROR_SYNTAX, "expected %s, but found a string", what);
    return rv_fail(in->cx, RV_ERROR_SYNTAX, "expected %s, but found '%.*s'", what, (int)rv_lesser(found->bytes, 60),
                   found->text);
}

bool rv_syntax_error(rv_parser *in, const rv_token *at, const char *message) {
    in->at = at;
    return rv_fail(in->cx, RV_ERROR_SYNTAX, "%s", message);
}

bool rv_descend(rv_parser *in) {
    return ++in->depth <= RV_MAX_NESTING ||
           rv_fail(in->cx, RV_ERROR_LIMIT, "nesting is past the limit of %d", RV_MAX_NESTING);
}

bool rv_emit_at(rv_parser *in, const rv_token *at, rv_stack_step step) {
    step.offset = (int)(at->text - in->source);
    rv_emit(&in->out, step);
    return !rv_failed(in->cx);
}

bool rv_emit_constant(rv_parser *in, const rv_token *at, rv_array *value) {
    return rv_emit_at(in, at, (rv_stack_step){.opcode = RV_DO_CONSTANT, .operand = rv_add_constant(&in->out, value)});
}

static bool is_keyword(const rv_token *name) {
    static const char *const keywords[] = {"const", "let", "return", "if", "else", "for", "while", "break", "continue"};
    for (int i = 0; i < RV_COUNT(keywords); i++)
        if (rv_token_is(name, keywords[i])) return true;
    return false;
}

bool rv_parse_variable(rv_parser *in, int *slot) {
    const rv_token *name = in->at;
    if (name->kind != RV_TOKEN_NAME || rv_starts_literal(name) || is_keyword(name)) return rv_expected(in, "a name");
    *slot = rv_slot_for(&in->out, name->text, (size_t)name->bytes);
    in->at++;
    return !rv_failed(in->cx);
}

rv_array *rv_parse_key(rv_parser *in) {
    const rv_token *key = in->at;
    if (key->kind == RV_TOKEN_STRING) return rv_parse_literal(in);
    if (key->kind != RV_TOKEN_NAME) {
        rv_expected(in, "the name of a field");
        return NULL;
    }
    in->at++;
    return rv_string_sized(in->cx, key->text, (size_t)key->bytes);
}

bool rv_extend_path(rv_parser *in, rv_path *path, char letter, int inputs) {
    if (path->length == RV_COUNT(path->letters))
        return rv_fail(in->cx, RV_ERROR_LIMIT, "there are too many subscripts: the limit is %d",
                       RV_COUNT(path->letters) - 1);
    path->letters[path->length++] = letter;
    path->inputs += inputs;
    return true;
}

int rv_path_constant(rv_parser *in, const rv_path *path) {
    return rv_add_constant(&in->out, rv_string_sized(in->cx, path->letters, (size_t)path->length));
}
