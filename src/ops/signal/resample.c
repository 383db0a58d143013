/* Resampling by a ratio, with SciPy's filter: a sinc of ten lobes a side, under a Kaiser window. The filter's phases
 * repeat, so a row is cut into segments of whole periods, and the kernel does those side by side. */
#include <ravel/signal.h>

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "kernels/signal.h"
#include "ops/signal/along.h"
#include "run/job.h"
#include "run/tables.h"

#include <math.h>
#include <string.h>

enum { LOBES = 10, KAISER_BETA = 5, SHORTEST_SEGMENT = 256 };

static int64_t half_width(int64_t up, int64_t down) { return LOBES * rv_greater(up, down); }
static int64_t taps_per_phase(int64_t up, int64_t down) { return rv_divide_up(2 * half_width(up, down) + 1, up); }

/* The modified Bessel function of order 0, by its series, from the square of its argument. */
static double bessel(double square) {
    double sum = 1, term = 1;
    for (int k = 1; term > 0x1p-54; k++) sum += term *= square / (4 * k * k);
    return sum;
}

/* A row for each phase, in the order of the samples that it weighs. */
static rv_array *bank_table(rv_ctx *cx, rv_dtype dtype, int64_t up, int64_t down) {
    int64_t half = half_width(up, down), taps = taps_per_phase(up, down);
    rv_array *bank = rv_new(cx, RV_F64, 2, (int64_t[]){up, taps});
    if (!bank) return NULL;
    double *weights = (double *)bank->data, total = 0;
    for (int64_t i = 0; i < bank->size; i++) {
        if (i % 65536 == 0 && !rv_proceed(cx)) return NULL;
        int64_t offset = i / taps + (taps - 1 - i % taps) * up - half;
        double place = (double)offset / (double)half, angle = M_PI * LOBES * place;
        double window = offset > half ? 0 : bessel(KAISER_BETA * KAISER_BETA * (1 - place * place));
        total += weights[i] = offset ? window * sin(angle) / angle : window;
    }
    for (int64_t i = 0; i < bank->size; i++) weights[i] *= (double)up / total;
    return rv_as(cx, bank, dtype);
}

typedef struct resampling {
    const rv_signal_routines *kernels;
    rv_polyphase filter; /* of one segment */
    const rv_array *x;
    rv_array *result;
    int64_t origin, advance; /* where a row's first segment starts to read, and how much later the next does */
    int64_t per_row, segments;
    char *work;
    int64_t work_bytes;
} resampling;

/* A segment that passes an end of its row is copied to `spare`, among zeros. */
static const char *segment_input(const resampling *job, int64_t segment, char *spare) {
    int64_t length = rv_signal_length(job->x), width = rv_width(job->x->dtype), count = job->filter.inputs;
    int64_t start = job->origin + segment % job->per_row * job->advance;
    int64_t begin = rv_greater(start, 0), end = rv_lesser(start + count, length);
    const char *row = job->x->data + segment / job->per_row * length * width;
    if (end - begin == count) return row + start * width;
    memset(spare, 0, (size_t)(count * width));
    if (end > begin) memcpy(spare + (begin - start) * width, row + begin * width, (size_t)((end - begin) * width));
    return spare;
}

static void resample_blocks(void *state, int64_t begin, int64_t end, int worker) {
    const resampling *job = state;
    int64_t length = rv_signal_length(job->result), width = rv_width(job->x->dtype), outputs = job->filter.outputs;
    int64_t span = job->filter.inputs + outputs;
    char *work = job->work + worker * job->work_bytes, *spares = work + span * RV_SIGNAL_VECTOR_BYTES;
    for (int64_t first = begin * RV_SIGNAL_LANES; first < end * RV_SIGNAL_LANES; first += RV_SIGNAL_LANES) {
        int64_t count = rv_lesser(RV_SIGNAL_LANES, job->segments - first), kept[RV_SIGNAL_LANES];
        const char *in[RV_SIGNAL_LANES];
        char *out[RV_SIGNAL_LANES], *places[RV_SIGNAL_LANES];
        for (int64_t i = 0; i < count; i++) {
            int64_t start = (first + i) % job->per_row * outputs;
            char *spare = spares + i * span * width;
            in[i] = segment_input(job, first + i, spare + outputs * width);
            kept[i] = rv_lesser(outputs, length - start);
            places[i] = job->result->data + ((first + i) / job->per_row * length + start) * width;
            out[i] = kept[i] == outputs ? places[i] : spare;
        }
        job->kernels->resample(&job->filter, out, in, count, work);
        for (int64_t i = 0; i < count; i++)
            if (out[i] != places[i]) memcpy(places[i], out[i], (size_t)(kept[i] * width));
    }
}

static rv_array *resample(rv_ctx *cx, rv_array *x, int64_t up, int64_t down) {
    if (!x) return NULL;
    if (up < 1 || down < 1)
        return rv_fail(cx, RV_ERROR_VALUE, "up and down must be 1 or more, but are %lld and %lld", (long long)up,
                       (long long)down);
    int64_t divisor = rv_common_divisor(up, down), stretched;
    up /= divisor, down /= divisor;
    if (rv_greater(up, down) > INT32_MAX || __builtin_mul_overflow(rv_signal_length(x), up, &stretched))
        return rv_fail(cx, RV_ERROR_LIMIT, "the ratio %lld / %lld is too fine for any memory", (long long)up,
                       (long long)down);
    rv_dtype dtype = rv_real_type(x->dtype);
    if (up == down) return rv_copy(cx, x, dtype);
    int64_t length = rv_divide_up(stretched, down), half = half_width(up, down), taps = taps_per_phase(up, down);
    rv_array *result = rv_new_signals(cx, x, dtype, length);
    if (!result || !result->size) return result;

    int64_t periods = rv_divide_up(rv_greater(SHORTEST_SEGMENT, taps), rv_greater(up, down));
    int64_t outputs = rv_lesser(periods * up, length), inputs = ((outputs - 1) * down + half % up) / up + taps;
    resampling job = {rv_signal_routines_for(cx->isa, dtype),
                      {rv_cached_table(cx, bank_table, dtype, up, down), taps, up, down, half % up, inputs, outputs},
                      rv_as(cx, x, dtype),
                      result,
                      .origin = half / up - taps + 1,
                      .advance = periods * down,
                      .per_row = rv_divide_up(length, outputs)};
    job.segments = result->size / length * job.per_row;
    job.work_bytes = (inputs + outputs) * (RV_SIGNAL_VECTOR_BYTES + RV_SIGNAL_LANES * rv_width(dtype));
    rv_job blocks = rv_job_of(cx, rv_divide_up(job.segments, RV_SIGNAL_LANES), 4 * outputs * taps);
    job.work = rv_job_scratch(cx, blocks, job.work_bytes);
    return rv_run_job(cx, blocks, resample_blocks, &job) ? result : NULL;
}

rv_array *rv_resample(rv_ctx *cx, rv_array *x, int64_t up, int64_t down, int axis) {
    rv_frame frame = rv_enter(cx, "resample");
    rv_array *result = resample(cx, rv_signals_along(cx, x, &axis), up, down);
    return rv_leave(cx, frame, rv_with_axis_restored(cx, result, axis));
}
