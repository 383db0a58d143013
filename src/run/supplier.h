/* Whoever has compiled passes to offer, and the function values that bring one with them. */
#pragma once

#include "array/function.h"

#include <ravel/compiled.h>

typedef struct rv_bound_plan rv_bound_plan;

typedef struct rv_supplier {
    /* NULL leaves the plan to the interpreter, unless it has failed the context. */
    const rv_compiled_plan *(*supply)(rv_ctx *cx, const rv_bound_plan *bound, const void *user);
    const void *user;
} rv_supplier;

/* f, with a supplier for the calls that a user makes of it. */
rv_fn *rv_with_supplier(rv_ctx *cx, rv_fn *f, rv_supplier supplier);
/* If f is such a function, gives the context its supplier and returns the one inside. The caller puts the old back. */
rv_fn *rv_take_supplier(rv_ctx *cx, rv_fn *f);
