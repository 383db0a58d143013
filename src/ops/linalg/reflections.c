/* Short rows stay in the cache while reflections are applied one by one. For long ones, a panel of reflections adds a
 * weighted sum of its vectors, whose weights solve a triangular system in the vectors' overlaps; that is all products.
 */
#include "ops/linalg/reflections.h"

#include "array/scope.h"
#include "run/job.h"

#include <math.h>
#include <string.h>

enum {
    PANEL = 32,      /* reflections applied at a time */
    SHORT_ROW = 512, /* a few of these and a panel's vector fit in L1 */
    FEW = 4          /* rows or reflections that would leave a product's tiles mostly empty */
};

rv_reflected rv_make_reflection(const rv_ctx *cx, double *x, int64_t start, int64_t length) {
    const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
    const int64_t line = rv_line_start(start);
    const double head = x[start];
    memset(x, 0, (size_t)(start + 1) * sizeof(double));
    const double tail = kernels->dot(x + line, x + line, length - line);
    rv_reflected made = {head, 0};
    if (tail > 0x1p-600) {
        /* The sign that makes the subtraction below an addition, which loses no digits. */
        made.pivot = -copysign(sqrt(head * head + tail), head);
        made.scale = 1 / sqrt(made.pivot * (made.pivot - head));
    }
    kernels->scale(x + line, x + line, rv_whole_lines(length) - line, made.scale);
    x[start] = (head - made.pivot) * made.scale;
    return made;
}

/* Reflections [first, first + count) on some rows, in that order or backward. */
typedef struct panel {
    const rv_factor_kernels *kernels;
    rv_reflections q;
    int64_t first, count;
    rv_grid targets;
    int64_t rows;
    bool backward;
} panel;

static void reflect_in_turn(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const panel *job = state;
    job->kernels->reflect(rv_grid_at(job->targets, begin * FEW, 0), rv_lesser(end * FEW, job->rows) - begin * FEW,
                          job->q.length, job->q.vectors, job->first + (job->backward ? job->count - 1 : 0), job->count,
                          job->backward ? -1 : 1);
}

static bool reflect_together(rv_ctx *cx, const panel *job) {
    const int64_t count = job->count, rows = job->rows, length = job->q.length - job->first;
    const rv_grid tails = rv_grid_at(job->targets, 0, job->first),
                  u = rv_grid_at(job->q.vectors, job->first, job->first);
    const rv_grid weights = rv_new_grid(cx, count, rows), overlaps = rv_new_grid(cx, count, count);
    if (!overlaps.data ||
        !rv_multiply_grids(cx, weights, false, rv_grid_matrix(u), rv_grid_transposed(tails), count, length, rows) ||
        !rv_multiply_grids(cx, overlaps, false, rv_grid_matrix(u), rv_grid_transposed(u), count, length, count))
        return false;
    rv_scale_grid(cx, weights, weights, count, rows, -1);
    rv_scale_grid(cx, overlaps, overlaps, count, count, -1);
    for (int64_t i = 0; i < count; i++) rv_grid_row(overlaps, i)[i] = 1;
    return (job->backward ? rv_solve_upper : rv_solve_lower)(cx, overlaps, weights, count, rows) &&
           rv_multiply_grids(cx, tails, true, rv_grid_transposed(weights), rv_grid_matrix(u), rows, count, length);
}

static bool reflect(rv_ctx *cx, rv_reflections q, int64_t first, int64_t count, rv_grid targets, int64_t rows,
                    bool backward) {
    panel job = {rv_factor_for(cx->isa), q, first, count, targets, rows, backward};
    if (q.length - first <= SHORT_ROW || rv_lesser(count, rows) <= FEW)
        return rv_run_job(cx, rv_job_of(cx, rv_divide_up(rows, FEW), count * (q.length - first)), reflect_in_turn,
                          &job);
    rv_frame frame = rv_enter(cx, NULL);
    bool done = reflect_together(cx, &job);
    rv_leave(cx, frame, NULL);
    return done;
}

static bool factor_panel(rv_ctx *cx, rv_reflections q, rv_grid lower, int64_t first, int64_t count) {
    if (count == 1) {
        double *row = rv_grid_row(q.vectors, first), *finished = rv_grid_row(lower, first);
        memcpy(finished, row, (size_t)first * sizeof(double));
        finished[first] = rv_make_reflection(cx, row, first, q.length).pivot;
        return true;
    }
    int64_t half = count / 2, middle = first + half;
    return factor_panel(cx, q, lower, first, half) &&
           reflect(cx, q, first, half, rv_grid_at(q.vectors, middle, 0), count - half, false) &&
           factor_panel(cx, q, lower, middle, count - half);
}

bool rv_triangulate(rv_ctx *cx, rv_reflections q, int64_t rows, rv_grid lower) {
    for (int64_t first = 0; first < q.count && !rv_failed(cx); first += PANEL) {
        int64_t count = rv_lesser(PANEL, q.count - first), end = first + count;
        if (factor_panel(cx, q, lower, first, count) && end < rows)
            reflect(cx, q, first, count, rv_grid_at(q.vectors, end, 0), rows - end, false);
    }
    return !rv_failed(cx);
}

/* A row of the identity is left alone by the reflections that start after its 1. */
static bool reflect_back(rv_ctx *cx, rv_reflections q, rv_grid targets, int64_t rows, bool identity) {
    const int64_t step = identity && q.length <= SHORT_ROW / 4 ? RV_LINE : PANEL;
    for (int64_t first = (q.count - 1) / step * step; first >= 0; first -= step) {
        int64_t top = identity ? first : 0;
        if (!reflect(cx, q, first, rv_lesser(step, q.count - first), rv_grid_at(targets, top, 0), rows - top, true))
            return false;
    }
    return true;
}

bool rv_reflect_back(rv_ctx *cx, rv_reflections q, rv_grid targets, int64_t rows) {
    return reflect_back(cx, q, targets, rows, false);
}

rv_grid rv_form_q(rv_ctx *cx, rv_reflections q) {
    rv_grid rows = rv_new_grid(cx, q.count, q.length);
    for (int64_t i = 0; rows.data && i < q.count; i++) rv_grid_row(rows, i)[i] = 1;
    return rows.data && reflect_back(cx, q, rows, q.count, true) ? rows : (rv_grid){NULL, 0};
}
