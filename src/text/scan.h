/* Number and string literals, shared by JSON, the language and text tables. Nothing here allocates, needs a context,
 * depends on the locale or reads at or past `end`. */
#pragma once

#include "array/dtype.h"

typedef struct rv_numeral {
    rv_number number;  /* an integer unless the text has a point or an exponent, or is `too_large` */
    bool too_large;    /* an integer below the least i64 or above the greatest u64; `number` is the nearest f64 */
    bool leading_zero; /* as in 007 */
    bool like_code;    /* its exponent takes it past f64, or it is spelt like the part number 12E34 */
    bool loose;        /* a form that JSON lacks: +1, .5 or 5. */
} rv_numeral;

/* Reads [+-] digits [. digits] [e [+-] digits], correctly rounded, and returns its end, or NULL if no number starts at
 * `text`. `mark` is the decimal point. One before a name or another point is left unread, as is an `e` without digits.
 */
const char *rv_scan_decimal(const char *text, const char *end, char mark, rv_numeral *numeral);
static inline const char *rv_scan_number(const char *text, const char *end, rv_numeral *numeral) {
    return rv_scan_decimal(text, end, '.', numeral);
}

typedef struct rv_quoted {
    const char *end;   /* past the closing quote, or else the place of the fault */
    size_t bytes;      /* of the string's value */
    const char *fault; /* NULL, or what is wrong */
} rv_quoted;

/* Reads the string whose opening quote, " or ', is at `text`. It has JSON's escapes and \', and must be UTF-8. Call it
 * with a NULL `value` to learn the size, and again to have that many bytes written. */
rv_quoted rv_scan_string(const char *text, const char *end, char *value);

/* Writes a code point as UTF-8, and returns the number of bytes: 0 if it is a surrogate or out of range. */
int rv_encode_utf8(uint32_t code_point, char bytes[4]);
/* The first byte that is not part of valid UTF-8, or `end`. */
const char *rv_skip_utf8(const char *text, const char *end);

static inline bool rv_is_digit(char c) { return c >= '0' && c <= '9'; }
