/* A program's text as tokens, with its brackets paired and the newlines that end statements picked out. */
#pragma once

#include "lang/vector.h"
#include "text/scan.h"

typedef enum rv_token_kind {
    RV_TOKEN_END,
    RV_TOKEN_NEWLINE, /* one that ends a statement */
    RV_TOKEN_NAME,
    RV_TOKEN_NUMBER,
    RV_TOKEN_STRING,
    RV_TOKEN_SYMBOL /* an operator or punctuation */
} rv_token_kind;

typedef struct rv_token {
    const char *text;
    int bytes;
    rv_token_kind kind;
    int partner; /* an opening bracket's distance to its closing one, in tokens */
} rv_token;

typedef struct rv_tokens {
    rv_vector list;    /* of rv_token, ending with RV_TOKEN_END */
    const char *fault; /* the place of an error */
    bool is_unclosed;  /* the error is a bracket that is still open at the end */
} rv_tokens;

bool rv_tokenise(rv_ctx *cx, const char *source, size_t bytes, rv_tokens *tokens);

/* Reads a number as programs write it, from text that has a NUL by `end`, and returns its end. NULL after an error. */
const char *rv_read_numeral(rv_ctx *cx, const char *text, const char *end, rv_numeral *numeral);

static inline bool rv_is_name_byte(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || rv_is_digit(c) || (c & 0x80);
}

static inline int rv_name_bytes(const char *text) {
    int bytes = 0;
    while (rv_is_name_byte(text[bytes])) bytes++;
    return bytes;
}

/* Whether it is that name or symbol. */
static inline bool rv_token_is(const rv_token *token, const char *text) {
    return *token->text == *text && (size_t)token->bytes == strlen(text) && !memcmp(token->text, text, strlen(text));
}

/* The token after this one, or after all that it brackets. */
static inline const rv_token *rv_past(const rv_token *token) { return token + token->partner + 1; }

bool rv_has_place(const rv_ctx *cx);
/* Adds the line and column of `offset` to the current error, with a caret, unless it has a place already. */
void rv_explain_place(rv_ctx *cx, const char *source, size_t offset);
/* Adds a call, of the function whose name is at `offset`, to those that led to the current error. */
void rv_explain_call(rv_ctx *cx, const char *source, size_t offset);
