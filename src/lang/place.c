/* Showing where in the source an error is. Columns count characters, and a long line is clipped around the caret. */
#include "lang/token.h"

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
    rv_explain(cx, "\n    %s%.*s%s\n    %*s^", before, (int)(to - from), shown, after, indent, "");
}

void rv_explain_place(rv_ctx *cx, const char *source, size_t offset) {
    static const char heading[] = "\n  at line ";
    if (strstr(cx->message, heading)) return;
    const char *line = source, *place = source + offset;
    int line_number = 1;
    for (const char *at = source; at < place; at++) {
        if (*at != '\n') continue;
        line = at + 1;
        line_number++;
    }
    rv_explain(cx, "%s%d, column %d", heading, line_number, count_characters(line, place) + 1);
    show_line(cx, line, place);
}
