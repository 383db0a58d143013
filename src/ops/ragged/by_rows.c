/* Work along the rows of ragged data. Rows of one length are gathered into a matrix, and the function's dense path
 * takes that. So each row gets just the result that it would on its own, and no function needs kernels for ragged data.
 */
#include "ops/ragged/ragged.h"

#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/faults.h"
#include "graph/view.h"

#include <string.h>

enum {
    LONGEST_GATHERED = 255, /* a longer row pays for a call of its own */
    BATCH_ROWS = 1 << 14    /* so that a batch stays in the cache */
};

typedef struct row_job {
    rv_axis_work work;
    const int64_t *offsets;
    int64_t rows;
    rv_array *values;
    rv_array *holder; /* its one cell has the results, once the first of them show their dtype and shape */
    bool disagree;    /* rows of two lengths gave results that no one array holds */
} row_job;

/* The leading axes of a matrix's result that are not those of an item of the whole result. */
static int lead_of(const row_job *job) { return 1 + job->work.keeps_length; }

static rv_array *results_like(rv_ctx *cx, row_job *job, const rv_array *part) {
    int lead = lead_of(job), rank = part->rank - lead + 1;
    rv_array *out = job->holder->cells[0];
    if (out) {
        job->disagree = out->dtype != part->dtype || out->rank != rank ||
                        memcmp(out->shape + 1, part->shape + lead, (size_t)(rank - 1) * sizeof(int64_t)) != 0;
        return job->disagree ? NULL : out;
    }
    rv_dims shape = rv_dims_from(part->shape + lead - 1, rank);
    shape.sizes[0] = job->work.keeps_length ? job->offsets[job->rows] : job->rows;
    out = rv_new(cx, part->dtype, rank, shape.sizes);
    if (out) out->weak = part->weak;
    return rv_put(cx, job->holder, 0, out) ? out : NULL;
}

static inline void put_each(char *out, const char *from, const int32_t *rows, int64_t count, int64_t bytes) {
    for (int64_t i = 0; i < count; i++) memcpy(out + rows[i] * bytes, from + i * bytes, (size_t)bytes);
}

static void put_results(const row_job *job, rv_array *out, const rv_array *part, int64_t first, const int32_t *rows) {
    int64_t count = part->shape[0], bytes = part->size / count * rv_width(part->dtype);
    if (bytes == 0) return;
    if (job->work.keeps_length) {
        for (int64_t i = 0; i < count; i++)
            memcpy(out->data + job->offsets[first + rows[i]] * out->strides[0], part->data + i * bytes, (size_t)bytes);
    } else if (bytes == 4) {
        put_each(out->data + first * 4, part->data, rows, count, 4);
    } else if (bytes == 8) {
        put_each(out->data + first * 8, part->data, rows, count, 8);
    } else {
        put_each(out->data + first * bytes, part->data, rows, count, bytes);
    }
}

static rv_dims matrix_shape(const rv_array *values, int64_t count, int64_t length) {
    rv_dims shape = {.rank = values->rank + 1, .sizes = {count, length}};
    memcpy(shape.sizes + 2, values->shape + 1, (size_t)(values->rank - 1) * sizeof(int64_t));
    return shape;
}

/* Works on `count` rows of one length, which lie at `data` in `memory`. Their numbers are first + rows[i]. */
static void work_on(rv_ctx *cx, row_job *job, rv_array *memory, const char *data, int64_t length, int64_t first,
                    const int32_t *rows, int64_t count) {
    if (rv_failed(cx) || job->disagree) return;
    rv_frame frame = rv_enter(cx, NULL);
    rv_dims shape = matrix_shape(job->values, count, length);
    rv_array *matrix = rv_new_alias(cx, memory, data, job->values->dtype, shape.rank, shape.sizes, NULL);
    if (matrix) matrix->weak = job->values->weak;
    rv_array *part = matrix ? job->work.apply(cx, matrix, 1, job->work.state) : NULL;
    if (part) part = rv_with_weakness(cx, rv_as(cx, part, part->dtype), part->weak);
    rv_array *out = part ? results_like(cx, job, part) : NULL;
    if (out) put_results(job, out, part, first, rows);
    if (!part && length == 0) rv_elaborate(cx, "; row %lld is empty", (long long)first + rows[0]);
    rv_leave(cx, frame, NULL);
}

static void work_on_batch(rv_ctx *cx, row_job *job, int64_t first, int32_t count) {
    enum { LONG = LONGEST_GATHERED + 1 };
    const int64_t *offsets = job->offsets + first, start = offsets[0];
    rv_array *source = rv_as(cx, rv_run_of(cx, job->values, start, offsets[count] - start), job->values->dtype);
    if (!source) return;
    int64_t item = rv_product(source->shape + 1, source->rank - 1) * rv_width(source->dtype), bytes = 0;
    int32_t counts[LONG + 1] = {0};
    for (int32_t i = 0; i < count; i++) counts[rv_lesser(offsets[i + 1] - offsets[i], LONG)]++;

    struct {
        int64_t byte, slot;
    } starts[LONG + 1], next[LONG + 1];
    for (int64_t length = 0, slot = 0; length <= LONG; slot += counts[length++]) {
        starts[length].byte = bytes, starts[length].slot = slot;
        if (counts[length] && length < LONG)
            bytes += rv_round_up(counts[length] * length * item + RV_SHORT_ROW_BYTES, RV_ALIGNMENT);
    }
    memcpy(next, starts, sizeof next);
    rv_array *gathered = rv_new_vector(cx, RV_U8, bytes);
    int32_t *order = rv_scratch(cx, count, sizeof *order);
    if (!gathered || !order) return;
    const char *from = source->data, *end = from + source->size * rv_width(source->dtype);
    char *to = gathered->data;
    for (int32_t i = 0; i < count; i++) {
        int64_t length = offsets[i + 1] - offsets[i], row_bytes = length * item;
        if (length < LONG) {
            rv_copy_row(to + next[length].byte, from, row_bytes, end);
            next[length].byte += row_bytes;
            order[next[length].slot++] = i;
        } else {
            work_on(cx, job, source, from, length, first, &i, 1);
        }
        from += row_bytes;
    }
    for (int length = 0; length < LONG; length++)
        if (counts[length])
            work_on(cx, job, gathered, to + starts[length].byte, length, first, order + starts[length].slot,
                    counts[length]);
}

/* Whether a part of x costs only its own share of the work, so that x need never be stored whole. */
static bool comes_in_parts(const rv_array *x, int *budget) {
    if (!rv_is_node(x)) return true;
    if (--*budget < 0 || rv_node_of(x)->can_fault) return false;
    bool does = rv_is_node_of(x, RV_MAP_NODE) || rv_is_node_of(x, RV_CAST_NODE);
    for (int64_t i = 0; does && i < x->cell_count; i++) does = comes_in_parts(x->cells[i], budget);
    return does;
}

static rv_array *along_even_rows(rv_ctx *cx, rv_array *list, rv_axis_work work) {
    rv_array *values = rv_values_of(list);
    rv_dims shape = matrix_shape(values, list->size, list->size ? rv_packing_of(list)->width : 1);
    rv_array *matrix = rv_with_weakness(cx, rv_reshape_node(cx, values, shape.rank, shape.sizes), values->weak);
    rv_array *result = matrix ? work.apply(cx, matrix, 1, work.state) : NULL;
    return work.keeps_length ? rv_as_marked(cx, result) : result;
}

static rv_array *along_rows(rv_ctx *cx, rv_array *list, rv_axis_work work) {
    rv_array *values = rv_commit_faults(cx, rv_values_of(list));
    if (!values || values->rank == RV_MAX_RANK) return NULL;
    if (rv_packing_of(list)->width != RV_UNEVEN) return along_even_rows(cx, list, work);
    if (!comes_in_parts(values, &(int){32}) && !rv_given(cx, values)) return NULL;
    row_job job = {work, rv_offsets_of(list), list->size, values, .holder = rv_new_list(cx, 1)};
    for (int64_t first = 0; first < list->size && !job.disagree && rv_proceed(cx); first += BATCH_ROWS) {
        rv_frame frame = rv_enter(cx, NULL);
        work_on_batch(cx, &job, first, (int32_t)rv_lesser(BATCH_ROWS, list->size - first));
        rv_leave(cx, frame, NULL);
    }
    if (rv_failed(cx) || job.disagree) return NULL;
    return work.keeps_length ? rv_cut_like(cx, list, job.holder->cells[0]) : job.holder->cells[0];
}

static rv_array *along_packed(rv_ctx *cx, rv_array *list, int axis, rv_axis_work work) {
    rv_array *values = rv_values_of(list);
    if (axis == 1) return rv_is_numeric(values) ? along_rows(cx, list, work) : NULL;
    if (rv_is_packed(values)) return rv_cut_like(cx, list, along_packed(cx, values, axis - 1, work));
    return rv_is_numeric(values) ? rv_cut_like(cx, list, work.apply(cx, values, axis - 1, work.state)) : NULL;
}

typedef struct list_job {
    rv_axis_work work;
    rv_array *list;
    int axis;
} list_job;

static rv_array *along_item(rv_ctx *cx, void *state, int64_t index) {
    const list_job *job = state;
    rv_array *row = rv_item(cx, job->list, index);
    if (!row || (row->rank && !row->shape[0] && job->axis > rv_deepest(row))) return row;
    return job->work.apply(cx, row, job->axis - 1, job->work.state);
}

__attribute__((noinline)) static bool is_ragged(const rv_array *x) {
    rv_dims shape;
    return x->marked || !rv_measure(x, RV_ATOMS, &shape);
}

rv_array *rv_row_by_row(rv_ctx *cx, rv_array *x, int axis, rv_axis_work work) {
    if (rv_failed(cx) || !x || x->kind != RV_LIST || axis == RV_ALL_AXES || axis == 0 || !is_ragged(x)) return NULL;
    if (!rv_check_axis(cx, &axis, rv_deepest(x)) || axis == 0) return NULL;
    rv_array *list = work.is_opaque ? NULL : rv_compacted(cx, x);
    rv_array *result = list && rv_is_packed(list) ? along_packed(cx, list, axis, work) : NULL;
    if (result || rv_failed(cx)) return result;
    result = rv_tabulate(cx, x->size, along_item, &(list_job){work, x, axis});
    return work.keeps_length || axis > 1 ? rv_marked_like(cx, result, x) : result;
}
