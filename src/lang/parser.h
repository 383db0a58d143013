/* What the parser's files share. It makes one pass, emitting steps as it goes. Each function reads one rule, which is
 * written above it, and returns false after an error, with `at` on the token at fault. */
#pragma once

#include "lang/builder.h"
#include "lang/token.h"

typedef struct rv_parser {
    rv_ctx *cx;
    const char *source;
    const rv_token *at;
    rv_builder out;
    int depth; /* of the nesting that has no brackets, such as ?: and => */
} rv_parser;

/* The letters of RV_PATH_..., and how many values they put on the stack. */
typedef struct rv_path {
    char letters[RV_MAX_NESTING];
    int length, inputs;
} rv_path;

/* Takes the next token if it is that name or symbol. */
static inline bool rv_accept(rv_parser *in, const char *text) {
    if (!rv_token_is(in->at, text)) return false;
    in->at++;
    return true;
}

bool rv_expect(rv_parser *in, const char *text);
/* Takes the comma after an item, which the last before `closing` may lack. */
bool rv_end_item(rv_parser *in, const char *closing);
/* Fails with "expected ..., but found ...". */
bool rv_expected(rv_parser *in, const char *what);
bool rv_syntax_error(rv_parser *in, const rv_token *at, const char *message);

/* Counts one more level of the nesting that has no brackets. The caller takes it back from `depth`. */
bool rv_descend(rv_parser *in);

/* These emit a step that errors will blame on the token `at`. */
bool rv_emit_at(rv_parser *in, const rv_token *at, rv_stack_step step);
bool rv_emit_constant(rv_parser *in, const rv_token *at, rv_array *value);
/* Reads a name that a variable can have, and gives its slot. */
bool rv_parse_variable(rv_parser *in, int *slot);
/* Reads a record's key, which is a name or a string. */
rv_array *rv_parse_key(rv_parser *in);

bool rv_parse_expression(rv_parser *in);
/* A literal, name, list, record or parenthesis, with the calls, fields and subscripts that follow it. */
bool rv_parse_operand(rv_parser *in);
/* The whole program, and the braces of a lambda. */
bool rv_parse_statements(rv_parser *in);
bool rv_parse_block(rv_parser *in);
/* An assignment or an expression. The last statement of a program leaves its value. */
bool rv_parse_simple_statement(rv_parser *in, bool is_last);
/* Assigns the value on the stack. */
bool rv_parse_pattern(rv_parser *in);
/* Whether it is the operator of a compound assignment, such as the + of +=; and the step that applies that. */
bool rv_starts_compound(const rv_token *token);
bool rv_emit_operator(rv_parser *in, const rv_token *at);
/* Checks that a statement stops here. */
bool rv_check_statement_end(rv_parser *in);
/* These add to a path. */
bool rv_parse_subscripts(rv_parser *in, rv_path *path);
bool rv_extend_path(rv_parser *in, rv_path *path, char letter, int inputs);
int rv_path_constant(rv_parser *in, const rv_path *path);

/* Whether a number, string, word such as `true`, or list of such literals starts here. A number may have a minus. */
bool rv_starts_literal(const rv_token *token);
rv_array *rv_parse_literal(rv_parser *in);
