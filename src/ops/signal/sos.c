/* Recursive filters. Each sample waits for the one before, and must have the same bits wherever a chunk starts, so this
 * is a scalar loop. */
#include <ravel/signal.h>

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "kernels/rules/types.h"
#include "ops/signal/along.h"

enum { SECTIONS_AT_ONCE = 4 };

#define T f32
#include "ops/signal/sections.inc"
#define T f64
#include "ops/signal/sections.inc"
#include "run/job.h"

/* All are contiguous. The state is [..., sections, 2]. */
typedef struct filtering {
    rv_array *x, *sos, *state, *values;
} filtering;

static void filter_rows(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const filtering *job = user;
    int64_t length = rv_signal_length(job->x), width = rv_width(job->x->dtype), count = job->sos->size / 6;
    for (int64_t row = begin; row < end; row++)
        (job->x->dtype == RV_F32 ? filter_f32 : filter_f64)(job->values->data + row * length * width,
                                                            job->x->data + row * length * width, length, job->sos->data,
                                                            job->state->data + row * count * 2 * width, count);
}

static bool check_sections(rv_ctx *cx, const rv_array *sos) {
    if (!sos) return false;
    if (sos->rank < 1 || sos->rank > 2 || rv_signal_length(sos) != 6 || !sos->size)
        return rv_fail(cx, RV_ERROR_SHAPE, "sos needs a row [b0, b1, b2, a0, a1, a2] for each section, but is %s",
                       rv_describe(sos).text);
    for (int64_t i = 3; i < sos->size; i += 6)
        if (rv_load_number(sos->data + i * rv_width(sos->dtype), sos->dtype).f != 1)
            return rv_fail(cx, RV_ERROR_VALUE, "a0 must be 1, but is not in section %lld; divide that row by it",
                           (long long)i / 6);
    return true;
}

/* A copy to update. The given one is laid out as SciPy's: the sections, and then the shape of x with 2 along the axis.
 */
static rv_array *starting_state(rv_ctx *cx, const filtering *job, rv_array *given, int axis) {
    int rank = job->x->rank;
    const rv_array *like = rv_axis_moved(cx, job->x, rank - 1, axis);
    if (!like) return NULL;
    int64_t shape[RV_MAX_RANK + 1] = {job->sos->size / 6};
    for (int i = 0; i < rank; i++) shape[i + 1] = i == axis ? 2 : like->shape[i];
    if (given && (given->rank != rank + 1 || memcmp(given->shape, shape, (size_t)(rank + 1) * sizeof *shape) != 0))
        return rv_fail(cx, RV_ERROR_SHAPE, "the state must have shape %s, but is %s",
                       rv_describe_dims(rank + 1, shape).text, rv_describe(given).text);
    rv_array *state = given ? given : rv_stretched(cx, rv_float(cx, 0), rank + 1, shape);
    return rv_copy(cx, rv_axis_moved(cx, rv_axis_moved(cx, state, axis + 1, rank), 0, rank - 1), job->x->dtype);
}

static rv_array *sos_filter(rv_ctx *cx, rv_array *x, rv_array *sos, rv_array *state, int axis) {
    rv_array *args[] = {rv_signals_along(cx, x, &axis), rv_numbers(cx, sos),
                        rv_is_absent(state) ? NULL : rv_numbers(cx, state)};
    if (rv_failed(cx)) return NULL;
    rv_dtype dtype = rv_real_type(rv_common_type(args, args[2] ? 3 : 2));
    filtering job = {rv_as(cx, args[0], dtype), .sos = rv_fit(cx, args[1], dtype)};
    if (!check_sections(cx, job.sos) || !job.x) return NULL;
    int rank = job.x->rank;
    int64_t length = rv_signal_length(job.x);
    job.state = starting_state(cx, &job, args[2], axis);
    job.values = rv_new_signals(cx, job.x, dtype, length);
    rv_job rows = rv_job_of(cx, length ? job.x->size / length : 0, (length + 1) * job.sos->size);
    if (!rv_run_job(cx, rows, filter_rows, &job)) return NULL;
    rv_array *fields[] = {rv_with_axis_restored(cx, job.values, axis),
                          rv_with_axis_restored(cx, rv_axis_moved(cx, job.state, rank - 1, 0), axis + 1)};
    return rv_record(cx, (const char *[]){"values", "state"}, fields, 2);
}

rv_array *rv_sos_filter(rv_ctx *cx, rv_array *x, rv_array *sos, rv_array *state, int axis) {
    rv_frame frame = rv_enter(cx, "sosFilter");
    return rv_leave(cx, frame, sos_filter(cx, x, sos, state, axis));
}
