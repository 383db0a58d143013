/* sliceDeep, take and drop. Each is a range per leading axis, which is a view of dense data and goes list by list
 * through the rest. take then pads whatever came out too short. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/list.h"
#include "graph/view.h"
#include "ops/arrange/pad.h"
#include "ops/ragged/ragged.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Negative ends count from the back, and both are clamped. */
typedef struct range {
    int64_t start, end;
    int64_t padded_to; /* take's count, whose sign says on which side the pads go; otherwise 0 */
} range;

static const range WHOLE_AXIS = {0, INT64_MAX, 0};

typedef struct slicing {
    rv_array *a, *pad;
    const range *ranges;
    int count;
} slicing;

/* An integer, saturated, since a position far past either end of an axis means the same as one just past it. */
static int64_t read_position(rv_ctx *cx, rv_array *atom, int64_t if_null) {
    if (rv_is_absent(atom)) return if_null;
    if (rv_is_dense(atom) && rv_is_atom(atom)) {
        double position = rv_to_float(cx, atom);
        if (fabs(position) >= 0x1p63) return position < 0 ? -INT64_MAX : INT64_MAX;
    }
    return rv_to_int(cx, atom);
}

typedef range range_reader(rv_ctx *cx, rv_array *entry);

static range read_slice(rv_ctx *cx, rv_array *entry) {
    if (rv_is_atom(entry)) return (range){read_position(cx, entry, 0), INT64_MAX, 0};
    if (entry->shape[0] != 2) {
        rv_fail(cx, RV_ERROR_SHAPE, "each axis needs a start or a [start, end], got %s", rv_describe(entry).text);
        return WHOLE_AXIS;
    }
    return (range){read_position(cx, rv_item(cx, entry, 0), 0), read_position(cx, rv_item(cx, entry, 1), INT64_MAX), 0};
}

static range read_take(rv_ctx *cx, rv_array *entry) {
    int64_t count = read_position(cx, entry, 0);
    return count < 0 ? (range){count, INT64_MAX, count} : (range){0, count, count};
}

static range read_drop(rv_ctx *cx, rv_array *entry) {
    int64_t count = read_position(cx, entry, 0);
    return count < 0 ? (range){0, count, 0} : (range){count, INT64_MAX, 0};
}

/* One range for each entry, where null is the whole axis, and an atom is a list of one. `a` is NULL after an error. */
static slicing read_slicing(rv_ctx *cx, rv_array *a, rv_array *entries, range_reader *read) {
    a = rv_array_or_node(cx, a);
    entries = rv_array_argument(cx, entries);
    if (!entries) return (slicing){0};
    int64_t count = rv_is_atom(entries) ? 1 : entries->shape[0];
    if (count > rv_deepest(a) || count > RV_MAX_RANK) {
        rv_fail(cx, RV_ERROR_SHAPE, "%s has fewer axes than the %lld given%s", rv_describe(a).text, (long long)count,
                read == read_take ? "; these are counts, and gather takes indices" : "");
        return (slicing){0};
    }
    range *ranges = rv_scratch(cx, count, sizeof *ranges);
    for (int i = 0; i < count && !rv_failed(cx); i++) {
        rv_array *entry = rv_is_atom(entries) ? entries : rv_item(cx, entries, i);
        ranges[i] = rv_is_absent(entry) ? WHOLE_AXIS : read(cx, entry);
    }
    return (slicing){rv_failed(cx) ? NULL : a, NULL, ranges, (int)count};
}

static int64_t clamp_position(int64_t position, int64_t length) {
    return position < 0 ? rv_greater(position + length, 0) : rv_lesser(position, length);
}

/* The same range within [0, length]. */
static range clamp_range(range wanted, int64_t length) {
    int64_t start = clamp_position(wanted.start, length);
    return (range){start, rv_greater(start, clamp_position(wanted.end, length)), wanted.padded_to};
}

static slicing item_of(const slicing *job, int64_t index) {
    return (slicing){job->a->cells[index], job->pad, job->ranges + 1, job->count - 1};
}

static rv_array *slice(rv_ctx *cx, slicing job);

static rv_array *slice_item(rv_ctx *cx, void *state, int64_t index) {
    const slicing *job = state;
    return slice(cx, item_of(job, clamp_position(job->ranges->start, job->a->size) + index));
}

static rv_array *slice(rv_ctx *cx, slicing job) {
    if (!job.a || job.count == 0) return job.a;
    if (job.a->kind == RV_LIST) {
        range kept = clamp_range(job.ranges[0], job.a->size);
        if (kept.start < kept.end) return rv_tabulate(cx, kept.end - kept.start, slice_item, &job);
    } else if (rv_is_atom(job.a) || (job.a->rank < job.count && job.a->size > 0)) {
        return rv_fail(cx, RV_ERROR_SHAPE, "ragged data: %s has too few axes", rv_describe(job.a).text);
    }
    rv_cells cells = rv_cells_of(cx, job.a);
    rv_array *part = cells.array;
    for (int axis = 0; part && axis < job.count && axis < part->rank; axis++) {
        range kept = clamp_range(job.ranges[axis], part->shape[axis]);
        part = rv_sliced(cx, part, axis, kept.start, kept.end - kept.start, 1);
    }
    return rv_from_cells(cx, cells, part);
}

rv_array *rv_slice_deep(rv_ctx *cx, rv_array *a, rv_array *starts) {
    rv_frame frame = rv_enter_with_complex(cx, "sliceDeep");
    return rv_leave_view(cx, frame, rv_marked_like(cx, slice(cx, read_slicing(cx, a, starts, read_slice)), a));
}

rv_array *rv_drop(rv_ctx *cx, rv_array *a, rv_array *counts) {
    rv_frame frame = rv_enter_with_complex(cx, "drop");
    return rv_leave_view(cx, frame, rv_marked_like(cx, slice(cx, read_slicing(cx, a, counts, read_drop)), a));
}

static rv_array *pad_cells(rv_ctx *cx, slicing job) {
    rv_cells cells = rv_cells_with_pad(cx, job.a, job.pad);
    if (!cells.array) return NULL;
    if (cells.array->size == 0 && cells.array->rank < job.count) {
        /* An empty list among deeper ones has the axes that they have. */
        int64_t shape[RV_MAX_RANK] = {0};
        memcpy(shape, cells.array->shape, cells.array->rank * sizeof(int64_t));
        if (!(cells.array = rv_new(cx, cells.array->dtype, job.count, shape))) return NULL;
    }
    int64_t widths[2 * RV_MAX_RANK] = {0};
    for (int axis = 0; axis < job.count && axis < cells.array->rank; axis++) {
        int64_t wanted = job.ranges[axis].padded_to;
        widths[2 * axis + (wanted > 0)] = rv_greater(llabs(wanted) - cells.array->shape[axis], 0);
    }
    return rv_from_cells(cx, cells, rv_surrounded(cx, cells, widths));
}

static rv_array *pad_to_counts(rv_ctx *cx, slicing job);

static rv_array *pad_item(rv_ctx *cx, void *state, int64_t index) { return pad_to_counts(cx, item_of(state, index)); }

/* Ragged items are padded first, which gives them one shape for the missing items to have too. */
static rv_array *pad_to_counts(rv_ctx *cx, slicing job) {
    if (job.a->kind == RV_LIST && job.a->size > 0 && rv_dims_of(job.a).rank < job.count)
        job.a = rv_tabulate(cx, job.a->size, pad_item, &job);
    return pad_cells(cx, job);
}

static rv_array *take(rv_ctx *cx, slicing job, rv_array *pad) {
    if (!job.a) return NULL;
    job.pad = rv_pad_for(cx, job.a, pad);
    job.a = rv_with_typed_empties(cx, job.a);
    job.a = slice(cx, job);
    return job.a ? pad_to_counts(cx, job) : NULL;
}

rv_array *rv_take(rv_ctx *cx, rv_array *a, rv_array *counts, rv_array *pad) {
    rv_frame frame = rv_enter_with_complex(cx, "take");
    rv_array *result = rv_pad_rows(cx, a, counts, pad);
    result = take(cx, read_slicing(cx, result ? result : a, counts, read_take), pad);
    /* A count for axis 1 asks for a matrix. */
    return rv_leave_strong(cx, frame, result && counts->size == 1 ? rv_marked_like(cx, result, a) : result);
}
