/* A selection is walked in tiles: some positions of its last track (the columns) under some combinations of the tracks
 * before it (the rows). A tile's offsets are worked out in the cache, and one kernel call then moves its cells. So a
 * short last axis costs no call for each row, any strides are followed in place, and the work is in proportion to the
 * selection, whatever the size of the array. */
#include "ops/select/gather.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "graph/arrange.h"
#include "graph/view.h"
#include "kernels/select.h"
#include "run/job.h"

#include <inttypes.h>
#include <ravel/select.h>

/* Large cells make small tiles, so that threads have enough of them to share. */
enum { TILE_BYTES = 1 << 16 };

void rv_merge_tracks(rv_selection *selection) {
    int count = 1;
    for (int i = 1; i < selection->track_count; i++) {
        rv_track *outer = &selection->tracks[count - 1], inner = selection->tracks[i];
        if (!rv_is_picked(&inner) && inner.length == 1) continue;
        if (!rv_is_picked(outer) && outer->length == 1)
            *outer = inner;
        else if (!rv_is_picked(outer) && !rv_is_picked(&inner) && outer->stride == inner.stride * inner.length)
            *outer = (rv_track){.length = outer->length * inner.length, .stride = inner.stride};
        else
            selection->tracks[count++] = inner;
    }
    selection->track_count = count;
}

rv_array *rv_as_indices(rv_ctx *cx, rv_array *value, const char *what) {
    bool is_readable = value && rv_is_numeric(value) && rv_is_integer(value->dtype) && value->dtype != RV_U64;
    return is_readable ? value : rv_integers(cx, value, what);
}

bool rv_resolve_index(rv_ctx *cx, int64_t *index, int64_t extent) {
    if (*index < -extent || *index >= extent)
        return rv_fail(cx, RV_ERROR_INDEX, "index %" PRId64 " is out of range for an axis of length %" PRId64, *index,
                       extent);
    if (*index < 0) *index += extent;
    return true;
}

/* Indices as the kernels read them. */
typedef struct index_source {
    rv_reader *reader; /* NULL if there are none */
    rv_dtype dtype;
    int64_t extent;
} index_source;

static index_source open_indices(rv_ctx *cx, rv_array *indices, int64_t extent, rv_job job) {
    if (!indices) return (index_source){0};
    rv_dtype dtype = rv_run_type(indices->dtype);
    return (index_source){rv_job_reader(cx, job, indices, dtype), dtype, extent};
}

/* Fails on the first index that is out of range. */
static bool check_extent(rv_ctx *cx, rv_array *indices, int64_t extent) {
    index_source source = open_indices(cx, indices, extent, rv_job_of(cx, 1, 1));
    for (int64_t start = 0; start < indices->size && rv_proceed(cx); start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, indices->size - start);
        rv_integer_run run = {rv_read(source.reader, 0, start, count), source.dtype, count};
        rv_tally tally = rv_select_for(cx->isa)->tally(run);
        if (tally.least >= -extent && tally.most < extent) continue;
        for (int64_t i = 0; i < count; i++) {
            int64_t index = rv_load_number((const char *)run.data + i * rv_width(run.dtype), run.dtype).i;
            if (!rv_resolve_index(cx, &index, extent)) return false;
        }
    }
    return !rv_failed(cx);
}

bool rv_check_selection(rv_ctx *cx, const rv_selection *selection) {
    for (const rv_track *track = selection->tracks; track < selection->tracks + selection->track_count; track++)
        if (track->indices && !check_extent(cx, track->indices, track->extent)) return false;
    return true;
}

typedef struct tile_walk {
    const rv_select_kernels *kernels;
    const rv_move_kernels *moves;
    const rv_selection *selection;
    index_source sources[RV_MAX_RANK];
    int64_t rows, columns, tile_rows, tile_columns;
    rv_job tiles;
    bool scatters, streams;
    char *packed; /* the result, or the values to write */
    int64_t packed_step;
    index_source along; /* for gatherAlong: an index for each cell, on an axis with this stride */
    int64_t along_stride;
    atomic_bool out_of_range;
} tile_walk;

typedef struct tile {
    rv_places cells;
    int64_t first; /* the number of its first cell in the whole selection */
    bool resolves; /* indices are used as they are, until one is negative or out of range */
    int64_t rows[RV_BLOCK], columns[RV_BLOCK];
} tile;

static void read_positions(tile_walk *walk, int worker, const index_source *source, int64_t first, int64_t count,
                           int64_t *positions) {
    if (!source->reader) {
        for (int64_t i = 0; i < count; i++) positions[i] = first + i;
        return;
    }
    rv_integer_run run = {rv_read(source->reader, worker, first, count), source->dtype, count};
    if (!walk->kernels->resolve(positions, run, source->extent)) walk->out_of_range = true;
}

/* The offsets of combinations [first, first + count) of the tracks up to `last`. Those of the tracks before it are
 * found first, at the front of `offsets`, and are spread out from the back. */
static void find_rows(tile_walk *walk, int worker, int last, int64_t first, int64_t count, int64_t *offsets) {
    if (last < 0) {
        offsets[0] = 0;
        return;
    }
    const rv_track *track = &walk->selection->tracks[last];
    int64_t first_run = first / track->length, runs = (first + count - 1) / track->length - first_run + 1;
    find_rows(walk, worker, last - 1, first_run, runs, offsets);
    for (int64_t run = runs - 1, end = count; run >= 0; run--) {
        int64_t base = offsets[run], run_start = (first_run + run) * track->length - first;
        int64_t start = rv_greater(run_start, 0);
        read_positions(walk, worker, &walk->sources[last], start - run_start, end - start, offsets + start);
        for (int64_t i = start; i < end; i++) offsets[i] = base + offsets[i] * track->stride;
        end = start;
    }
}

/* Positions [first, first + count) of a track. Even steps are not listed: the tile's base moves to the first. */
static rv_offsets find_offsets(tile_walk *walk, int worker, int track, int64_t first, int64_t count, tile *found) {
    const index_source *source = &walk->sources[track];
    int64_t stride = walk->selection->tracks[track].stride;
    if (!source->reader) {
        found->cells.base += first * stride;
        return rv_known_offsets(NULL, count, stride);
    }
    if (!found->resolves)
        return (rv_offsets){
            {rv_read(source->reader, worker, first, count), source->dtype, count}, stride, source->extent - 1};
    int64_t *positions = track == walk->selection->track_count - 1 ? found->columns : found->rows;
    read_positions(walk, worker, source, first, count, positions);
    return rv_known_offsets(positions, count, stride);
}

static void find_tile(tile_walk *walk, int worker, int64_t number, tile *found) {
    int last = walk->selection->track_count - 1;
    int64_t across = rv_divide_up(walk->columns, walk->tile_columns);
    int64_t row = number / across * walk->tile_rows, rows = rv_lesser(walk->tile_rows, walk->rows - row);
    int64_t column = number % across * walk->tile_columns,
            columns = rv_lesser(walk->tile_columns, walk->columns - column);
    rv_places *cells = &found->cells;
    found->first = row * walk->columns + column;
    *cells = (rv_places){
        .base = walk->selection->data, .rows = rv_known_offsets(found->rows, rows, 1), .bytes = walk->selection->cell};
    cells->columns = find_offsets(walk, worker, last, column, columns, found);
    if (last == 1)
        cells->rows = find_offsets(walk, worker, 0, row, rows, found);
    else
        find_rows(walk, worker, last - 1, row, rows, found->rows);
}

static bool plan_walk(rv_ctx *cx, tile_walk *walk, const rv_selection *selection, const void *packed) {
    int last = selection->track_count - 1;
    int64_t tile_cells = rv_greater(1, rv_lesser(RV_BLOCK, TILE_BYTES / selection->cell));
    walk->kernels = rv_select_for(cx->isa);
    walk->moves = rv_move_for(cx->isa);
    walk->selection = selection;
    walk->scatters = walk->streams = false;
    walk->packed = (char *)packed;
    walk->packed_step = selection->cell;
    atomic_init(&walk->out_of_range, false);

    walk->rows = 1;
    for (int i = 0; i < last; i++) walk->rows *= selection->tracks[i].length;
    walk->columns = selection->tracks[last].length;
    walk->tile_columns = rv_lesser(walk->columns, tile_cells);
    walk->tile_rows = tile_cells / walk->tile_columns;
    int64_t tiles = rv_divide_up(walk->rows, walk->tile_rows) * rv_divide_up(walk->columns, walk->tile_columns);
    walk->tiles = rv_job_of(cx, tiles, tile_cells * rv_divide_up(selection->cell, 8));

    for (int i = 0; i <= last; i++) {
        const rv_track *track = &selection->tracks[i];
        rv_array *indices = track->mask ? rv_true_positions(cx, track->mask) : track->indices;
        walk->sources[i] = open_indices(cx, indices, track->extent, walk->tiles);
    }
    return !rv_failed(cx);
}

static bool move_tile(const tile_walk *walk, const tile *current) {
    const rv_places *cells = &current->cells;
    char *packed = walk->packed + current->first * walk->packed_step;
    if (walk->scatters) return rv_scatter_places(cells, packed, walk->packed_step);
    bool streams = walk->streams && cells->columns.positions.count == RV_BLOCK && (uintptr_t)packed % RV_ALIGNMENT == 0;
    return streams ? walk->kernels->gather_streamed(packed, cells) : rv_gather_places(packed, cells);
}

static void move_tiles(void *state, int64_t begin, int64_t end, int worker) {
    tile_walk *walk = state;
    tile current;
    current.resolves = false;
    for (int64_t number = begin; number < end;) {
        find_tile(walk, worker, number, &current);
        bool moved = move_tile(walk, &current);
        /* A tile that stopped is done again from its start. */
        current.resolves |= !moved;
        number += moved;
    }
    if (walk->streams) walk->moves->fence();
}

typedef struct channel_pick {
    const rv_move_kernels *moves;
    char *out;
    const char *in;
    int64_t step, bytes;
    uint8_t places[RV_PICKED_BYTES];
} channel_pick;

static void pick_channels(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const channel_pick *job = state;
    job->moves->pick_bytes(job->out + begin * job->bytes, job->in + begin * job->step, end - begin, job->step,
                           job->places, job->bytes);
}

/* A few channels of many pixels, as in BGR from RGB, are the same shuffle again and again. */
static bool picks_channels(const rv_selection *from) {
    enum { MANY = 64, WIDEST_PIXEL = 32 };
    if (from->track_count != 2 || rv_is_picked(&from->tracks[0])) return false;
    const rv_track *pixels = &from->tracks[0], *channels = &from->tracks[1];
    return channels->indices && pixels->length >= MANY && channels->length * from->cell <= RV_PICKED_BYTES &&
           channels->stride == from->cell && pixels->stride >= channels->extent * from->cell &&
           pixels->stride <= WIDEST_PIXEL;
}

static bool gather_channels(rv_ctx *cx, void *out, const rv_selection *from) {
    const rv_track *pixels = &from->tracks[0], *channels = &from->tracks[1];
    channel_pick job = {rv_move_for(cx->isa), out, from->data, pixels->stride, .bytes = channels->length * from->cell};
    const rv_array *indices = rv_as(cx, channels->indices, RV_I64);
    for (int64_t k = 0; indices && k < job.bytes; k++) {
        int64_t channel = ((const int64_t *)indices->data)[k / from->cell];
        if (!rv_resolve_index(cx, &channel, channels->extent)) return false;
        job.places[k] = (uint8_t)(channel * from->cell + k % from->cell);
    }
    return indices && rv_run_job(cx, rv_job_of(cx, pixels->length, job.bytes), pick_channels, &job);
}

bool rv_gather_cells(rv_ctx *cx, void *out, const rv_selection *from) {
    if (picks_channels(from)) return gather_channels(cx, out, from);
    tile_walk walk;
    if (!plan_walk(cx, &walk, from, out)) return false;
    walk.streams =
        rv_is_picked(&from->tracks[from->track_count - 1]) && rv_streams(walk.rows * walk.columns, from->cell);
    if (!rv_run_job(cx, walk.tiles, move_tiles, &walk)) return false;
    return !walk.out_of_range || rv_check_selection(cx, from);
}

/* On one thread, since the order decides among duplicates. */
bool rv_scatter_cells(rv_ctx *cx, const rv_selection *to, const char *values, bool repeated) {
    enum { TILES_PER_POLL = 256 };
    tile_walk walk;
    if (!plan_walk(cx, &walk, to, values)) return false;
    walk.scatters = true;
    if (repeated) walk.packed_step = 0;
    for (int64_t first = 0; first < walk.tiles.count && rv_proceed(cx); first += TILES_PER_POLL)
        move_tiles(&walk, first, rv_lesser(first + TILES_PER_POLL, walk.tiles.count), 0);
    return !rv_failed(cx) && (!walk.out_of_range || rv_check_selection(cx, to));
}

/* The tile is of the first element of each lane. Adding each cell's own index turns it into one row of offsets. */
static void gather_tiles_along(void *state, int64_t begin, int64_t end, int worker) {
    tile_walk *walk = state;
    tile current;
    current.resolves = false;
    int64_t offsets[RV_BLOCK];
    for (int64_t number = begin; number < end; number++) {
        find_tile(walk, worker, number, &current);
        rv_places cells = current.cells;
        int64_t rows = cells.rows.positions.count, columns = cells.columns.positions.count;
        int64_t *offset = offsets, stride = walk->along_stride;
        read_positions(walk, worker, &walk->along, current.first, rows * columns, offsets);
        for (int64_t r = 0; r < rows; r++) {
            int64_t lane = cells.rows.positions.data ? current.rows[r] : r * cells.rows.step;
            for (int64_t c = 0; c < columns; c++, offset++, lane += cells.columns.step)
                *offset = lane + *offset * stride;
        }
        cells.rows = rv_known_offsets(NULL, 1, 0);
        cells.columns = rv_known_offsets(offsets, rows * columns, 1);
        rv_gather_places(walk->packed + current.first * walk->packed_step, &cells);
    }
}

/* `indices` has the shape of `out`, and so has x, but for `axis`, or where its length is 1. */
static bool gather_lanes(rv_ctx *cx, rv_array *out, rv_array *x, rv_array *indices, int axis) {
    rv_selection lanes = {.data = x->data, .cell = rv_width(x->dtype), .track_count = x->rank};
    for (int i = 0; i < x->rank; i++)
        lanes.tracks[i] =
            (rv_track){.length = out->shape[i], .stride = i == axis || x->shape[i] == 1 ? 0 : x->strides[i]};
    rv_merge_tracks(&lanes);

    tile_walk walk;
    if (!plan_walk(cx, &walk, &lanes, out->data)) return false;
    walk.along = open_indices(cx, indices, x->shape[axis], walk.tiles);
    walk.along_stride = x->strides[axis];
    if (!walk.along.reader || !rv_run_job(cx, walk.tiles, gather_tiles_along, &walk)) return false;
    return !walk.out_of_range || check_extent(cx, indices, x->shape[axis]);
}

static rv_array *gather_along_dense(rv_ctx *cx, rv_array *x, rv_array *indices, int axis) {
    if (!x || !rv_check_axis(cx, &axis, x->rank)) return NULL;
    int64_t shape[RV_MAX_RANK];
    bool fits = indices->rank == x->rank;
    for (int i = 0; fits && i < x->rank; i++) {
        shape[i] = i == axis || x->shape[i] == 1 ? indices->shape[i] : x->shape[i];
        fits = indices->shape[i] == shape[i] || indices->shape[i] == 1;
    }
    if (!fits)
        return rv_fail(cx, RV_ERROR_SHAPE, "indices of shape %s do not fit shape %s along axis %d",
                       rv_describe_shape(indices).text, rv_describe_shape(x).text, axis);
    bool is_filled = x->size > 0 && indices->size > 0;
    if (is_filled && (rv_is_node(x) || rv_is_node(indices))) return rv_gather_node(cx, x, indices, axis);
    rv_array *out = rv_new(cx, x->dtype, x->rank, shape);
    if (!out) return NULL;
    if (out->size == 0 || x->size == 0) return check_extent(cx, indices, x->shape[axis]) ? out : NULL;
    indices = rv_stretched(cx, indices, x->rank, shape);
    return indices && gather_lanes(cx, out, x, indices, axis) ? out : NULL;
}

static rv_array *gather_along(rv_ctx *cx, rv_array *x, rv_array *indices, int axis) {
    if (indices->dtype == RV_BOOL)
        return rv_fail(cx, RV_ERROR_TYPE, "indices must be integers, not %s", rv_describe(indices).text);
    indices = rv_as_indices(cx, indices, "an index");
    if (!indices) return NULL;
    rv_cells cells = rv_cells_of(cx, x);
    return rv_from_cells(cx, cells, gather_along_dense(cx, cells.array, indices, axis));
}

rv_array *rv_gather_along(rv_ctx *cx, rv_array *x, rv_array *indices, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "gatherAlong");
    x = rv_array_or_node(cx, x);
    return rv_leave_strong(cx, frame, rv_given_or_node(cx, indices) ? gather_along(cx, x, indices, axis) : NULL);
}
