/* A line with no quotes is cut at its separators where it lies. One with quotes goes to libcsv, with as many more
 * lines as it takes to close them. */
#include "io/rows.h"

#include <string.h>

static inline bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/* A line's last byte is passed to libcsv as \n. The \r before it is padding, unless it is in quotes. */
static int ends_row(unsigned char c) { return c == '\n'; }
static int is_padding(unsigned char c) { return is_space((char)c); }

void rv_rows_open(rv_rows *rows, rv_input *input) {
    *rows = (rv_rows){.input = input, .at = input->data, .end = input->data + input->size, .separator = ','};
    size_t sample = input->size < RV_IO_STEP ? input->size : RV_IO_STEP;
    rows->newline = !memchr(input->data, '\n', sample) && memchr(input->data, '\r', sample) ? '\r' : '\n';
    csv_init(&rows->quoted, CSV_REPALL_NL | CSV_STRICT);
    csv_set_term_func(&rows->quoted, ends_row);
    csv_set_space_func(&rows->quoted, is_padding);
    csv_set_blk_size(&rows->quoted, RV_IO_STEP);
}

void rv_rows_close(rv_rows *rows) { csv_free(&rows->quoted); }

static void *enlarged(const rv_rows *rows, const void *old, size_t used, size_t capacity) {
    void *larger = rv_io_scratch(rows->input->cx, (int64_t)capacity, 1);
    return larger && used ? memcpy(larger, old, used) : larger;
}

static inline bool add_cell(rv_rows *rows, const char *first, const char *last) {
    if (rows->count == rows->capacity) {
        size_t used = (size_t)rows->count * sizeof(rv_cell);
        rv_cell *larger = enlarged(rows, rows->cells, used, 2 * used + sizeof(rv_cell));
        if (!larger) return false;
        rows->cells = larger;
        rows->capacity = 2 * rows->count + 1;
    }
    rows->cells[rows->count++] = (rv_cell){first, (size_t)(last - first)};
    return true;
}

static inline const char *find(const char *at, const char *end, char c) {
    const char *found = memchr(at, c, (size_t)(end - at));
    return found ? found : end;
}

static bool split_at_separators(rv_rows *rows, const char *at, const char *end) {
    for (;; at++) {
        const char *first = at, *last = at = find(at, end, rows->separator);
        while (first < last && is_space(*first)) first++;
        while (first < last && is_space(last[-1])) last--;
        if (!add_cell(rows, first, last)) return false;
        if (at == end) return true;
    }
}

static bool split_at_spaces(rv_rows *rows, const char *at, const char *end) {
    for (;;) {
        while (at < end && is_space(*at)) at++;
        if (at == end && rows->count > 0) return true;
        const char *close = at < end && *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL, *first = at;
        while (at < end && !is_space(*at)) at++;
        if (!(close ? add_cell(rows, first + 1, close) : add_cell(rows, first, at))) return false;
        if (close) at = close + 1;
        rows->bad_quote |= close && at < end && !is_space(*at);
    }
}

/* `unquoted` may move, so the cells get their addresses when the row is complete. */
static void take_cell(void *text, size_t length, void *user) {
    rv_rows *rows = user;
    if (rows->unquoted_bytes + length >= rows->unquoted_capacity) {
        size_t capacity = 2 * (rows->unquoted_bytes + length) + 1;
        char *larger = enlarged(rows, rows->unquoted, rows->unquoted_bytes, capacity);
        if (!larger) return;
        rows->unquoted = larger;
        rows->unquoted_capacity = capacity;
    }
    char *copy = rows->unquoted + rows->unquoted_bytes;
    if (length) memcpy(copy, text, length);
    rows->unquoted_bytes += length;
    add_cell(rows, copy, copy + length);
}

static void end_row(int terminator, void *user) { ((rv_rows *)user)->bad_quote = terminator < 0; }

static bool feed(rv_rows *rows, const char *text, size_t bytes) {
    if (csv_parse(&rows->quoted, text, bytes, take_cell, end_row, rows) == bytes) return true;
    if (csv_error(&rows->quoted) != CSV_EPARSE) rv_raise(rows->input->cx, RV_ERROR_MEMORY, "libcsv is out of memory");
    return false;
}

/* Not the inch mark in 5'2". */
static bool has_quoted_cell(const rv_rows *rows, const char *end) {
    for (const char *quote = rows->start; (quote = find(quote, end, '"')) < end; quote++) {
        const char *before = quote;
        while (before > rows->start && before[-1] != rows->separator && is_space(before[-1])) before--;
        if (before == rows->start || before[-1] == rows->separator) return true;
    }
    return false;
}

/* A row with a bad quote is left as one line, cut plainly, since the separator may only be on trial. */
static bool split_quoted(rv_rows *rows, const char *line_end) {
    bool one_line = rows->separator == '\n';
    csv_set_delim(&rows->quoted, one_line ? '\0' : (unsigned char)rows->separator);
    rows->unquoted_bytes = 0;
    rows->bad_quote = true;
    const char *at = rows->start;
    while (rows->bad_quote && at < rows->end) {
        const char *line = at, *stop = find(line, rows->end, rows->newline);
        at = stop + (stop < rows->end);
        if (!feed(rows, line, (size_t)(stop - line)) || !feed(rows, "\n", 1) || one_line) break;
    }
    csv_fini(&rows->quoted, NULL, NULL, NULL);
    if (rv_rows_stopped(rows)) return false;
    if (rows->bad_quote) {
        rows->count = 0;
        return split_at_separators(rows, rows->start, line_end);
    }
    rows->at = at;
    const char *text = rows->unquoted;
    for (int64_t i = 0; i < rows->count; text += rows->cells[i++].length) rows->cells[i].text = text;
    return true;
}

bool rv_next_row(rv_rows *rows) {
    if (rows->at >= rows->end) return false;
    size_t offset = (size_t)(rows->at - rows->input->data);
    if (offset - rows->input->passed >= RV_IO_STEP && !rv_input_reached(rows->input, offset)) return false;
    const char *line = rows->start = rows->at, *stop = find(line, rows->end, rows->newline);
    rows->at = stop + (stop < rows->end);
    rows->count = 0;
    rows->bad_quote = false;
    const char *ink = line;
    while (ink < stop && is_space(*ink) && (*ink != '\t' || rows->separator != '\t')) ink++;
    rows->blank = ink == stop;
    if (rows->separator == ' ') return split_at_spaces(rows, line, stop);
    bool remark = stop - line > 1 && line[0] == '#' && line[1] == ' '; /* whose quotes need not balance */
    return !remark && has_quoted_cell(rows, stop) ? split_quoted(rows, stop) : split_at_separators(rows, line, stop);
}

bool rv_was_quoted(const rv_rows *rows, int64_t index, const char **cursor) {
    rv_cell cell = rows->cells[index];
    if (rows->separator == ' ') return cell.text > rows->start && cell.text[-1] == '"';
    const char *at = *cursor;
    while (at < rows->at && *at != rows->separator && is_space(*at)) at++;
    bool quoted = at < rows->at && *at == '"' && !rows->bad_quote;
    for (size_t i = 0; quoted && i < cell.length && at < rows->at - 1; i++) at += 1 + (cell.text[i] == '"');
    at = find(at + (quoted && at < rows->at), rows->at, rows->separator);
    *cursor = at + (at < rows->at);
    return quoted;
}

int64_t rv_filled_cells(const rv_rows *rows) {
    int64_t count = rows->count;
    while (count > 0 && rows->cells[count - 1].length == 0) count--;
    return count;
}

int64_t rv_count_lines(const rv_rows *rows) {
    enum { GROUP = 128 }; /* a fixed length and a byte-wide count let the loop vectorise */
    rv_input *input = rows->input;
    const char *at = rows->at, newline = rows->newline;
    int64_t count = at < rows->end && rows->end[-1] != newline;
    for (; rows->end - at >= GROUP; at += GROUP) {
        uint8_t in_group = 0;
        for (int i = 0; i < GROUP; i++) in_group += at[i] == newline;
        count += in_group;
        if ((size_t)(at - input->data) - input->passed >= RV_IO_STEP)
            rv_input_reached(input, (size_t)(at - input->data));
    }
    for (; at < rows->end; at++) count += *at == newline;
    return count;
}
