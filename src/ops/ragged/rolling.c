/* A line of elements is cut into stretches, which threads share. Each is read as 64-bit words.
 *
 * A float sum or an extreme cuts its stretch into blocks as long as a window. A window is then the end of one block and
 * the start of the next, so nothing is ever subtracted, and an element affects only the windows that hold it. */
#include "ops/ragged/rolling.h"

#include "array/scope.h"
#include "base/wide.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/reduce.h"
#include "graph/view.h"
#include "ops/search/quantile.h"
#include "run/job.h"

#include <math.h>

enum { SHORTEST_FOLD = 32, SHORTEST_QUANTILE = 5, LEAST_OVERLAP = 4, FEWEST_WINDOWS = 8, STRETCH = 1 << 13 };

typedef union word {
    int64_t i;
    double f;
} word;

typedef struct rolling rolling;

/* Replaces each of the first `count` words with the result for the window that starts there. False if one does not fit.
 */
typedef bool roller(const rolling *job, word *words, int64_t count, void *spare);

struct rolling {
    roller *roll;
    rv_summary summary;
    double fraction;
    bool skipnan;
    rv_dtype wide; /* of the words that are read */
    int64_t spare_words;

    int slide;                      /* the axis along which one window follows another */
    int64_t width, step, windows;   /* of each line */
    int64_t per_stretch, stretches; /* in windows, and in each line */
    rv_reader *reader;
    word *scratch;
    int64_t worker_words;
    rv_array *out;
    atomic_bool overflows;
};

/* Integers in the order of the floats, with -0 before 0. It is its own inverse. */
static inline int64_t ordered(int64_t bits) { return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1); }

static bool roll_extremes(const rolling *job, word *words, int64_t count, void *spare) {
    int64_t width = job->width, length = count + width - 1, *ends = spare;
    int64_t flip = (job->summary == RV_MIN_OF ? -1 : 0) ^ (job->wide == RV_U64 ? INT64_MIN : 0);
    int64_t nan = job->skipnan ? INT64_MIN : INT64_MAX;
    bool is_real = job->wide == RV_F64;
    for (int64_t i = 0; i < length; i++)
        words[i].i = !is_real ? words[i].i ^ flip : isnan(words[i].f) ? nan : ordered(words[i].i) ^ flip;
    for (word *block = words; block < words + count; block += width) {
        int64_t best = INT64_MIN;
        for (int64_t i = width; i--;) ends[i] = best = rv_greater(best, block[i].i);
        best = INT64_MIN;
        for (int64_t i = 0, last = rv_lesser(width, words + count - block); i < last; i++) {
            best = rv_greater(best, block[width - 1 + i].i);
            int64_t found = rv_greater(ends[i], best) ^ flip;
            block[i].i = is_real ? ordered(found) : found;
        }
    }
    return true;
}

/* A sum, and what rounding has left out of it. */
typedef struct total {
    double sum, error;
} total;

static inline total plus(total old, double term) {
    double sum = old.sum + term, taken = sum - old.sum;
    return (total){sum, old.error + ((old.sum - (sum - taken)) + (term - taken))};
}

static bool roll_real_sums(const rolling *job, word *words, int64_t count, void *spare) {
    int64_t width = job->width, present = width - 1;
    bool skips = job->skipnan, averages = job->summary == RV_MEAN;
    total *ends = spare;
    for (int64_t i = 0; skips && i < width - 1; i++) present -= isnan(words[i].f) != 0;
    for (word *block = words; block < words + count; block += width) {
        total run = {-0.0, 0};
        for (int64_t i = width; i--;) ends[i] = run = plus(run, skips && isnan(block[i].f) ? 0 : block[i].f);
        run = (total){-0.0, 0};
        for (int64_t i = 0, last = rv_lesser(width, words + count - block); i < last; i++) {
            double entering = block[width - 1 + i].f;
            bool is_skipped = skips && isnan(entering), leaves = !(skips && isnan(block[i].f));
            if (i > 0) run = plus(run, is_skipped ? 0 : entering);
            total both = plus((total){ends[i].sum, ends[i].error + run.error}, run.sum);
            double sum = isfinite(both.error) && both.error != 0 ? both.sum + both.error : both.sum;
            present += !is_skipped;
            block[i].f = averages ? sum / (double)present : sum;
            present -= leaves;
        }
    }
    return true;
}

static inline rv_u128 whole(word term, bool is_unsigned) { return rv_u128_widened((uint64_t)term.i, is_unsigned); }

/* Integers are exact, so what leaves can be subtracted. */
static bool roll_whole_sums(const rolling *job, word *words, int64_t count, void *spare) {
    (void)spare;
    bool is_unsigned = job->wide == RV_U64, fits = true;
    rv_u128 sum = {0, 0};
    for (int64_t i = 0; i < job->width - 1; i++) sum = rv_u128_sum(sum, whole(words[i], is_unsigned));
    for (int64_t i = 0; i < count; i++) {
        rv_u128 leaving = whole(words[i], is_unsigned);
        sum = rv_u128_sum(sum, whole(words[i + job->width - 1], is_unsigned));
        words[i].i = (int64_t)sum.low;
        if (job->summary == RV_MEAN) {
            words[i].f = rv_u128_to_double(sum) / (double)job->width;
        } else if (!rv_u128_fits(sum, is_unsigned) && i % job->step == 0) {
            fits = false;
        }
        sum = rv_u128_difference(sum, leaving);
    }
    return fits;
}

/* A window as two heaps: of the keys up to the quantile, which are complemented, and of those above it. So each has its
 * least key at the top. The slot of an element is its place in the window's ring. */
typedef struct entry {
    int64_t key, slot;
} entry;

typedef struct heaps {
    entry *side[2]; /* from index 1 */
    int64_t size[2];
    int64_t *places; /* of each slot: twice its index, plus its side */
} heaps;

enum { LOW, HIGH };

/* Puts an entry in the hole at `at`, or as far above or below it as its key belongs. */
static inline void settle(heaps *window, int side, int64_t at, entry moved) {
    entry *heap = window->side[side];
    int64_t size = window->size[side], *places = window->places;
    for (; at > 1 && moved.key < heap[at / 2].key; at /= 2) places[(heap[at] = heap[at / 2]).slot] = 2 * at + side;
    for (int64_t child; (child = 2 * at) <= size; at = child) {
        child += (child < size) & (heap[child + 1].key < heap[child].key);
        if (heap[child].key >= moved.key) break;
        places[(heap[at] = heap[child]).slot] = 2 * at + side;
    }
    heap[at] = moved;
    places[moved.slot] = 2 * at + side;
}

static void move_top(heaps *window, int from) {
    entry top = window->side[from][1], last = window->side[from][window->size[from]--];
    if (window->size[from]) settle(window, from, 1, last);
    settle(window, !from, ++window->size[!from], (entry){~top.key, top.slot});
}

static inline void replace(heaps *window, int64_t slot, int64_t key) {
    int side = (int)(window->places[slot] & 1);
    entry new = {side == LOW ? ~key : key, slot}, other = window->side[!side][1];
    /* One that belongs on the other side trades places with the top of that. */
    if (window->size[!side] && new.key < ~other.key) {
        settle(window, side, window->places[slot] / 2, (entry){~other.key, other.slot});
        settle(window, !side, 1, (entry){~new.key, slot});
    } else {
        settle(window, side, window->places[slot] / 2, new);
    }
}

static inline int64_t key_of(double value) { return isnan(value) ? INT64_MAX : ordered((word){.f = value + 0.0}.i); }
static inline double value_of(int64_t key) { return (word){.i = ordered(key)}.f; }

static bool roll_quantiles(const rolling *job, word *words, int64_t count, void *spare) {
    int64_t width = job->width, nans = 0;
    entry *entries = spare;
    heaps window = {{entries, entries + width + 2}, .places = (int64_t *)(entries + 2 * (width + 2))};
    for (int64_t i = 0; i < 2 * (width + 2); i++) entries[i] = (entry){0};
    for (int64_t i = 0; i < width; i++) {
        settle(&window, HIGH, ++window.size[HIGH], (entry){key_of(words[i].f), i});
        nans += isnan(words[i].f) != 0;
    }
    for (int64_t i = 0, slot = 0; i < count; i++, slot = slot + 1 == width ? 0 : slot + 1) {
        bool drops_nan = isnan(words[i].f);
        words[i].f = NAN;
        if (nans == 0 || (job->skipnan && nans < width)) {
            double place = job->fraction * (double)(width - nans - 1);
            int64_t below = (int64_t)place;
            while (window.size[LOW] != below + 1) move_top(&window, window.size[LOW] > below ? LOW : HIGH);
            double low = value_of(~window.side[LOW][1].key), part = place - (double)below;
            words[i].f = part == 0 ? low : rv_between(low, value_of(window.side[HIGH][1].key), part);
        }
        if (i + 1 == count) break;
        nans += (isnan(words[i + width].f) != 0) - drops_nan;
        replace(&window, slot, key_of(words[i + width].f));
    }
    return true;
}

static int64_t span_of(const rolling *job, int64_t windows) { return (windows - 1) * job->step + job->width; }

static void roll_stretches(void *data, int64_t begin, int64_t end, int worker) {
    rolling *job = data;
    word *spare = job->scratch + worker * job->worker_words, *words = spare + job->spare_words;
    for (int64_t stretch = begin; stretch < end; stretch++) {
        int64_t line = stretch / job->stretches, first = stretch % job->stretches * job->per_stretch, step = job->step;
        int64_t count = rv_lesser(job->per_stretch, job->windows - first), at = line * job->windows + first;
        rv_read_into(job->reader, worker, line * span_of(job, job->windows) + first * step, span_of(job, count), words);
        if (!job->roll(job, words, (count - 1) * step + 1, spare)) job->overflows = true;
        float *narrow = job->out->dtype == RV_F32 ? (float *)job->out->data + at : NULL;
        word *wide = narrow ? NULL : (word *)job->out->data + at;
        for (int64_t i = 0; narrow && i < count; i++) narrow[i] = (float)words[i * step].f;
        for (int64_t i = 0; wide && i < count; i++) wide[i] = words[i * step];
    }
}

/* Whether another axis of a view node steps along the same source as this one. */
static bool may_be_windows(const rv_array *x, int axis) {
    const rv_view_axis *axes = rv_is_node_of(x, RV_VIEW_NODE) && rv_is_computable(x) ? rv_view_axes(x) : NULL;
    for (int i = 0; axes && i < x->rank; i++)
        if (i != axis && axes[i].source == axes[axis].source && axes[i].source != RV_NO_AXIS) return true;
    return false;
}

/* Windows of a node become those of its stored elements, so that planning cannot change a sum's bits. */
static bool find_windows(rv_ctx *cx, rolling *job, rv_array *x, int axis, int64_t shortest) {
    job->width = x->shape[axis];
    if (job->width < shortest || x->holds_complex || !x->size ||
        (rv_is_node(x) && !(may_be_windows(x, axis) && rv_given(cx, x))))
        return false;
    for (job->slide = 0; x->strides[axis] && job->slide < x->rank; job->slide++) {
        job->step = x->strides[job->slide] / x->strides[axis];
        job->windows = x->shape[job->slide];
        if (job->slide != axis && x->strides[job->slide] % x->strides[axis] == 0 && job->step > 0 &&
            job->step <= job->width / LEAST_OVERLAP && job->windows >= FEWEST_WINDOWS)
            return true;
    }
    return false;
}

/* The result, without the axis. `dtype` is f32, or has 64 bits. */
static rv_array *roll(rv_ctx *cx, rolling *job, rv_array *x, int axis, rv_dtype dtype) {
    rv_dims shape = {0}, strides = {0};
    for (int i = 0; i < x->rank; i++)
        if (i != axis && i != job->slide)
            shape.sizes[shape.rank] = x->shape[i], strides.sizes[shape.rank++] = x->strides[i];
    int last = shape.rank++;
    shape.sizes[last] = job->windows;
    if (!(job->out = rv_new(cx, dtype, shape.rank, shape.sizes))) return NULL;
    shape.sizes[last] = span_of(job, job->windows);
    strides.sizes[last] = x->strides[axis];
    rv_array *lines = rv_new_view(cx, x, x->data, shape.rank, shape.sizes, strides.sizes);

    job->per_stretch = rv_lesser(rv_divide_up(rv_greater(STRETCH, 8 * job->width), job->step), job->windows);
    job->stretches = rv_divide_up(job->windows, job->per_stretch);
    rv_job shared = rv_job_of(cx, job->out->size / job->windows * job->stretches, 16 * span_of(job, job->per_stretch));
    job->worker_words = rv_round_up(job->spare_words + span_of(job, job->per_stretch), 8);
    job->scratch = rv_job_scratch(cx, shared, job->worker_words * 8);
    job->reader = job->scratch && lines ? rv_job_reader(cx, shared, lines, job->wide) : NULL;
    if (!job->reader || !rv_run_job(cx, shared, roll_stretches, job)) return NULL;
    if (job->overflows)
        return rv_fail(cx, RV_ERROR_OVERFLOW, "overflow: the sum of a window of %s does not fit %s",
                       rv_describe(x).text, rv_dtype_name(dtype));
    int place = job->slide - (job->slide > axis);
    return place == last ? job->out : rv_copy(cx, rv_axis_moved(cx, job->out, last, place), dtype);
}

rv_array *rv_rolling_summary(rv_ctx *cx, rv_array *x, int axis, rv_summary summary, bool skipnan) {
    bool is_extreme = summary == RV_MIN_OF || summary == RV_MAX_OF, is_real = rv_is_float(x->dtype);
    if (x->rank < 2 || x->shape[axis] < SHORTEST_FOLD || !(is_extreme || summary == RV_SUM || summary == RV_MEAN))
        return NULL;
    rolling job = {is_extreme ? roll_extremes
                   : is_real  ? roll_real_sums
                              : roll_whole_sums,
                   summary, .skipnan = skipnan, .wide = is_real ? RV_F64 : rv_total_type(x->dtype)};
    if (!find_windows(cx, &job, x, axis, SHORTEST_FOLD)) return NULL;
    job.spare_words = 2 * job.width;
    rv_array *out = roll(cx, &job, x, axis, summary == RV_MEAN ? rv_real_type(x->dtype) : rv_total_type(x->dtype));
    return rv_expanded(cx, is_extreme ? rv_as(cx, out, x->dtype) : out, axis, 1);
}

rv_array *rv_rolling_quantile(rv_ctx *cx, rv_array *x, int axis, double fraction, bool skipnan) {
    rolling job = {roll_quantiles, .fraction = fraction, .skipnan = skipnan, .wide = RV_F64};
    if (!find_windows(cx, &job, x, axis, SHORTEST_QUANTILE)) return NULL;
    job.spare_words = 5 * job.width + 8;
    return roll(cx, &job, x, axis, RV_F64);
}
