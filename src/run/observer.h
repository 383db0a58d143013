/* Watching a program run. */
#pragma once

#include "plan/plan.h"

typedef struct rv_plan_observer {
    rv_observer head;
    /* The plan is about to run. It must not compute anything. */
    void (*see_plan)(rv_ctx *cx, const rv_outline *outline, const rv_plan *plan, const int64_t *sizes);
    /* The node's elements have been written, in row-major order, to memory that no plan made. */
    void (*see_copy)(rv_ctx *cx, const rv_array *node);
} rv_plan_observer;

/* The rows in each slot of a stage that keeps rows. */
int64_t rv_band_rows(const rv_stage *stage, const int64_t *sizes);
