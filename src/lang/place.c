/* Showing where in the source an error is. Columns count characters, and a long line is clipped around the caret. */
#include "lang/token.h"

#include <stdio.h>

enum { SHOWN_BEFORE = 60, SHOWN_AFTER = 40 };

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

static int count_characters(const char *from, const char *to) {
    int count = 0;
    for (; from < to; from++) count += !continues_character(*from);
    return count;
}

static void show_line(rv_ctx *cx, const char *line, const char *place) {
    const char *line_end = place + strcspn(place, "\r\n");
    const char *from = place - rv_lesser(place - line, SHOWN_BEFORE);
    const char *to = place + rv_lesser(line_end - place, SHOWN_AFTER);
    while (from < place && continues_character(*from)) from++;
    while (to > place && continues_character(*to)) to--;

    char shown[SHOWN_BEFORE + SHOWN_AFTER];
    for (int i = 0; i < to - from; i++) shown[i] = (unsigned char)from[i] < ' ' ? ' ' : from[i];
    const char *before = from > line ? "..." : "", *after = to < line_end ? "..." : "";
    int indent = (int)strlen(before) + count_characters(from, place);
    rv_elaborate(cx, "\n    %s%.*s%s\n    %*s^", before, (int)(to - from), shown, after, indent, "");
}

typedef struct position {
    const char *line, *place;
    int line_number, column;
    const char *file; /* or "" */
} position;

/* A source's last line may name its file, as in JavaScript. */
static position locate(const char *source, size_t offset) {
    static const char mark[] = "\n//# sourceURL=";
    const char *last = strrchr(source, '\n');
    bool is_named = last && strncmp(last, mark, strlen(mark)) == 0;
    position at = {source, source + offset, 1, 0, is_named ? last + strlen(mark) : ""};
    if (is_named && at.place > last) at.place = last;
    for (const char *byte = source; byte < at.place; byte++) {
        if (*byte != '\n') continue;
        at.line = byte + 1;
        at.line_number++;
    }
    at.column = count_characters(at.line, at.place) + 1;
    return at;
}

bool rv_has_place(const rv_ctx *cx) { return strstr(cx->message, "\n  at line "); }

void rv_explain_place(rv_ctx *cx, const char *source, size_t offset) {
    if (rv_has_place(cx)) return;
    position at = locate(source, offset);
    rv_elaborate(cx, "\n  at line %d, column %d%s%s", at.line_number, at.column, *at.file ? " of " : "", at.file);
    show_line(cx, at.line, at.place);
}

/* A recursion lists each of its calls once, and a long list is cut short. */
void rv_explain_call(rv_ctx *cx, const char *source, size_t offset) {
    static const char more[] = "\n  ...";
    enum { LONGEST_NAME = 40 };
    position at = locate(source, offset);
    int bytes = rv_name_bytes(at.place);
    bool is_named = bytes > 0 && bytes <= LONGEST_NAME;
    char line[RV_MESSAGE_BYTES];
    snprintf(line, sizeof line, "\n  in %.*s, called at line %d, column %d%s%s", is_named ? bytes : LONGEST_NAME,
             is_named ? at.place : "a function", at.line_number, at.column, *at.file ? " of " : "", at.file);
    for (const char *same = cx->message; (same = strstr(same, line)); same++)
        if (!same[strlen(line)] || same[strlen(line)] == '\n') return;
    if (strstr(cx->message, more)) return;
    rv_elaborate(cx, "%s", strlen(cx->message) + strlen(line) + sizeof more <= sizeof cx->message ? line : more);
}
