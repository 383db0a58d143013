#include "emit/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 100, LONGEST_NUMBER = 40 };

static char *room_for(rv_page *page, int64_t bytes) {
    if (rv_failed(page->cx)) return NULL;
    if (page->bytes + bytes >= page->capacity) {
        int64_t capacity = rv_greater(2 * page->capacity, page->bytes + bytes + 1);
        char *larger = rv_scratch(page->cx, capacity, 1);
        if (!larger) return NULL;
        memcpy(larger, rv_page_text(page), (size_t)page->bytes);
        page->data = larger, page->capacity = capacity;
    }
    page->bytes += bytes;
    page->data[page->bytes] = '\0';
    return page->data + page->bytes - bytes;
}

void rv_add_bytes(rv_page *page, const char *text, int64_t bytes) {
    char *end = room_for(page, bytes);
    if (end) memcpy(end, text, (size_t)bytes);
}

__attribute__((format(printf, 2, 0))) static void print(rv_page *page, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int bytes = vsnprintf(NULL, 0, format, arguments);
    char *end = bytes < 0 ? rv_fail(page->cx, RV_ERROR_LIMIT, "the C text is too long") : room_for(page, bytes);
    if (end) vsnprintf(end, (size_t)bytes + 1, format, again);
    va_end(again);
}

#define PRINT(page, format)                                                                                            \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        print(page, format, arguments);                                                                                \
        va_end(arguments);                                                                                             \
    } while (0)

void rv_print(rv_page *page, const char *format, ...) { PRINT(page, format); }

void rv_line(rv_page *page, const char *format, ...) {
    page->depth -= format[0] == '}';
    rv_print(page, "%*s", 4 * page->depth, "");
    PRINT(page, format);
    page->depth += page->bytes && page->data[page->bytes - 1] == '{';
    rv_add_bytes(page, "\n", 1);
}

const char *rv_printed(rv_ctx *cx, const char *format, ...) {
    rv_page page = {.cx = cx};
    PRINT(&page, format);
    return rv_page_text(&page);
}

const char *rv_as_comment(rv_ctx *cx, const char *text, int64_t bytes) {
    rv_page page = {.cx = cx};
    for (int64_t i = 0; i < bytes; i++) {
        unsigned char byte = (unsigned char)text[i], before = i ? (unsigned char)text[i - 1] : 0;
        /* These pairs would start or end a comment, or start a trigraph. */
        if ((before == '*' && byte == '/') || (before == '/' && byte == '*') || (before == '?' && byte == '?'))
            rv_add_bytes(&page, " ", 1);
        if (byte < 0x80 || byte >= 0xc0 || before < 0x80)
            rv_add_bytes(&page, byte < ' ' ? " " : byte >= 0x7f ? "_" : text + i, 1);
    }
    return rv_page_text(&page);
}

const char *rv_as_string(rv_ctx *cx, const char *text, const char *indent) {
    rv_page page = {.cx = cx};
    rv_add_bytes(&page, "\"", 1);
    for (int64_t start = 0; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte == '\n')
            rv_print(&page, "\\n");
        else if (byte == '"' || byte == '\\' || (byte == '?' && page.bytes && page.data[page.bytes - 1] == '?'))
            rv_print(&page, "\\%c", byte);
        else if (byte < ' ' || byte >= 0x7f)
            rv_print(&page, "\\%03o", byte);
        else
            rv_add_bytes(&page, text, 1);
        if (!text[1] || (byte != '\n' && page.bytes - start < WIDTH)) continue;
        rv_print(&page, "\"\n%s\"", indent);
        start = page.bytes;
    }
    rv_add_bytes(&page, "\"", 1);
    return rv_page_text(&page);
}

/* The fewest digits that read back, of the few lengths that are tried. */
static void spell_float(char *text, double value, bool is_single) {
    if (!isfinite(value)) {
        snprintf(text, LONGEST_NUMBER, "%s%s", signbit(value) ? "-" : "", isnan(value) ? "NAN" : "INFINITY");
        return;
    }
    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, LONGEST_NUMBER, "%.*g", digits, value);
        if (is_single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value) break;
    }
    char *comma = strchr(text, ','); /* the host's locale may have one */
    if (comma) *comma = '.';
    size_t bytes = strlen(text);
    snprintf(text + bytes, LONGEST_NUMBER - bytes, "%s%s", strpbrk(text, ".e") ? "" : ".0", is_single ? "f" : "");
}

static void spell(char *text, const void *element, rv_dtype dtype) {
    rv_number number = rv_load_number(element, rv_is_half(dtype) ? RV_U16 : dtype);
    if (number.type == RV_F64)
        spell_float(text, number.f, dtype == RV_F32);
    else if (number.type == RV_U64)
        snprintf(text, LONGEST_NUMBER, "%lluU", (unsigned long long)number.u);
    else if (number.i == INT64_MIN)
        snprintf(text, LONGEST_NUMBER, "INT64_MIN");
    else
        snprintf(text, LONGEST_NUMBER, "%lld", (long long)number.i);
}

const char *rv_as_number(rv_ctx *cx, const void *element, rv_dtype dtype) {
    char text[LONGEST_NUMBER];
    spell(text, element, dtype);
    return rv_printed(cx, "%s", text);
}

const char *rv_c_type(rv_dtype dtype) {
    return dtype == RV_BOOL ? "b8" : rv_is_half(dtype) ? "u16" : rv_dtype_name(dtype);
}

void rv_write_array(rv_page *page, const char *name, rv_dtype dtype, const char *first, int64_t count) {
    rv_print(page, "static const %s %s[%lld] = {", rv_c_type(dtype), name, (long long)count);
    for (int64_t i = 0, start = -WIDTH; i < count && !rv_failed(page->cx); i++) {
        char text[LONGEST_NUMBER];
        spell(text, first + i * rv_width(dtype), dtype);
        bool is_full = page->bytes - start >= WIDTH;
        if (is_full) start = page->bytes;
        rv_print(page, "%s%s,", is_full ? "\n    " : " ", text);
    }
    rv_print(page, "\n};\n\n");
}
