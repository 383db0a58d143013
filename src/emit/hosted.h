/* Plans that the library runs, as ravel/compiled.h describes them: for native passes, and for linked files. */
#pragma once

#include "emit/excerpts.h"
#include "run/supplier.h"

/* Whether compiled code would be any quicker than the interpreter's kernels. */
bool rv_is_worth_compiling(const rv_ctx *cx, const rv_bound_plan *bound);
/* Lists the given numbers that look like a program's own constants, and returns how many. The frame owns the list. */
int rv_find_constants(rv_ctx *cx, const rv_bound_plan *bound, rv_compiled_number **numbers);

typedef struct rv_hosted_file {
    rv_excerpts *excerpts;
    rv_page helpers, code;
    const char *source; /* for comments, or NULL */
    int x86_bytes;      /* as in rv_writer */
} rv_hosted_file;

/* Defines the rv_compiled_plan `<prefix>plan`, built around these numbers. */
void rv_write_hosted(rv_hosted_file *file, const char *prefix, const rv_bound_plan *bound,
                     const rv_compiled_number *numbers, int count);
