/* The expression language, and its table of functions. */
#ifndef RAVEL_LANGUAGE_H
#define RAVEL_LANGUAGE_H

#include <ravel/buffer.h>
#include <ravel/function.h>

/* Parses a program. If it ends in a lambda, the statements before that run now, once. The result is immutable, so
 * contexts on several threads may call it once it is kept. */
RV_API rv_fn *rv_compile(rv_ctx *cx, const char *source);

/* Calls any function. A program that ends in a function, such as "x => x * 2", passes `args` to it. Any other program
 * is a script: its one argument, if any, is a record of named inputs. */
RV_API rv_array *rv_call(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count);
/* The same with inputs by name: a script's variables, or a function's parameters. */
RV_API rv_array *rv_call_named(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count);
/* As rv_call, with the last pass writing straight into `out`. Shape and dtype are checked first, and nothing is cast;
 * a later fault, such as an overflow, leaves the contents unspecified. */
RV_API rv_status rv_call_into(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count, rv_buffer *out);

/* Runs a program on a record of variables (NULL is none). `assigned`, if given, gets them back with its assignments, or
 * NULL after an error. Passing that to the next call makes a session, in which lambdas see later assignments too. */
RV_API rv_array *rv_eval(rv_ctx *cx, const char *source, rv_array *variables, rv_array **assigned);
/* Whether more lines could complete the source: it has an open bracket, ends in an operator, or has no statement yet.
 */
RV_API bool rv_is_incomplete(rv_ctx *cx, const char *source);

typedef struct rv_function_info {
    const char *name;       /* "reduceAxis" */
    const char *group;      /* a heading of the reference */
    const char *parameters; /* "a, f, axis=0, init=null, pad=null"; "...arrays" takes the rest */
    const char *help;
    const char *example; /* a program */
    const char *result;  /* its value, as JSON */
} rv_function_info;

/* The rows of the function table, then NULL. */
RV_API const rv_function_info *rv_function_at(int index);
/* The table's function of that name. The error for an unknown one suggests the nearest. */
RV_API rv_fn *rv_function_named(rv_ctx *cx, const char *name);
/* Calls a function with arguments as a program passes them: names[i] is NULL for a positional one. */
RV_API rv_array *rv_invoke(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count);

#endif
