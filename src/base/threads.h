/* Splitting work over threads. Workers start on the first large job, and sleep when idle. */
#pragma once

#include "base/context.h"

enum { RV_MAX_THREADS = 256 };

/* Does items [begin, end). It must not allocate or record errors: it leaves what it finds in `job`, by `worker`. */
typedef void rv_task(void *job, int64_t begin, int64_t end, int worker);

/* How many workers rv_parallel may use, so that each can be given scratch memory. `cost` is the rough number of
 * element operations in one item. Small jobs get one. */
int rv_workers(const rv_ctx *cx, int64_t count, int64_t cost);

/* Runs `task` over items [0, count). Only run/ calls this: see rv_run_job. */
bool rv_parallel(rv_ctx *cx, int64_t count, int64_t cost, rv_task *task, void *job);

void rv_crew_dismiss(rv_ctx *cx);
