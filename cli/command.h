/* The parts of the ravel command. It uses only the libraries' public interface, and emit/emit.h. */
#pragma once

#include "emit/emit.h"

#include <ravel/io.h>
#include <ravel/ravel.h>

enum { EXIT_DIFFERENT = 1, EXIT_ERROR = 2 };
enum { MOST_SCRIPTS = 64 };

typedef struct command {
    char **operands; /* the arguments that are not options */
    int operand_count;
    bool quoted; /* the first operand came after --, so it is not a subcommand */
    const char *scripts[MOST_SCRIPTS], *output;
    int script_count;
    bool json, help, version;
    bool native, linked;
    const char *name; /* of a compiled function */
    long repeats;     /* of --time */
    double rtol, atol;
    bool has_tolerance;
    rv_io_options files;
} command;

/* Each of these reports a failure through the context, and returns the exit status that applies if there was none. */
int run_program(rv_ctx *cx, const command *line);
int run_explain(rv_ctx *cx, const command *line);
int run_prompt(rv_ctx *cx, const command *line);
int run_info(rv_ctx *cx, const command *line);
int run_diff(rv_ctx *cx, const command *line);
int run_convert(rv_ctx *cx, const command *line);
int run_compile(rv_ctx *cx, const command *line);
int run_help(rv_ctx *cx, const command *line);

/* arguments.c */
bool parse_arguments(rv_ctx *cx, int count, char **arguments, command *line);
/* The FILE of NAME=FILE, or NULL if it has not that form. */
const char *bound_path(const char *operand);
const char *bound_name(rv_ctx *cx, const char *operand);
bool is_name_character(char c);

/* declaration.c */
typedef struct declarations {
    rv_declared *items;
    int count;
    rv_array *others; /* the record of the operands NAME=FILE */
} declarations;
/* Of the operands after the program, those of the form NAME=DTYPE[SHAPE]. */
declarations read_declarations(rv_ctx *cx, const command *line);

/* files.c */
rv_array *load_file(rv_ctx *cx, const command *line, const char *path);
/* The FILE of NAME=FILE, or else the JSON that stands in its place. */
rv_array *load_input(rv_ctx *cx, const command *line, const char *path);
/* The record of the operands NAME=FILE from `first` on. */
rv_array *load_inputs(rv_ctx *cx, const command *line, int first);
const char *read_script(rv_ctx *cx, const char *path);
/* The text of a script, whose errors will name the file. */
const char *read_named_script(rv_ctx *cx, const char *path);
/* The text of the first script, or else the first operand. */
const char *first_source(rv_ctx *cx, const command *line);
/* Refuses an unknown extension before the work is done. */
void check_output(rv_ctx *cx, const command *line, const char *path);
/* Writes a file, or prints for "-". */
void deliver(rv_ctx *cx, const command *line, rv_array *value, const char *path);
/* A grid on a terminal, or else JSON. */
void print_value(rv_ctx *cx, const command *line, rv_array *value);
/* For rv_on_show. */
rv_show_hook print_shown;

/* help.c: the usage and the list of functions, or one function's entry. */
void print_help(rv_ctx *cx, const char *function);

/* grid.c */
void print_grid(rv_ctx *cx, rv_array *value);
