/* Programs as C: what the command and the Python module call. */
#pragma once

#include <ravel/function.h>

/* Fails now, not at the first build, if there is no compiler or no safe folder for the cache. */
bool rv_check_native(rv_ctx *cx);
/* From now on the context builds its passes with the user's compiler. */
void rv_run_natively(rv_ctx *cx);
/* Both, for the calls of one function. */
rv_fn *rv_native(rv_ctx *cx, rv_fn *f);

/* An argument of the function that is written, which is row-major. */
typedef struct rv_declared {
    const char *name;
    rv_dtype dtype;
    rv_dims shape;
} rv_declared;

typedef struct rv_emitting {
    const char *source;
    const char *name;   /* of the function */
    const char *header; /* the name of that file, for the other to include */
    const rv_declared *parameters;
    int parameter_count;
    rv_array *constants; /* a record */
    bool is_linked;
} rv_emitting;

/* A record of two strings, `code` and `header`. */
rv_array *rv_program_as_c(rv_ctx *cx, const rv_emitting *job);
