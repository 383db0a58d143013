/* String literals and UTF-8. */
#include "text/scan.h"

#include <string.h>

int rv_encode_utf8(uint32_t code_point, char bytes[4]) {
    if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff)) return 0;
    int count = 1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (int i = count - 1; i > 0; i--, code_point >>= 6) bytes[i] = (char)(0x80 | (code_point & 0x3f));
    bytes[0] = (char)(count == 1 ? code_point : 0xf00U >> count | code_point);
    return count;
}

/* The size of the character at `at`, or 0 if it is not valid. */
static int character_size(const char *at, const char *end) {
    unsigned lead = (unsigned char)*at;
    if (lead < 0x80) return 1;
    int count = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (end - at < count) return 0;
    uint32_t code_point = lead & 0x7fU >> count;
    for (int i = 1; i < count; i++) code_point = code_point << 6 | (at[i] & 0x3f);
    char proper[4];
    return rv_encode_utf8(code_point, proper) == count && memcmp(proper, at, (size_t)count) == 0 ? count : 0;
}

const char *rv_skip_utf8(const char *text, const char *end) {
    for (int size; text < end && (size = character_size(text, end));) text += size;
    return text;
}

/* The value of \uXXXX, or -1. */
static int32_t code_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int letter = (at[i] | 0x20) - 'a';
        if (!rv_is_digit(at[i]) && (letter < 0 || letter > 5)) return -1;
        unit = unit * 16 + (rv_is_digit(at[i]) ? at[i] - '0' : letter + 10);
    }
    return unit;
}

/* Reads the escape at *at into `bytes`, and returns their number, or 0 if it is not valid. */
static int unescape(const char **at, const char *end, char bytes[4]) {
    static const char letters[] = "\"'\\/bfnrt", meanings[] = "\"'\\/\b\f\n\r\t";
    const char *letter = end - *at > 1 ? memchr(letters, (*at)[1], sizeof letters - 1) : NULL;
    int32_t code_point = letter ? meanings[letter - letters] : code_unit(*at, end);
    int length = letter ? 2 : 6;
    if (code_point >= 0xd800 && code_point < 0xdc00) {
        int32_t low = code_unit(*at + 6, end);
        if (low < 0xdc00 || low > 0xdfff) return 0;
        code_point = 0x10000 + (code_point - 0xd800) * 0x400 + (low - 0xdc00);
        length = 12;
    }
    int count = rv_encode_utf8((uint32_t)code_point, bytes);
    if (count) *at += length;
    return count;
}

rv_quoted rv_scan_string(const char *text, const char *end, char *value) {
    size_t bytes = 0;
    for (const char *at = text + 1; at < end && *at != '\n';) {
        if (*at == *text) return (rv_quoted){at + 1, bytes, NULL};
        if ((unsigned char)*at < ' ' && *at != '\t') return (rv_quoted){at, 0, "a string has a control character"};
        char unescaped[4];
        const char *source = *at == '\\' ? unescaped : at;
        int count = source == at ? character_size(at, end) : unescape(&at, end, unescaped);
        if (!count) return (rv_quoted){at, 0, *at == '\\' ? "a string has an invalid escape" : "a string is not UTF-8"};
        if (source != unescaped) at += count;
        if (value) memcpy(value + bytes, source, (size_t)count);
        bytes += (size_t)count;
    }
    return (rv_quoted){text, 0, "a string has no closing quote"};
}
