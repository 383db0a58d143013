/* Passes that a compiler has built, in place of the interpreter's. The library builds none: it asks a supplier. */
#pragma once

#include "run/steps.h"
#include "run/supplier.h"

/* A plan that is about to run. */
struct rv_bound_plan {
    const rv_plan *plan;
    const int64_t *sizes;
    rv_array *const *values; /* by part */
    uint64_t key;            /* a hash of all that its code depends on, but for the numbers that it is given */
};

/* The bytes of a given stage that has one element. */
uint64_t rv_bits_given(const rv_bound_plan *bound, int stage);
/* The channels of one picture are given as separate views. This finds the stage of the first, which may be the same
 * one, and how many elements before this one it starts. */
int rv_first_channel(const rv_bound_plan *bound, int stage, int64_t *distance);
bool rv_suits(const rv_compiled_plan *compiled, const rv_bound_plan *bound);
/* Roughly, in operations on elements. */
double rv_work_of_nest(const rv_plan *plan, const int64_t *sizes, int nest);

/* Asks the context's supplier, which is not NULL. */
const rv_compiled_plan *rv_find_compiled(rv_ctx *cx, const rv_outline *outline, const rv_binding *binding);
/* As rv_run_pass. */
bool rv_run_compiled_pass(rv_ctx *cx, const rv_binding *binding, const rv_compiled_plan *compiled, int stage);
