/* How an algorithm hands its work to the threads. It says how many items there are and what each costs. That settles
 * how many workers there may be, and so how much they need of their own.
 *
 *     rv_job job = rv_job_of(cx, rows, length);
 *     state.source = rv_job_reader(cx, job, x, RV_F32);
 *     return rv_run_job(cx, job, do_rows, &state);
 */
#pragma once

#include "run/reader.h"

typedef struct rv_job {
    int64_t count; /* of items */
    int64_t cost;  /* the rough number of element operations in one */
    int workers;   /* a task's `worker` is less than this. Small jobs have one. */
} rv_job;

rv_job rv_job_of(const rv_ctx *cx, int64_t count, int64_t cost);

/* These two live until the frame is left, and are NULL after an error. */

/* `bytes` for each worker, end to end. */
void *rv_job_scratch(rv_ctx *cx, rv_job job, int64_t bytes);
/* A reader that all the workers may use at once. */
rv_reader *rv_job_reader(rv_ctx *cx, rv_job job, rv_array *x, rv_dtype dtype);

/* Runs `task` over the items, in ranges of any size and order, so a result's bits must not depend on where they are
 * cut. False if the context has failed or is interrupted. */
bool rv_run_job(rv_ctx *cx, rv_job job, rv_task *task, void *state);
