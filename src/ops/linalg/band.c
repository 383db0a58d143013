/* Each sweep chases a bulge along an unbroken block, toward its smaller end, where a value then splits off. The
 * rotations are noted, and reach the vectors many sweeps at a time, in strips of columns that stay in the cache. */
#include "ops/linalg/band.h"

#include "ops/linalg/grid.h"
#include "run/job.h"

#include <float.h>
#include <math.h>

enum {
    NOTED_SWEEPS = 24, /* of full length; enough to repay copying a strip */
    PATIENCE = 30,     /* sweeps of one block, after which small values lose their claim to digits of their own */
    MOST_SWEEPS = 60   /* for each value; two or three are usual */
};

/* Elements first, first + step, ... of the diagonal, with `count` elements between them. */
typedef struct block {
    int64_t first, step, count;
} block;

/* The sweeps that have not yet reached the vectors. */
typedef struct journal {
    rv_ctx *cx;
    const rv_band *band;
    block *sweeps;
    rv_rotation *left, *right;
    int64_t sweep_count, used, capacity;
    int64_t low, high; /* the rows that they touch */
    int64_t strips;    /* of each set of vectors */
    double *workspaces;
} journal;

static void rotate_strips(void *state, int64_t begin, int64_t end, int worker) {
    const journal *notes = state;
    const int64_t size = notes->band->size, rows = notes->high - notes->low + 1;
    const rv_grid strip = {notes->workspaces + worker * size * RV_STRIP, RV_STRIP},
                  touched = rv_grid_at(strip, notes->low, 0);
    for (int64_t i = begin; i < end; i++) {
        const bool is_left = i >= notes->strips;
        const int64_t column = i % notes->strips * RV_STRIP, width = rv_lesser(RV_STRIP, size - column);
        const rv_grid home = rv_grid_at(is_left ? notes->band->left : notes->band->right, notes->low, column);
        const rv_rotation *rotations = is_left ? notes->left : notes->right;
        rv_copy_grid(notes->cx, touched, rv_grid_matrix(home), rows, width);
        for (const block *sweep = notes->sweeps; sweep < notes->sweeps + notes->sweep_count;
             rotations += sweep++->count)
            rv_factor_for(notes->cx->isa)
                ->rotate((rv_grid){rv_grid_row(strip, sweep->first), sweep->step * RV_STRIP}, rotations, sweep->count);
        rv_copy_grid(notes->cx, home, rv_grid_matrix(touched), rows, width);
    }
}

static int64_t strip_tasks(const journal *notes) { return notes->strips * (notes->band->symmetric ? 1 : 2); }
static int64_t strip_cost(int64_t rotations) { return rotations * RV_STRIP / 2 + 1; }

static bool catch_up(rv_ctx *cx, journal *notes) {
    if (notes->band->right.data && notes->used)
        rv_run_job(cx, rv_job_of(cx, strip_tasks(notes), strip_cost(notes->used)), rotate_strips, notes);
    notes->sweep_count = notes->used = notes->high = 0;
    notes->low = notes->band->size;
    return rv_proceed(cx);
}

static bool open_journal(rv_ctx *cx, const rv_band *band, journal *notes) {
    const int64_t size = band->size, capacity = NOTED_SWEEPS * size;
    *notes = (journal){cx, band, .capacity = capacity, .low = size, .strips = rv_divide_up(size, RV_STRIP)};
    notes->sweeps = rv_scratch(cx, capacity, sizeof(block));
    notes->right = rv_scratch(cx, 2 * capacity, sizeof(rv_rotation));
    if (band->right.data)
        notes->workspaces =
            rv_new_grid(cx, rv_job_of(cx, strip_tasks(notes), strip_cost(capacity)).workers, size * RV_STRIP).data;
    if (rv_failed(cx)) return false;
    notes->left = notes->right + capacity;
    return true;
}

/* The rotation that takes (x, y) to (length, 0). The root and the division do not wait for each other. */
static inline rv_rotation rotation_for(double x, double y, double *length) {
    const double square = x * x + y * y;
    if (__builtin_expect(square < 0x1p-900, false)) {
        *length = hypot(x, y);
        const double scaled = hypot(x * 0x1p500, y * 0x1p500);
        return scaled == 0 ? (rv_rotation){1, 0} : (rv_rotation){x * 0x1p500 / scaled, y * 0x1p500 / scaled};
    }
    const double inverse = 1 / square;
    *length = sqrt(square);
    return (rv_rotation){x * inverse * *length, y * inverse * *length};
}

/* In the sweeps, d and e start at the block's first elements, and `last` is count * step. */

/* With Wilkinson's shift: the eigenvalue of the last two rows that is nearer to the last element. */
static void sweep_symmetric(double *d, double *e, int64_t step, int64_t last, rv_rotation *noted) {
    const double half_gap = (d[last - step] - d[last]) / 2, square = e[last - step] * e[last - step];
    const double shift = d[last] - square / (half_gap + copysign(sqrt(half_gap * half_gap + square), half_gap));
    double x = d[0] - shift, bulge = e[0], here = d[0], between = e[0], length;
    for (int64_t i = 0; i != last; i += step) {
        const rv_rotation r = *noted++ = rotation_for(x, bulge, &length);
        const double change = r.sine * (d[i + step] - here) + r.cosine * (2 * between);
        if (i) e[i - step] = length;
        d[i] = here + r.sine * change;
        here = d[i + step] - r.sine * change;
        x = r.cosine * change - between;
        if (i + step != last) bulge = r.sine * e[i + step], between = r.cosine * e[i + step];
    }
    d[last] = here;
    e[last - step] = x;
}

static void sweep_shifted(double *d, double *e, int64_t step, int64_t last, double shift, rv_rotation *left,
                          rv_rotation *right) {
    double x = (d[0] - shift) * (1 + shift / d[0]), bulge = e[0], here = d[0], between = e[0], length;
    for (int64_t i = 0; i != last; i += step) {
        rv_rotation r = *right++ = rotation_for(x, bulge, &length);
        if (i) e[i - step] = length;
        const double above = r.cosine * between - r.sine * here, next = r.cosine * d[i + step];
        r = *left++ = rotation_for(r.cosine * here + r.sine * between, r.sine * d[i + step], &d[i]);
        x = r.cosine * above + r.sine * next;
        here = r.cosine * next - r.sine * above;
        if (i + step != last) bulge = r.sine * e[i + step], between = r.cosine * e[i + step];
    }
    d[last] = here;
    e[last - step] = x;
}

/* Demmel and Kahan's form, which subtracts nothing, and so splits off a zero at once. */
static void sweep_unshifted(double *d, double *e, int64_t step, int64_t last, rv_rotation *left, rv_rotation *right) {
    rv_rotation across = {1, 0}, down = {1, 0};
    for (int64_t i = 0; i != last; i += step) {
        double length;
        across = *right++ = rotation_for(d[i] * across.cosine, e[i], &length);
        if (i) e[i - step] = down.sine * length;
        down = *left++ = rotation_for(down.cosine * length, d[i + step] * across.sine, &d[i]);
    }
    e[last - step] = d[last] * across.cosine * down.sine;
    d[last] *= across.cosine * down.cosine;
}

/* The shift is the lesser singular value of the last two rows, unless it would be lost or the block is near singular.
 */
static void sweep_bidiagonal(double *d, double *e, int64_t step, int64_t last, rv_rotation *left, rv_rotation *right) {
    double least = fabs(d[last]), greatest = least;
    for (int64_t i = 0; i != last; i += step) {
        const double size = fabs(d[i]), sum = size + fabs(e[i]);
        least = size < least ? size : least;
        greatest = sum > greatest ? sum : greatest;
    }
    const double a = fabs(d[last - step]), b = fabs(d[last]), square = e[last - step] * e[last - step];
    const double shift = 2 * a * b / (sqrt((a + b) * (a + b) + square) + sqrt((a - b) * (a - b) + square));
    if (least <= DBL_EPSILON * greatest || shift <= 0x1p-27 * fabs(d[0]))
        sweep_unshifted(d, e, step, last, left, right);
    else
        sweep_shifted(d, e, step, last, shift, left, right);
}

/* Read backward, a bidiagonal matrix is its own transpose, so left and right change places. */
static void sweep(journal *notes, int64_t low, int64_t high, bool backward) {
    const rv_band *band = notes->band;
    const block run = {backward ? high : low, backward ? -1 : 1, high - low};
    double *d = band->diagonal + run.first, *e = band->beside + run.first - backward;
    rv_rotation *left = notes->left + notes->used, *right = notes->right + notes->used;
    if (band->symmetric)
        sweep_symmetric(d, e, run.step, run.count * run.step, right);
    else
        sweep_bidiagonal(d, e, run.step, run.count * run.step, backward ? right : left, backward ? left : right);
    notes->sweeps[notes->sweep_count++] = run;
    notes->used += run.count;
    notes->low = rv_lesser(notes->low, low);
    notes->high = rv_greater(notes->high, high);
}

static bool iterate(rv_ctx *cx, rv_problem *problem, const rv_band *band) {
    const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
    double *d = band->diagonal, *e = band->beside;
    const double noise =
        4 * DBL_EPSILON * (kernels->greatest(d, NULL, band->size) + kernels->greatest(e, NULL, band->size - 1));
    journal notes;
    if (!open_journal(cx, band, &notes)) return false;
    int64_t sweeps = 0, stalled = 0, last_low = band->size, last_high = 0;
    bool backward = false;
    for (int64_t high = band->size - 1; high > 0;) {
        const double floor = stalled < PATIENCE ? 0x1p-300 : noise;
        int64_t low = high;
        while (low > 0 && fabs(e[low - 1]) > DBL_EPSILON * (fabs(d[low - 1]) + fabs(d[low])) + floor) low--;
        if (low > 0) e[low - 1] = 0;
        if (low == high) {
            high--;
            continue;
        }
        if (++sweeps > MOST_SWEEPS * band->size) return rv_flawed(problem, RV_NOT_CONVERGED, 0);
        if (high <= last_low) backward = fabs(d[low]) < fabs(d[high]);
        stalled = low == last_low && high == last_high ? stalled + 1 : 0;
        last_low = low, last_high = high;
        if (notes.used + high - low > notes.capacity && !catch_up(cx, &notes)) return false;
        sweep(&notes, low, high, backward);
    }
    return catch_up(cx, &notes);
}

static void swap_rows(const rv_ctx *cx, rv_grid vectors, int64_t i, int64_t j, int64_t length) {
    if (vectors.data && i != j) rv_factor_for(cx->isa)->swap(rv_grid_row(vectors, i), rv_grid_row(vectors, j), length);
}

bool rv_diagonalise(rv_ctx *cx, rv_problem *problem, const rv_band *band) {
    if (!iterate(cx, problem, band)) return false;
    const int64_t size = band->size;
    const double order = band->symmetric ? 1 : -1;
    double *values = band->diagonal;
    for (int64_t i = 0; i < size && !band->symmetric; i++) {
        if (values[i] < 0 && band->left.data)
            rv_scale_grid(cx, rv_grid_at(band->left, i, 0), rv_grid_at(band->left, i, 0), 1, size, -1);
        values[i] = fabs(values[i]);
    }
    /* A selection sort, since it moves each vector once. */
    for (int64_t i = 0; i < size; i++) {
        int64_t best = i;
        double key = order * values[i];
        for (int64_t j = i + 1; j < size; j++)
            if (order * values[j] < key) best = j, key = order * values[j];
        values[best] = values[i];
        values[i] = order * key;
        swap_rows(cx, band->left, i, best, size);
        swap_rows(cx, band->right, i, best, size);
    }
    return true;
}

double rv_settled_sign(const rv_ctx *cx, const double *vector, int64_t length) {
    const double greatest = rv_factor_for(cx->isa)->greatest(vector, NULL, length);
    while (fabs(*vector) * RV_SIGN_TIE < greatest) vector++;
    return *vector < 0 ? -1 : 1;
}
