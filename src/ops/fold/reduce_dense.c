/* Associative folds of `outer x length x inner`, where a slab is one `length x inner` rectangle. The work is cut into
 * tiles of results:
 *
 *   - Small slabs go many to a tile. Very short rows are first transposed, so that vectors run across them, unless
 *     they are floats to be summed, which have a kernel of their own.
 *   - A large slab is cut into strips of columns. If that leaves too few tiles for the threads, each is also cut into
 *     pieces along the axis, which are merged in pairs. A narrow slab is read several rows at a time, as a wide one.
 *
 * Every cut depends on the shape and dtype alone, never on threads, strides or fusion, so neither do a sum's bits. */
#include "ops/fold/reducer.h"

#include "kernels/move.h"
#include "loop/node.h"
#include "loop/reader.h"
#include "loop/stream.h"
#include "ops/map/defer.h"

#include <string.h>

enum {
    BATCH_BYTES = 2 * RV_FOLD_ROW_BYTES,
    UNSTAGED_BATCH_BYTES = 8 * BATCH_BYTES, /* for whole rows, whose totals do not depend on each other */
    STAGE_BYTES = RV_FOLD_GROUP * RV_FOLD_ROW_BYTES,
    VECTOR_ROW_BYTES = 32, /* a shorter row does not fill a vector */
    MOST_TOTALS = 2048,    /* in a tile, so that they stay in the nearest cache */
    MOST_EXTREMES = 16384, /* for which long runs of memory matter more */
    WIDENED_COLUMNS = 512,
    PAIRWISE_ROWS = 128,
    WANTED_UNITS = 32, /* of work, for the threads to share */
    LEAST_PIECE = 1 << 16,
    LEAST_PIECE_ROWS = 256,
    MOST_PIECE = 1 << 26 /* so that an interruption is soon noticed */
};

typedef struct fold_job {
    rv_reducer reducer;
    rv_lanes lanes;
    int64_t width; /* of an input element */
    bool by_rows, batched;
    int64_t tile_slabs, tile_columns, strips, tiles;
    int64_t pieces, piece_length;
    int64_t capacity; /* totals in one set */
    int levels;       /* sets for each worker, before one spare row */

    rv_reader *reader, *start;
    const char *in_place; /* NULL unless the data is runs of `run` elements, `run_step` elements apart */
    int64_t run, run_step;
    char *scratch;
    int64_t scratch_bytes; /* for each worker */
    rv_totals partials;    /* `tile_columns` for each piece of each tile */
    char *out;
    atomic_bool overflowed;
} fold_job;

typedef struct fold_tile {
    int64_t slab, slabs, column, columns;
} fold_tile;

/* Rows to fold down, by the index of the first element. */
typedef struct fold_band {
    int64_t start, columns, step;
} fold_band;

static bool has_short_rows(rv_lanes lanes, int64_t width) {
    return lanes.inner == 1 && lanes.outer >= 8 &&
           (lanes.length <= RV_FOLD_SHORT_ROW || lanes.length < VECTOR_ROW_BYTES / width);
}

static fold_tile tile_at(const fold_job *job, int64_t index) {
    int64_t slab = index / job->strips * job->tile_slabs, column = index % job->strips * job->tile_columns;
    return (fold_tile){slab, rv_lesser(job->tile_slabs, job->lanes.outer - slab), column,
                       rv_lesser(job->tile_columns, job->lanes.inner - column)};
}

static int64_t first_result(const fold_job *job, fold_tile tile) { return tile.slab * job->lanes.inner + tile.column; }

static char *stage_of(const fold_job *job, int worker) { return job->scratch + worker * job->scratch_bytes; }

static rv_totals totals_of(const fold_job *job, int worker, int level) {
    int64_t *words = (int64_t *)(stage_of(job, worker) + STAGE_BYTES) + 2 * job->capacity * level;
    return (rv_totals){words, words + job->capacity};
}

/* Where `rows` of `columns` lie, which start `step` elements apart, if they can be read in place. Corrects the step. */
static const char *find_rows(const fold_job *job, int64_t start, int64_t rows, int64_t columns, int64_t *step) {
    if (!job->in_place) return NULL;
    if (job->run_step == job->run) return job->in_place + start * job->width;
    int64_t offset = start % job->run;
    if (offset + (rows - 1) * *step + columns > job->run) {
        if (*step != job->run || offset + columns > job->run) return NULL;
        *step = job->run_step;
    }
    return job->in_place + (start / job->run * job->run_step + offset) * job->width;
}

static const char *fetch(const fold_job *job, int worker, int64_t start, int64_t count) {
    const char *found = find_rows(job, start, 1, count, &(int64_t){0});
    if (found) return found;
    rv_read_into(job->reader, worker, start, count, stage_of(job, worker));
    return stage_of(job, worker);
}

static rv_patch patch_of(const fold_job *job, int worker, const void *data, int64_t rows, int64_t columns) {
    return (rv_patch){data, rows, columns, columns, 0, job->reducer.flip, totals_of(job, worker, job->levels).values};
}

static void take_start(const fold_job *job, int worker, fold_tile tile, rv_totals totals) {
    if (!job->start) return;
    int64_t count = tile.slabs * tile.columns;
    rv_read_into(job->start, worker, first_result(job, tile), count, stage_of(job, worker));
    rv_patch patch = patch_of(job, worker, stage_of(job, worker), job->by_rows ? count : 1, job->by_rows ? 1 : count);
    (job->by_rows ? job->reducer.folder->rows : job->reducer.folder->columns)(totals, &patch);
}

static void fold_batch(const fold_job *job, int worker, fold_tile tile, rv_totals totals) {
    const rv_folder *folder = job->reducer.folder;
    int64_t length = job->lanes.length, size = length * job->lanes.inner, width = job->width;
    rv_begin_totals(&job->reducer, totals, tile.slabs * tile.columns);
    take_start(job, worker, tile, totals);
    if (length == 0) return;
    int64_t step = size;
    const char *in = find_rows(job, tile.slab * size, tile.slabs, size, &step);
    if (!in) in = fetch(job, worker, tile.slab * size, tile.slabs * size);
    if (job->by_rows) {
        rv_patch patch = patch_of(job, worker, in, tile.slabs, length);
        patch.row_step = step;
        folder->rows(totals, &patch);
    } else if (job->lanes.inner == 1) {
        rv_plane to = {stage_of(job, worker) + BATCH_BYTES, tile.slabs * width, width};
        rv_move_for(job->reducer.isa)
            ->copy[rv_width_index(job->reducer.input)](to, (rv_plane){(char *)in, width, step * width}, length,
                                                       tile.slabs);
        rv_patch patch = patch_of(job, worker, to.data, length, tile.slabs);
        folder->columns(totals, &patch);
    } else {
        for (int64_t slab = 0; slab < tile.slabs; slab++) {
            rv_patch patch = patch_of(job, worker, in + slab * step * width, length, tile.columns);
            folder->columns(rv_totals_from(&job->reducer, totals, slab * tile.columns), &patch);
        }
    }
}

static void fold_along(const fold_job *job, int worker, fold_band band, int64_t first, int64_t end, rv_totals totals) {
    const rv_reducer *reducer = &job->reducer;
    for (int64_t most = RV_FOLD_ROW_BYTES / job->width; first < end; first += most) {
        int64_t count = rv_lesser(most, end - first);
        rv_patch patch = patch_of(job, worker, fetch(job, worker, band.start + first, count), 1, count);
        patch.position = first;
        reducer->folder->rows(totals, &patch);
        if (*(const uint8_t *)totals.values ? reducer->ends_on_true : reducer->ends_on_false) return;
    }
}

static void fold_down(const fold_job *job, int worker, fold_band band, int64_t first, int64_t end, rv_totals totals) {
    int64_t row_bytes = band.columns * job->width;
    int64_t step = band.step;
    const char *found = find_rows(job, band.start + first * step, end - first, band.columns, &step);
    int64_t most = found ? end - first : STAGE_BYTES / RV_FOLD_GROUP / row_bytes * RV_FOLD_GROUP;
    for (; first < end; first += most) {
        int64_t rows = rv_lesser(most, end - first), start = band.start + first * band.step;
        rv_patch patch = patch_of(job, worker, stage_of(job, worker), rows, band.columns);
        patch.position = first;
        if (found) {
            patch.data = found;
            patch.row_step = step;
        } else if (band.step == band.columns) {
            patch.data = fetch(job, worker, start, rows * band.columns);
        } else {
            for (int64_t row = 0; row < rows; row++)
                rv_read_into(job->reader, worker, start + row * band.step, band.columns,
                             stage_of(job, worker) + row * row_bytes);
        }
        job->reducer.folder->columns(totals, &patch);
    }
}

static int64_t pairwise_leaf(const fold_job *job) {
    return job->by_rows ? RV_FOLD_ROW_BYTES / job->width : PAIRWISE_ROWS;
}

/* Adds rows [first, end) to the totals at `level`. */
static void fold_rows(const fold_job *job, int worker, fold_band band, int64_t first, int64_t end, int level) {
    rv_totals totals = totals_of(job, worker, level);
    int64_t leaf = pairwise_leaf(job);
    if (!job->reducer.pairwise || end - first <= leaf) {
        (job->by_rows ? fold_along : fold_down)(job, worker, band, first, end, totals);
        return;
    }
    int64_t middle = first + rv_round_up((end - first) / 2, leaf);
    rv_totals later = totals_of(job, worker, level + 1);
    fold_rows(job, worker, band, first, middle, level);
    rv_begin_totals(&job->reducer, later, band.columns);
    fold_rows(job, worker, band, middle, end, level + 1);
    job->reducer.folder->merge(totals, later, band.columns, job->reducer.flip);
}

/* How many of a piece's rows are read as one: a power of two. */
static int64_t rows_abreast(const fold_job *job, int64_t rows) {
    int64_t abreast = 1;
    if (job->by_rows || !job->reducer.folder->merge) return abreast;
    while (2 * abreast * job->lanes.inner <= WIDENED_COLUMNS && 16 * abreast <= rows) abreast *= 2;
    return abreast;
}

/* Merges `count` sets of totals, which lie `step` apart, into the first. */
static void merge_in_pairs(const rv_reducer *reducer, rv_totals totals, int64_t count, int64_t step, int64_t columns) {
    for (int64_t gap = 1; gap < count; gap *= 2)
        for (int64_t i = 0; i + gap < count; i += 2 * gap)
            reducer->folder->merge(rv_totals_from(reducer, totals, i * step),
                                   rv_totals_from(reducer, totals, (i + gap) * step), columns, reducer->flip);
}

static void fold_piece(const fold_job *job, int worker, fold_tile tile, int64_t piece, rv_totals totals) {
    const rv_reducer *reducer = &job->reducer;
    int64_t inner = job->lanes.inner, first = piece * job->piece_length;
    int64_t rows = rv_lesser(job->piece_length, job->lanes.length - first), abreast = rows_abreast(job, rows);
    fold_band band = {(tile.slab * job->lanes.length + first) * inner + tile.column, abreast * tile.columns,
                      abreast * inner};
    rv_begin_totals(reducer, totals, band.columns);
    if (piece == 0) take_start(job, worker, tile, totals);
    fold_rows(job, worker, band, 0, rows / abreast, 0);
    if (rows % abreast) {
        fold_band rest = {band.start, rows % abreast * inner, band.step};
        fold_down(job, worker, rest, rows / abreast, rows / abreast + 1, totals);
    }
    if (reducer->extra == RV_POSITION && (first > 0 || abreast > 1)) {
        for (int64_t row = 0; row < abreast; row++)
            for (int64_t i = row * tile.columns; i < (row + 1) * tile.columns; i++)
                totals.extras[i] = first + totals.extras[i] * abreast + row;
    }
    for (int64_t half = band.columns / 2; abreast > 1; abreast /= 2, half /= 2)
        reducer->folder->merge(totals, rv_totals_from(reducer, totals, half), half, reducer->flip);
}

static void finish_tile(fold_job *job, fold_tile tile, rv_totals totals) {
    char *out = job->out + first_result(job, tile) * rv_width(job->reducer.result);
    if (!rv_finish_totals(&job->reducer, out, totals, tile.slabs * tile.columns)) job->overflowed = true;
}

/* Floats in short rows need no totals in memory. */
static bool sum_short_rows(const fold_job *job, int worker, fold_tile tile) {
    const rv_reducer *reducer = &job->reducer;
    int64_t length = job->lanes.length;
    if (!reducer->short_sums || job->start || job->lanes.inner > 1 || length == 0 || length > RV_FOLD_SHORT_ROW)
        return false;
    const char *in = fetch(job, worker, tile.slab * length, tile.slabs * length);
    reducer->short_sums(job->out + tile.slab * job->width, in, tile.slabs, length,
                        reducer->divisor > 0 ? reducer->divisor : 1);
    return true;
}

static void fold_units(void *state, int64_t begin, int64_t end, int worker) {
    fold_job *job = state;
    rv_totals totals = totals_of(job, worker, 0);
    for (int64_t unit = begin; unit < end; unit++) {
        fold_tile tile = tile_at(job, unit / job->pieces);
        if (sum_short_rows(job, worker, tile)) continue;
        if (job->batched)
            fold_batch(job, worker, tile, totals);
        else
            fold_piece(job, worker, tile, unit % job->pieces, totals);
        if (job->pieces == 1) {
            finish_tile(job, tile, totals);
            continue;
        }
        rv_totals partial = rv_totals_from(&job->reducer, job->partials, unit * job->tile_columns);
        memcpy(partial.values, totals.values, (size_t)(tile.columns * rv_width(job->reducer.total)));
        if (job->reducer.extra) memcpy(partial.extras, totals.extras, (size_t)tile.columns * sizeof(int64_t));
    }
}

static void plan_pieces(fold_job *job) {
    int64_t length = job->lanes.length;
    int64_t least = rv_greater(LEAST_PIECE_ROWS, LEAST_PIECE / job->tile_columns);
    int64_t wanted = rv_greater(1, rv_lesser(WANTED_UNITS / job->tiles, length / least));
    job->piece_length = rv_round_up(rv_divide_up(length, wanted), LEAST_PIECE_ROWS);
    job->piece_length = rv_lesser(job->piece_length, MOST_PIECE / job->tile_columns);
    job->pieces = rv_divide_up(length, job->piece_length);
    if (!job->reducer.pairwise) return;
    for (int64_t rows = pairwise_leaf(job); rows < job->piece_length; rows *= 2) job->levels++;
}

static void plan_tiles(fold_job *job, const rv_array *x, rv_op op) {
    rv_lanes lanes = job->lanes;
    int64_t row_elements = RV_FOLD_ROW_BYTES / job->width, size = lanes.length * lanes.inner;
    bool unstaged = x->contiguous && x->dtype == job->reducer.input;
    bool unstaged_extremes = unstaged && (op == RV_MIN || op == RV_MAX || job->reducer.extra == RV_POSITION);
    job->tile_columns =
        rv_lesser(lanes.inner, unstaged_extremes ? MOST_EXTREMES : rv_lesser(MOST_TOTALS, row_elements));
    job->strips = rv_divide_up(lanes.inner, job->tile_columns);
    job->batched = size == 0 || (size <= row_elements && job->strips == 1);
    job->tile_slabs = job->pieces = job->levels = 1;
    if (job->batched) {
        int64_t batch = unstaged && job->by_rows ? UNSTAGED_BATCH_BYTES : BATCH_BYTES;
        int64_t fitting = batch / job->width / rv_greater(size, lanes.inner);
        job->tile_slabs = rv_greater(1, rv_lesser(rv_lesser(fitting, MOST_TOTALS / lanes.inner), lanes.outer));
    }
    job->tiles = rv_divide_up(lanes.outer, job->tile_slabs) * job->strips;
    job->piece_length = lanes.length;
    if (!job->batched && job->reducer.folder->merge) plan_pieces(job);
    job->capacity = rv_round_up(job->tile_slabs * job->tile_columns * rows_abreast(job, job->piece_length), 8);
    job->scratch_bytes = STAGE_BYTES + (2 * job->levels + 1) * job->capacity * (int64_t)sizeof(int64_t);
}

/* A crop of a matrix is read in place too. */
static void find_runs(const rv_ctx *cx, fold_job *job, const rv_array *x) {
    job->in_place = rv_read_all(job->reader);
    if (job->in_place || !rv_is_dense(x) || x->dtype != job->reducer.input) return;
    rv_stream stream;
    rv_stream_open(&stream, cx->isa, x, x->rank, x->shape, 0, 0);
    if (stream.rank != 2 || !rv_rows_are_runs(&stream)) return;
    job->in_place = x->data;
    job->run = stream.shape[1];
    job->run_step = stream.strides[0] / job->width;
}

static bool run(rv_ctx *cx, fold_job *job, rv_array *x, rv_array *start) {
    int64_t units = job->tiles * job->pieces, cost = job->tile_slabs * job->tile_columns * (job->piece_length + 1);
    int workers = rv_workers(cx, units, cost);
    job->reader = rv_reader_open(cx, x, job->reducer.input, workers);
    if (start) job->start = rv_reader_open(cx, start, job->reducer.input, workers);
    job->scratch = rv_scratch(cx, workers, job->scratch_bytes);
    if (job->pieces > 1) {
        job->partials.values = rv_scratch(cx, units, job->tile_columns * (int64_t)sizeof(int64_t));
        job->partials.extras = rv_scratch(cx, units, job->tile_columns * (int64_t)sizeof(int64_t));
    }
    if (rv_failed(cx)) return false;
    find_runs(cx, job, x);
    if (!rv_parallel(cx, units, cost, fold_units, job) || !rv_reader_close(cx, job->reader)) return false;
    for (int64_t index = 0; job->pieces > 1 && index < job->tiles; index++) {
        fold_tile tile = tile_at(job, index);
        rv_totals totals = rv_totals_from(&job->reducer, job->partials, index * job->pieces * job->tile_columns);
        merge_in_pairs(&job->reducer, totals, job->pieces, job->tile_columns, tile.columns);
        finish_tile(job, tile, totals);
    }
    return true;
}

rv_array *rv_reduce_dense(rv_ctx *cx, rv_array *x, rv_axis_run axes, const rv_fold *fold) {
    if (!x || rv_failed(cx)) return NULL;
    int64_t shape[RV_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        shape[axis] = axis >= axes.first && axis < axes.first + axes.count ? 1 : x->shape[axis];
    rv_array *result = rv_new(cx, fold->dtype, x->rank, shape);
    if (!result || result->size == 0) return result;

    /* A start joins the data as one more row, so both are read in its dtype. */
    rv_dtype dtype = fold->start || fold->dtype == RV_BOOL ? fold->dtype : x->dtype;
    if (fold->op == RV_XOR && x->dtype != RV_BOOL && !(x = rv_defer_cast(cx, x, RV_BOOL))) return NULL;
    fold_job job = {.lanes = rv_lanes_across(x, axes), .out = result->data};
    job.by_rows = job.lanes.inner == 1 && !has_short_rows(job.lanes, rv_width(dtype));
    bool small_slabs = job.by_rows || (job.lanes.inner > 1 && job.lanes.length < LEAST_PIECE_ROWS);
    int64_t run_bytes = (job.by_rows ? job.lanes.length : job.lanes.inner) * rv_width(dtype);
    rv_isa isa = rv_isa_unless_short(cx->isa, small_slabs && run_bytes < RV_WIDE_RUN_BYTES);
    job.reducer = rv_choose_reducer(isa, fold, dtype, job.lanes.length, job.by_rows);
    job.width = rv_width(job.reducer.input);
    if (x->kind == RV_DEFERRED && rv_node_of(x)->can_fault)
        job.reducer.ends_on_true = job.reducer.ends_on_false = false;
    plan_tiles(&job, x, fold->op);
    if (!run(cx, &job, x, fold->start)) return NULL;
    if (!job.overflowed) return result;
    return rv_fail_total_overflow(cx, x, fold);
}
