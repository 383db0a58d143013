/* What the files from `ravel compile --linked` need. Programs do not use it themselves. A pass that was compiled by
 * another version of Ravel is run only if this one has the same plan for it. */
#ifndef RAVEL_COMPILED_H
#define RAVEL_COMPILED_H

#include <ravel/function.h>

/* One loop nest, in `parts` that threads may share. `arrays` goes by the plan's stages, and `faults` by its parts. */
typedef struct rv_compiled_nest {
    void (*run)(void *const *arrays, char *work, bool *faults, int64_t begin, int64_t end); /* NULL is interpreted */
    int64_t parts;
} rv_compiled_nest;

/* A number that the code was built around, as its bytes at the start of `bits`. */
typedef struct rv_compiled_number {
    int64_t stage;
    uint64_t bits;
} rv_compiled_number;

typedef struct rv_compiled_plan {
    uint64_t key;
    const rv_compiled_nest *nests;
    const rv_compiled_number *numbers;
    int64_t number_count;
    int64_t work_bytes, zeroed_bytes; /* for each thread */
} rv_compiled_plan;

/* f, but running these wherever they suit. The list ends in NULL, and must outlive the result. */
RV_API rv_fn *rv_with_compiled_plans(rv_ctx *cx, rv_fn *f, const rv_compiled_plan *const *plans);

#endif
