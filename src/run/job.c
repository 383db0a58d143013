#include "run/job.h"

rv_job rv_job_of(const rv_ctx *cx, int64_t count, int64_t cost) {
    return (rv_job){count, cost, rv_workers(cx, count, cost)};
}

void *rv_job_scratch(rv_ctx *cx, rv_job job, int64_t bytes) { return rv_scratch(cx, job.workers, bytes); }

rv_reader *rv_job_reader(rv_ctx *cx, rv_job job, rv_array *x, rv_dtype dtype) {
    return rv_reader_open(cx, x, dtype, job.workers);
}

bool rv_run_job(rv_ctx *cx, rv_job job, rv_task *task, void *state) {
    return rv_parallel(cx, job.count, job.cost, task, state);
}
