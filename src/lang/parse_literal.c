/* Literals. A list of nothing but literals is one constant, built straight into a dense array where it can be, so that
 * a large table in the source costs little more than its numbers. */

#include "coerce/list.h"
#include "lang/parser.h"
#include "text/scan.h"

#include <math.h>

static bool is_word(const rv_token *token) {
    return rv_token_is(token, "true") || rv_token_is(token, "false") || rv_token_is(token, "null") ||
           rv_token_is(token, "NaN") || rv_token_is(token, "Infinity");
}

/* The number of items in a list of literals, or -1 if it has anything else. */
static int count_literals(const rv_token *bracket) {
    const rv_token *item = bracket + 1, *closing = bracket + bracket->partner;
    int count = 0;
    for (; item < closing; count++) {
        if (!rv_starts_literal(item)) return -1;
        item = rv_past(item + rv_token_is(item, "-"));
        if (item < closing && !rv_token_is(item++, ",")) return -1;
    }
    return count;
}

bool rv_starts_literal(const rv_token *token) {
    if (token->kind == RV_TOKEN_NUMBER || token->kind == RV_TOKEN_STRING) return true;
    if (rv_token_is(token, "-")) return token[1].kind == RV_TOKEN_NUMBER || rv_token_is(token + 1, "Infinity");
    return rv_token_is(token, "[") ? count_literals(token) >= 0 : is_word(token);
}

static rv_array *number(rv_parser *in, bool is_negative) {
    const rv_token *token = in->at;
    rv_numeral numeral;
    if (!rv_read_numeral(in->cx, token->text, token->text + token->bytes, &numeral)) return NULL;
    rv_number value = numeral.number;
    if (numeral.too_large || (is_negative && value.type == RV_U64 && value.u > (uint64_t)INT64_MAX + 1))
        return rv_fail(in->cx, RV_ERROR_OVERFLOW, "the integer %s%.*s overflows 64 bits; add .0 to make it a float",
                       is_negative ? "-" : "", (int)rv_lesser(token->bytes, 60), token->text);
    in->at++;
    if (value.type == RV_F64) return rv_float(in->cx, is_negative ? -value.f : value.f);
    if (value.type == RV_I64) return rv_int(in->cx, is_negative ? -value.i : value.i);
    return is_negative ? rv_int(in->cx, INT64_MIN) : rv_uint(in->cx, value.u);
}

static rv_array *string(rv_parser *in) {
    const char *text = in->at->text, *end = text + in->at->bytes;
    rv_array *value = rv_new_string(in->cx, (int64_t)rv_scan_string(text, end, NULL).bytes);
    if (value) rv_scan_string(text, end, value->data);
    in->at++;
    return value;
}

static rv_array *next_item(rv_ctx *cx, void *parser, int64_t index) {
    (void)cx, (void)index;
    rv_array *item = rv_parse_literal(parser);
    if (item) rv_accept(parser, ",");
    return item;
}

static rv_array *list(rv_parser *in) {
    int count = count_literals(in->at++);
    rv_array *value = count ? rv_tabulate(in->cx, count, next_item, in) : rv_list(in->cx, NULL, 0);
    if (value) in->at++;
    return value;
}

/* literal = ["-"] NUMBER | ["-"] "Infinity" | "NaN" | "true" | "false" | "null" | STRING | "[" {literal ","} "]" */
rv_array *rv_parse_literal(rv_parser *in) {
    bool is_negative = rv_accept(in, "-");
    if (in->at->kind == RV_TOKEN_NUMBER) return number(in, is_negative);
    if (in->at->kind == RV_TOKEN_STRING) return string(in);
    if (rv_token_is(in->at, "[")) return list(in);
    if (rv_accept(in, "Infinity")) return rv_float(in->cx, is_negative ? -INFINITY : INFINITY);
    if (rv_accept(in, "NaN")) return rv_float(in->cx, NAN);
    if (rv_accept(in, "null")) return rv_null(in->cx);
    return rv_bool(in->cx, rv_token_is(in->at++, "true"));
}
