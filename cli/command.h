/* The parts of the ravel command. It uses only the libraries' public interface, and emit/emit.h. */
#pragma once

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
bool is_name_character(char c);

/* declaration.c */
typedef struct declaration {
    const char *name;
    rv_dtype dtype;
    rv_dims shape;
} declaration;
/* Whether an operand is meant as NAME=DTYPE[SHAPE]. A file of that name comes first. */
bool is_declaration(const char *operand);
declaration read_declaration(rv_ctx *cx, const char *operand);

/* run.c */
const char *read_script(rv_ctx *cx, const char *path);
rv_array *load_file(rv_ctx *cx, const command *line, const char *path);
/* The FILE of NAME=FILE, or else the JSON that stands in its place. */
rv_array *load_input(rv_ctx *cx, const command *line, const char *path);
/* The text of a script, whose errors will name the file. */
const char *read_named_script(rv_ctx *cx, const char *path);
/* Writes a file, or prints for "-". */
void deliver(rv_ctx *cx, const command *line, rv_array *value, const char *path);
/* For rv_on_show. */
rv_show_hook print_shown;
/* The record of the operands NAME=FILE from `first` on. */
rv_array *load_inputs(rv_ctx *cx, const command *line, int first);
/* A grid on a terminal, or else JSON. */
void print_value(rv_ctx *cx, const command *line, rv_array *value);

/* help.c: the usage and the list of functions, or one function's entry. */
void print_help(rv_ctx *cx, const char *function);

/* grid.c */
void print_grid(rv_ctx *cx, rv_array *value);
