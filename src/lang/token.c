/* The tokeniser. A newline ends a statement only at the top level or directly inside a block's braces, and not after
 * an operator, after the head of an if or a loop, or before a dot. */
#include "lang/token.h"

typedef struct lexer {
    rv_ctx *cx;
    rv_tokens *tokens;
    const char *at, *end;
    bool starts_line;
    int depth;
    int last_closed;          /* the token that opened the bracket that was closed last */
    int open[RV_MAX_NESTING]; /* the tokens of the brackets that are open */
} lexer;

static rv_token *token_at(const lexer *in, int index) { return (rv_token *)in->tokens->list.items + index; }

static bool add(lexer *in, rv_token_kind kind, const char *end) {
    rv_token token = {in->at, (int)(end - in->at), kind, 0};
    in->at = end;
    return rv_append(in->cx, &in->tokens->list, &token, sizeof token);
}

/* Returns the first newline that it passes, or NULL. */
static const char *skip_blanks(lexer *in) {
    const char *newline = NULL;
    for (;;) {
        in->at += strspn(in->at, " \t\r");
        if (*in->at == '#' || (in->starts_line && in->at[0] == '/' && in->at[1] == '/'))
            in->at += strcspn(in->at, "\n");
        if (*in->at != '\n') return newline;
        if (!newline) newline = in->at;
        in->starts_line = true;
        in->at++;
    }
}

static bool has_token(const lexer *in, int index, const char *text) {
    return index >= 0 && rv_token_is(token_at(in, index), text);
}

/* After a dot, it is a field. */
static bool has_keyword(const lexer *in, int index, const char *word) {
    return has_token(in, index, word) && !has_token(in, index - 1, ".");
}

static bool opens_block(const lexer *in, int index) {
    return has_token(in, index, "{") &&
           (has_token(in, index - 1, "=>") || has_token(in, index - 1, ")") || has_keyword(in, index - 1, "else"));
}

static bool awaits_body(const lexer *in) {
    int last = in->tokens->list.count - 1, word = in->last_closed - 1;
    if (!has_token(in, last, ")")) return has_keyword(in, last, "else");
    return has_keyword(in, word, "if") || has_keyword(in, word, "for") || has_keyword(in, word, "while");
}

static bool newline_ends_statement(const lexer *in) {
    if (in->tokens->list.count == 0 || awaits_body(in)) return false;
    if (in->depth && !opens_block(in, in->open[in->depth - 1])) return false;
    const rv_token *last = token_at(in, in->tokens->list.count - 1);
    if (last->kind == RV_TOKEN_SYMBOL && !strchr(")]}", *last->text)) return false;
    return *in->at != '.' || rv_is_digit(in->at[1]);
}

static bool read_bracket(lexer *in) {
    int index = in->tokens->list.count;
    if (strchr("([{", *in->at)) {
        if (in->depth == RV_MAX_NESTING)
            return rv_fail(in->cx, RV_ERROR_LIMIT, "nesting is past the limit of %d", RV_MAX_NESTING);
        in->open[in->depth++] = index;
    } else {
        if (in->depth == 0) return rv_fail(in->cx, RV_ERROR_SYNTAX, "this '%c' closes nothing", *in->at);
        int opening = in->last_closed = in->open[--in->depth];
        char wanted = strchr("()[]{}", *token_at(in, opening)->text)[1];
        if (*in->at != wanted)
            return rv_fail(in->cx, RV_ERROR_SYNTAX, "expected '%c', but found '%c'", wanted, *in->at);
        token_at(in, opening)->partner = index - opening;
    }
    return add(in, RV_TOKEN_SYMBOL, in->at + 1);
}

static bool read_symbol(lexer *in) {
    static const char *const long_symbols[] = {
        "===", "!==", "...", "==", "!=", "<=", ">=", "<<", ">>", "**", "&&", "||", "=>"};
    if (strchr("()[]{}", *in->at)) return read_bracket(in);
    if (in->at[0] == '/' && in->at[1] == '/')
        return rv_fail(in->cx, RV_ERROR_SYNTAX, "// is not an operator: divide with floorDiv(a, b), or comment with #");
    for (int i = 0; i < RV_COUNT(long_symbols); i++)
        if (*in->at == *long_symbols[i] && strncmp(in->at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return add(in, RV_TOKEN_SYMBOL, in->at + strlen(long_symbols[i]));
    if (strchr(",;:.?=<>+-*/%!~&|^@", *in->at)) return add(in, RV_TOKEN_SYMBOL, in->at + 1);
    if (*in->at < ' ' || *in->at > '~') return rv_fail(in->cx, RV_ERROR_SYNTAX, "unexpected byte 0x%02x", *in->at);
    return rv_fail(in->cx, RV_ERROR_SYNTAX, "unexpected character '%c'", *in->at);
}

static bool read_number(lexer *in) {
    rv_numeral numeral;
    const char *end = rv_read_numeral(in->cx, in->at, in->end, &numeral);
    if (end && (rv_is_name_byte(*end) || numeral.leading_zero))
        return rv_fail(in->cx, RV_ERROR_SYNTAX,
                       "malformed number: write it as 12, 1_000, 1.5e3, 0xff or 0b101, with no leading zero or suffix");
    return end && add(in, RV_TOKEN_NUMBER, end);
}

static bool read_string(lexer *in) {
    rv_quoted quoted = rv_scan_string(in->at, in->end, NULL);
    if (!quoted.fault) return add(in, RV_TOKEN_STRING, quoted.end);
    in->at = quoted.end;
    return rv_fail(in->cx, RV_ERROR_SYNTAX, "%s", quoted.fault);
}

static bool read_name(lexer *in) {
    const char *end = in->at + rv_name_bytes(in->at);
    if (rv_skip_utf8(in->at, end) != end) return rv_fail(in->cx, RV_ERROR_SYNTAX, "a name is not valid UTF-8");
    return add(in, RV_TOKEN_NAME, end);
}

static bool read_token(lexer *in) {
    in->starts_line = false;
    if (rv_is_digit(in->at[in->at[0] == '.'])) return read_number(in);
    if (*in->at == '"' || *in->at == '\'') return read_string(in);
    return rv_is_name_byte(*in->at) ? read_name(in) : read_symbol(in);
}

static bool read_all(lexer *in) {
    for (;;) {
        const char *newline = skip_blanks(in);
        if (in->at == in->end) break;
        if (newline && newline_ends_statement(in))
            rv_append(in->cx, &in->tokens->list, &(rv_token){newline, 1, RV_TOKEN_NEWLINE, 0}, sizeof(rv_token));
        if (!read_token(in)) return false;
    }
    if (in->depth == 0) return add(in, RV_TOKEN_END, in->end);
    in->tokens->is_unclosed = true;
    in->at = token_at(in, in->open[in->depth - 1])->text;
    return rv_fail(in->cx, RV_ERROR_SYNTAX, "this '%c' is never closed", *in->at);
}

bool rv_tokenise(rv_ctx *cx, const char *source, size_t bytes, rv_tokens *tokens) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    lexer in = {.cx = cx, .tokens = tokens, .at = source, .end = source + bytes, .starts_line = true};
    if (strncmp(source, byte_order_mark, strlen(byte_order_mark)) == 0) in.at += strlen(byte_order_mark);
    bool succeeded = read_all(&in);
    tokens->fault = in.at;
    return succeeded;
}
