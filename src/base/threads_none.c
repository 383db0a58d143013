/* In place of threads.c where there are no threads. */
#include "base/threads.h"

enum { COST_PER_RANGE = 1 << 20 }; /* keeps an interrupt from waiting long */

int rv_workers(const rv_ctx *cx, int64_t count, int64_t cost) {
    (void)cx, (void)count, (void)cost;
    return 1;
}

bool rv_parallel(rv_ctx *cx, int64_t count, int64_t cost, rv_task *task, void *job) {
    int64_t range = rv_divide_up(COST_PER_RANGE, rv_greater(cost, 1));
    for (int64_t begin = 0; begin < count && (range >= count ? !rv_failed(cx) : rv_proceed(cx)); begin += range)
        task(job, begin, rv_lesser(begin + range, count), 0);
    return !rv_failed(cx);
}

void rv_crew_dismiss(rv_ctx *cx) { (void)cx; }
