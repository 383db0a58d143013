/* The expression language, and its table of functions. */
#ifndef RAVEL_LANGUAGE_H
#define RAVEL_LANGUAGE_H

#include <ravel/buffer.h>
#include <ravel/function.h>

/* Parses a program. If it ends in a lambda, the statements before that run now, once. The result is immutable, so
 * contexts on several threads may call it once it is kept. */
RV_API rv_fn *rv_compile(rv_ctx *cx, const char *source);
/* The same with a record of `constants`, such as weights or functions, which the program reads by name. `inputs` has a
 * script's input names, and then NULL. Either may be NULL. A name that nothing could give a value is refused now, if
 * the program ends in a lambda or `inputs` is given. */
RV_API rv_fn *rv_compile_with(rv_ctx *cx, const char *source, rv_array *constants, const char *const *inputs);

/* Calls any function. A program that ends in a function, such as "x => x * 2", passes `args` to it. Any other program
 * is a script: its one argument, if any, is a record of named inputs. */
RV_API rv_array *rv_call(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count);
/* The same with inputs by name: a script's variables, or a function's parameters. */
RV_API rv_array *rv_call_named(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count);
/* As rv_call, with the last pass writing straight into `out`. Shape and dtype are checked first, and nothing is cast;
 * a later fault, such as an overflow, leaves the contents unspecified. */
RV_API rv_status rv_call_into(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count, rv_buffer *out);
/* The same for a function that returns a record, with a buffer for each of its fields. The arguments may view them. */
typedef struct rv_field_buffer {
    const char *name;
    rv_buffer *buffer;
} rv_field_buffer;
RV_API rv_status rv_call_into_record(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count,
                                     const rv_field_buffer *outputs, int output_count);
/* Calls f(state, ...args), and releases `state`, a kept or shared value, even on failure. If nothing else holds that, a
 * lambda assigns to its parts in place, with no copy. */
RV_API rv_array *rv_call_consuming(rv_ctx *cx, rv_fn *f, rv_array *state, rv_array *const *args, int count);

/* Runs a program on a record of variables (NULL is none). `assigned`, if given, gets them back with its assignments, or
 * NULL after an error. Passing that to the next call makes a session, in which lambdas see later assignments too. */
RV_API rv_array *rv_eval(rv_ctx *cx, const char *source, rv_array *variables, rv_array **assigned);
/* Whether more lines could complete the source: it has an open bracket, ends in an operator, or has no statement yet.
 */
RV_API bool rv_is_incomplete(rv_ctx *cx, const char *source);

/* Sets what `show` calls on this context; at first there is nothing. `label` may be NULL. The hook may call Ravel, and
 * fails through rv_raise. */
typedef void rv_show_hook(rv_ctx *cx, rv_array *value, const char *label, void *user);
RV_API void rv_on_show(rv_ctx *cx, rv_show_hook *show, void *user);
/* Hands x to the hook, and returns it. */
RV_API rv_array *rv_show(rv_ctx *cx, rv_array *x, const char *label);
/* Null, or RV_ERROR_VALUE with the message, which may be NULL. */
RV_API rv_array *rv_assert(rv_ctx *cx, rv_array *condition, const char *message);
/* As rv_to_json, but a string stays as it is. */
RV_API rv_array *rv_text(rv_ctx *cx, rv_array *x);
/* Whether a record has the field that a string names. */
RV_API rv_array *rv_has(rv_ctx *cx, rv_array *record, rv_array *name);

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
