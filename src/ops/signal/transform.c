/* The kernel transforms signals side by side, so there are three ways to give it enough of them:
 *
 * - short rows, if there are many, go as they are;
 * - any other row is split as a matrix, whose columns are transformed, turned and transposed, and transformed again;
 * - a length with a large prime factor becomes Bluestein's convolution, at a length that has none.
 *
 * An inverse is the conjugate of the transform of the conjugate. */
#include "ops/signal/transform.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "ops/signal/roots.h"
#include "run/job.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_WHOLE = 1024, /* past this, the signals in a vector's lanes crowd the second cache */
    SHORTEST_SPLIT = 64,
    TERMS_PER_RUN = 1 << 13,
    TERMS_PER_THREAD = 1 << 18,
    COST_PER_TERM = 8
};

struct rv_transform {
    const rv_signal_routines *kernels;
    rv_dtype dtype;
    int64_t length, rows_per_run;
    rv_fft_sweep first, second; /* the second has no length unless rows are split */

    const rv_transform *longer; /* NULL, or Bluestein's */
    const void *chirp, *response;
    rv_rows padded, spectra;
};

int64_t rv_quick_length(int64_t least) {
    static const int odd_factors[] = {1, 3, 5, 9, 15, 25, 45};
    int64_t best = INT64_MAX;
    for (int i = 0; i < RV_COUNT(odd_factors); i++) {
        int64_t length = 2 * odd_factors[i];
        while (length < least) length *= 2;
        best = rv_lesser(best, length);
    }
    return best;
}

static void prepare_stages(rv_ctx *cx, rv_fft_stages *stages, rv_dtype dtype, int64_t length) {
    stages->length = length;
    rv_choose_radices(length, stages->radices);
    stages->roots = rv_cached_table(cx, rv_roots_table, dtype, length, 0);
    stages->places = rv_cached_table(cx, rv_places_table, RV_I32, length, 0);
}

/* The height of the matrix that a row is split as, or 1. Sides that fill whole vectors are best. */
static int64_t choose_height(int64_t length, int64_t rows) {
    if (length <= LONGEST_WHOLE && (rows >= RV_SIGNAL_LANES / 2 || length < SHORTEST_SPLIT)) return 1;
    int64_t unit = length % (RV_SIGNAL_LANES * RV_SIGNAL_LANES) ? 1 : RV_SIGNAL_LANES;
    int64_t height = (int64_t)sqrt((double)length) / unit;
    while (length / (unit * unit) % height) height--;
    return height * unit;
}

/* The transform of the conjugate chirp, wrapped around the longer length. */
static rv_array *response_table(rv_ctx *cx, rv_dtype dtype, int64_t length, int64_t longer) {
    const double *chirp = rv_data(rv_chirp_table(cx, RV_F64, length, 0));
    double *wrapped = rv_scratch(cx, 2 * longer, sizeof(double));
    rv_array *response = rv_new_vector(cx, RV_F64, 2 * longer);
    const rv_transform *transform = rv_prepare_transform(cx, RV_F64, longer, 1);
    if (!transform) return NULL;
    memset(wrapped, 0, 2 * (size_t)longer * sizeof(double));
    for (int64_t k = 0; k < length; k++) {
        int64_t mirror = k ? longer - k : 0;
        wrapped[2 * k] = wrapped[2 * mirror] = chirp[2 * k];
        wrapped[2 * k + 1] = wrapped[2 * mirror + 1] = -chirp[2 * k + 1];
    }
    rv_run_transform(cx, transform, (rv_rows){response->data, 0}, (rv_rows){(char *)wrapped, 0}, 1, false);
    return rv_as(cx, response, dtype);
}

static void prepare_convolution(rv_ctx *cx, rv_transform *transform, int64_t rows) {
    int64_t longer = rv_quick_length(2 * transform->length - 1);
    transform->chirp = rv_cached_table(cx, rv_chirp_table, transform->dtype, transform->length, 0);
    transform->response = rv_cached_table(cx, response_table, transform->dtype, transform->length, longer);
    if (!(transform->longer = rv_prepare_transform(cx, transform->dtype, longer, rows))) return;
    transform->rows_per_run = transform->longer->rows_per_run;
    int64_t count = transform->rows_per_run * 2 * longer;
    transform->padded = (rv_rows){rv_scratch(cx, count, rv_width(transform->dtype)), 2 * longer};
    transform->spectra = (rv_rows){rv_scratch(cx, count, rv_width(transform->dtype)), 2 * longer};
}

rv_transform *rv_prepare_transform(rv_ctx *cx, rv_dtype dtype, int64_t length, int64_t rows) {
    rv_transform *transform = rv_scratch(cx, 1, sizeof *transform);
    if (!transform) return NULL;
    *transform = (rv_transform){rv_signal_routines_for(cx->isa, dtype), dtype, .length = length};
    if (!rv_choose_radices(length, transform->first.stages.radices)) {
        prepare_convolution(cx, transform, rows);
        return rv_failed(cx) ? NULL : transform;
    }
    int64_t height = choose_height(length, rows), width = length / height;
    int64_t terms = cx->threads > 1 ? (int64_t)TERMS_PER_THREAD * cx->threads : TERMS_PER_RUN;
    transform->rows_per_run =
        rv_lesser(rows, rv_round_up(rv_divide_up(terms, length), height > 1 ? 1 : RV_SIGNAL_LANES));
    prepare_stages(cx, &transform->first.stages, dtype, height > 1 ? height : length);
    if (height > 1) {
        transform->first.in = (rv_signals){NULL, 2 * width, true};
        transform->first.out = (rv_signals){NULL, 2 * height, false};
        transform->first.coarse = rv_cached_table(cx, rv_coarse_table, dtype, height, width);
        transform->first.fine = rv_cached_table(cx, rv_fine_table, dtype, height, width);
        prepare_stages(cx, &transform->second.stages, dtype, width);
        transform->second.in = transform->second.out = (rv_signals){NULL, 2 * height, true};
    }
    return rv_failed(cx) ? NULL : transform;
}

int64_t rv_rows_per_run(const rv_transform *transform) { return transform->rows_per_run; }

/* One sweep over each of several matrices, which are the rows `in` and `out`. */
typedef struct sweep_job {
    const rv_transform *transform;
    rv_fft_sweep sweep;
    rv_rows out, in;
    int64_t signals; /* in a matrix */
    char *work;
} sweep_job;

static int64_t work_bytes(const sweep_job *job) { return 2 * RV_SIGNAL_VECTOR_BYTES * job->sweep.stages.length; }

static void sweep_blocks(void *state, int64_t begin, int64_t end, int worker) {
    const sweep_job *job = state;
    rv_fft_sweep sweep = job->sweep;
    int64_t blocks = rv_divide_up(job->signals, RV_SIGNAL_LANES);
    for (int64_t i = begin; i < end; i++) {
        int64_t first = i % blocks * RV_SIGNAL_LANES;
        sweep.in.data = rv_rows_from(job->in, i / blocks, job->transform->dtype).data;
        sweep.out.data = rv_rows_from(job->out, i / blocks, job->transform->dtype).data;
        job->transform->kernels->transform(&sweep, first, rv_lesser(RV_SIGNAL_LANES, job->signals - first),
                                           job->work + worker * work_bytes(job));
    }
}

static bool run_sweep(rv_ctx *cx, sweep_job *job, int64_t matrices) {
    int64_t count = matrices * rv_divide_up(job->signals, RV_SIGNAL_LANES);
    int64_t cost = COST_PER_TERM * RV_SIGNAL_LANES * job->sweep.stages.length;
    rv_frame frame = rv_enter(cx, NULL);
    rv_job blocks = rv_job_of(cx, count, cost);
    job->work = rv_job_scratch(cx, blocks, work_bytes(job));
    bool is_done = rv_run_job(cx, blocks, sweep_blocks, job);
    rv_leave(cx, frame, NULL);
    return is_done;
}

static bool convolve(rv_ctx *cx, const rv_transform *transform, rv_rows out, rv_rows in, int64_t rows,
                     bool is_inverse) {
    static const double plain[] = {1, 1};
    const rv_signal_routines *kernels = transform->kernels;
    rv_dtype dtype = transform->dtype;
    int64_t length = transform->length, longer = transform->longer->length, bytes = 2 * rv_width(dtype);
    for (int64_t i = 0; i < rows; i++) {
        char *padded = rv_rows_from(transform->padded, i, dtype).data;
        kernels->multiply(padded, rv_rows_from(in, i, dtype).data, transform->chirp, length, is_inverse ? -1 : 1,
                          plain);
        memset(padded + length * bytes, 0, (size_t)((longer - length) * bytes));
    }
    if (!rv_run_transform(cx, transform->longer, transform->spectra, transform->padded, rows, false)) return false;
    for (int64_t i = 0; i < rows; i++) {
        char *spectrum = rv_rows_from(transform->spectra, i, dtype).data;
        kernels->multiply(spectrum, spectrum, transform->response, longer, 1, plain);
    }
    if (!rv_run_transform(cx, transform->longer, transform->padded, transform->spectra, rows, true)) return false;
    const double inverse[] = {1 / (double)length, -1 / (double)length};
    for (int64_t i = 0; i < rows; i++)
        kernels->multiply(rv_rows_from(out, i, dtype).data, rv_rows_from(transform->padded, i, dtype).data,
                          transform->chirp, length, 1, is_inverse ? inverse : plain);
    return true;
}

bool rv_run_transform(rv_ctx *cx, const rv_transform *transform, rv_rows out, rv_rows in, int64_t rows,
                      bool is_inverse) {
    if (transform->longer) return convolve(cx, transform, out, in, rows, is_inverse);
    bool is_split = transform->second.stages.length > 0;
    sweep_job job = {transform, transform->first, out, in,
                     .signals = is_split ? transform->second.stages.length : rows};
    job.sweep.conjugates_in = is_inverse;
    if (is_split) {
        if (!run_sweep(cx, &job, rows)) return false;
        job = (sweep_job){transform, transform->second, out, out, .signals = transform->first.stages.length};
    } else {
        job.sweep.in.row_step = in.step;
        job.sweep.out.row_step = out.step;
    }
    job.sweep.conjugates_out = is_inverse;
    job.sweep.scale = 1 / (double)transform->length;
    return run_sweep(cx, &job, is_split ? rows : 1);
}
