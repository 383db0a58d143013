/* Numbers in a program: those of JSON and text tables, and also 0xff, 0b101 and 1_000. */
#include "lang/token.h"

/* Above any base, if it is no digit. */
static int digit_value(char c) {
    enum { NO_DIGIT = 16 };
    int letter = c | 0x20;
    return rv_is_digit(c) ? c - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : NO_DIGIT;
}

static bool separates_digits(const char *at, int base) {
    return *at == '_' && digit_value(at[-1]) < base && digit_value(at[1]) < base;
}

static const char *read_in_base(const char *at, int base, rv_numeral *numeral) {
    uint64_t value = 0;
    bool too_large = false;
    for (; digit_value(*at) < base; at += 1 + separates_digits(at + 1, base)) {
        too_large |= value > UINT64_MAX / (uint64_t)base;
        value = value * (uint64_t)base + (uint64_t)digit_value(*at);
    }
    *numeral = (rv_numeral){{.type = value > INT64_MAX ? RV_U64 : RV_I64, .u = value}, .too_large = too_large};
    return at;
}

/* Scans a copy that has no underscores. */
static const char *read_grouped(rv_ctx *cx, const char *text, rv_numeral *numeral) {
    size_t most = 0;
    while (text[most] &&
           (strchr("0123456789_.eE", text[most]) || (strchr("+-", text[most]) && (text[most - 1] | 0x20) == 'e')))
        most++;
    char *plain = rv_scratch(cx, (int64_t)most + 1, 1), *end = plain;
    if (!plain) return NULL;
    for (size_t i = 0; i <= most; i++) /* what follows shows whether a last point is a method's */
        if (!separates_digits(text + i, 10)) *end++ = text[i];
    for (const char *read = rv_scan_number(plain, end, numeral); plain < read; text++)
        plain += !separates_digits(text, 10);
    return text;
}

const char *rv_read_numeral(rv_ctx *cx, const char *text, const char *end, rv_numeral *numeral) {
    int base = *text != '0' ? 10 : (text[1] | 0x20) == 'x' ? 16 : (text[1] | 0x20) == 'b' ? 2 : 10;
    if (base != 10 && digit_value(text[2]) < base) return read_in_base(text + 2, base, numeral);
    const char *after = rv_scan_number(text, end, numeral);
    return separates_digits(after, 10) ? read_grouped(cx, text, numeral) : after;
}
