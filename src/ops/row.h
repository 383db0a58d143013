/* A row of the function table, which feeds the language, the command's help, the Python module and the reference page.
 * Each family of operations has its rows in rows.c, which nothing but registry/ names.
 *
 * A row's `parameters` text is the only statement of its parameters: calls are matched against it, and defaults are
 * read from it. An adapter turns the matched arguments into one call of the public C function. */
#pragma once

#include "array/function.h"

#include <ravel/ravel.h>

enum { RV_MAX_PARAMETERS = 8 };

typedef struct rv_row rv_row;

/* One of "x", "axis=0" and "...arrays" in a row's text. */
typedef struct rv_parameter {
    const char *name;
    uint8_t name_bytes;
    uint8_t default_bytes; /* after the name and an `=`; 0 if the argument is required */
    bool is_rest;
} rv_parameter;

/* A call whose arguments have been matched to a row's parameters. */
typedef struct rv_match {
    rv_ctx *cx;
    const rv_row *row;
    rv_parameter parameters[RV_MAX_PARAMETERS];
    int parameter_count;
    rv_array *args[RV_MAX_PARAMETERS]; /* NULL where an optional one is left out */
    rv_array **rest;                   /* those of a `...` parameter */
    int rest_count;
    bool may_change;
    bool has_names; /* some argument was named */
} rv_match;

/* What x.f(y) means. */
typedef enum rv_method_style {
    RV_RECEIVER_FIRST,   /* f(x, y) */
    RV_RECEIVER_IN_REST, /* x is the first of the `...` arguments */
    RV_RECEIVER_VIEWED,  /* view(x, y) */
    RV_RECEIVER_ALONE    /* y could be an operand or an axis, so it is refused */
} rv_method_style;

struct rv_row {
    rv_function_info info;
    /* An adapter, or else a C function that takes one array, two arrays, or an array and an axis. */
    rv_array *(*adapter)(rv_match *call);
    rv_array *(*of_one)(rv_ctx *cx, rv_array *x);
    rv_array *(*of_two)(rv_ctx *cx, rv_array *a, rv_array *b);
    rv_array *(*along_axis)(rv_ctx *cx, rv_array *x, int axis);
    const char *source; /* or else a program of the prelude */
    bool is_builtin;    /* with as many arguments as `op` takes, it is that */
    rv_op op : 8;
    rv_summary summary : 8;
    bool is_elementwise; /* though no built-in, so a condition may leave out the faults of its argument */
    bool takes_complex;  /* of the prelude, whose formulas may hold only for real numbers */
    bool keeps_weakness; /* of the prelude: its result is weak if its first argument is */
    bool has_effect;     /* calling it twice is not the same as calling it once */
    bool updates;        /* as a statement on a variable, it assigns that variable */
    uint8_t positional;  /* if not 0, arguments past this many must be named */
    rv_method_style method : 8;
};

typedef struct rv_row_group {
    const rv_row *rows;
    int count;
} rv_row_group;

/* It takes nodes, and may give one. */
rv_array *rv_call_builtin(rv_ctx *cx, rv_op op, rv_array *const *args);

/* For adapters: argument `index`, or its default, in the form that C takes. A bad one is an error that names the
 * parameter, after which the C function returns at once. */

/* The `...` arguments as one list. A single one may be that list already. */
rv_array *rv_rest_list(rv_match *call);
int64_t rv_arg_int(rv_match *call, int index);
double rv_arg_real(rv_match *call, int index);
bool rv_arg_flag(rv_match *call, int index);
/* RV_ALL_AXES, and RV_ATOMS, if it is left out and has no default. */
int rv_arg_axis(rv_match *call, int index);
int rv_arg_depth(rv_match *call, int index);
rv_dtype rv_arg_dtype(rv_match *call, int index);
/* Its position among `choices`, which end with NULL. */
int rv_arg_choice(rv_match *call, int index, const char *const *choices);

typedef struct rv_axes {
    int count;
    int axes[RV_MAX_RANK];
} rv_axes;

/* From one whole number or a list of them. */
rv_dims rv_shape_from(rv_ctx *cx, rv_array *sizes);
rv_axes rv_axes_from(rv_ctx *cx, rv_array *axes);
