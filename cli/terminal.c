#include "terminal.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static struct {
    double due; /* when to draw next */
    bool drawn;
} progress;

static int output_error;

void note_output_error(int error) { output_error = error; }

void flush_output(void) {
    if (fflush(stdout) != 0) output_error = errno;
}

/* A write inside printf leaves no cause behind, so the pipe itself is asked. */
static bool reader_has_gone(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return output_error ? output_error == EPIPE : poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP);
}

void check_written(rv_ctx *cx) {
    flush_output();
    if (ferror(stdout) && !reader_has_gone())
        complain(cx, "standard output: %s", output_error ? strerror(output_error) : "it could not be written");
}

bool for_person(const command *line) { return !line->json && isatty(STDOUT_FILENO); }

int terminal_width(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

int text_width(const char *text) {
    int width = 0;
    for (; *text; text++) {
        if ((*text & 0xc0) == 0x80) continue;
        wchar_t character;
        int columns = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){0}) <= 4 ? wcwidth(character) : -1;
        width += columns < 0 ? 1 : columns;
    }
    return width;
}

const char *styled(style look) {
    static const char *const escapes[] = {[PLAIN] = "\33[0m", [BOLD] = "\33[1m", [DIM] = "\33[2m"};
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool plain = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0) || !isatty(STDOUT_FILENO);
    return plain ? "" : escapes[look];
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Messages quote names from files and lines of programs, whose control characters must not act on the terminal. */
static void write_message(const char *text, size_t most_bytes) {
    for (size_t i = 0; i < most_bytes && text[i]; i++) {
        bool high_control = (unsigned char)text[i] == 0xc2 && ((unsigned char)text[i + 1] & 0xe0) == 0x80;
        unsigned char byte = (unsigned char)text[i += high_control];
        bool control = high_control || byte == 0x7f || (byte < ' ' && byte != '\n' && byte != '\t');
        fprintf(stderr, control ? "\\u%04x" : "%c", byte);
    }
}

void start_progress(void) { progress.due = seconds_now() + 1; }

void show_progress(void *user, const char *task, size_t done, size_t total) {
    enum { TASK_COLUMNS = 50, LINE_COLUMNS = 70 };
    (void)user;
    if (task ? seconds_now() < progress.due || !isatty(STDERR_FILENO) : !progress.drawn) return;
    fprintf(stderr, "\r%*s\r", LINE_COLUMNS, "");
    progress.drawn = task != NULL;
    if (!task) return;
    write_message(task, TASK_COLUMNS);
    fprintf(stderr, ": %zu MB", done / 1000000);
    if (total) fprintf(stderr, ", %zu%%", done < total ? done * 100 / total : 100);
    progress.due = seconds_now() + 0.1;
}

bool complain(rv_ctx *cx, const char *format, ...) {
    char message[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    rv_raise(cx, RV_ERROR_VALUE, message);
    return false;
}

void report_error(rv_ctx *cx) {
    flush_output();
    fputs("ravel: ", stderr);
    write_message(rv_message(cx), SIZE_MAX);
    fputc('\n', stderr);
}

bool carry_on(rv_ctx *cx) {
    if (rv_error(cx) == RV_OK || rv_error(cx) == RV_ERROR_INTERRUPTED) return false;
    report_error(cx);
    rv_clear(cx);
    return true;
}

void *scratch(rv_ctx *cx, int64_t count, size_t item_bytes) {
    void *memory;
    rv_blank(cx, RV_U8, RV_DIMS(count, (int64_t)item_bytes), &memory);
    return memory;
}

const char *formatted(rv_ctx *cx, const char *format, ...) {
    if (rv_error(cx) != RV_OK) return "";
    va_list values, again;
    va_start(values, format);
    va_copy(again, values);
    int bytes = vsnprintf(NULL, 0, format, values) + 1;
    char *text = scratch(cx, bytes, 1);
    if (text) vsnprintf(text, (size_t)bytes, format, again);
    va_end(again);
    va_end(values);
    return text ? text : "";
}
