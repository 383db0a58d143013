/* The whole function table: the registry's rows, the language's own and the prelude's. */
#pragma once

#include "ops/row.h"

/* Arguments as a program passes them: the last `named` of the `count` values have `names`, which are strings. */
typedef struct rv_arguments {
    rv_array *const *values;
    rv_array *const *names;
    int count, named;
    bool is_method; /* values[0] stood before the dot */
    /* NULL, or `values` again if they are references that the caller is about to drop. Then a lambda may take them,
     * and a value that nobody else holds may be overwritten. */
    rv_array **given;
    rv_array **faults; /* NULL, or where a lambda leaves the open faults that its result cannot carry */
} rv_arguments;

extern const rv_row_group rv_program_rows, rv_prelude_rows;

/* NULL if there is none. */
const rv_row *rv_find_row(const char *name);
/* A row as a function value, and back: NULL for any other value. */
rv_fn *rv_row_function(rv_ctx *cx, const rv_row *row);
const rv_row *rv_row_of(const rv_array *value);

/* It takes nodes, and may give one. */
rv_array *rv_call_row(rv_ctx *cx, const rv_row *row, const rv_arguments *arguments);

/* Fills in a call that has only its context and its row. */
bool rv_match_arguments(rv_match *call, const rv_arguments *arguments);
