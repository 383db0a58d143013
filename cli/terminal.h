/* The process's surroundings: its terminal, its signals and its error messages. */
#pragma once

#include "command.h"

/* signals.c */
/* Turns the signals that files and pipes raise into errors. */
void guard_signals(void);
/* From now on Ctrl-C and its like only ask the work to stop, so that it can tidy up or go on. */
void catch_interrupts(void);
/* For rv_options: whether a signal has asked the work to stop. */
bool interrupted(void *user);
/* Forgets a Ctrl-C. False if the signal was one that ends the command. */
bool resume(void);

/* terminal.c */
/* These remember why standard output failed, for check_written. */
void note_output_error(int error);
void flush_output(void);
/* Raises an error if anything was lost on its way to standard output, unless the reader has closed the pipe. */
void check_written(rv_ctx *cx);

/* Whether results are laid out for a person, not as JSON. */
bool for_person(const command *line);
int terminal_width(void);
/* The columns that UTF-8 text takes up. */
int text_width(const char *text);

typedef enum style { PLAIN, BOLD, DIM } style;
/* The escape sequence for standard output, or "" if that is no terminal or NO_COLOR is set. */
const char *styled(style look);

double seconds_now(void);
/* show_progress draws on a terminal once a second has passed since start_progress. */
void start_progress(void);
void show_progress(void *user, const char *task, size_t done, size_t total);

/* Raises an error, and returns false. */
__attribute__((format(printf, 2, 3))) bool complain(rv_ctx *cx, const char *format, ...);
/* Prints the context's latest error. */
void report_error(rv_ctx *cx);
/* Prints and clears an error, so that one bad file or member does not hide the others. False if there was none. */
bool carry_on(rv_ctx *cx);
/* Text that lives until the scope ends; "" after an error. */
__attribute__((format(printf, 2, 3))) const char *formatted(rv_ctx *cx, const char *format, ...);
/* Memory that lives until the scope ends. */
void *scratch(rv_ctx *cx, int64_t count, size_t item_bytes);
