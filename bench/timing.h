/* What the C benchmarks share. */
#pragma once

#include <stdlib.h>
#include <time.h>

static inline double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the times. */
static inline double percentile(double *times, int count, int percent) {
    qsort(times, (size_t)count, sizeof *times, compare_times);
    return times[count * percent / 100];
}
