/* The assignment of least cost. Each row in turn finds the shortest path of alternating pairs to a free column, by
 * Dijkstra's search over costs that potentials keep from being negative (Jonker and Volgenant's method, as Crouse
 * extended it to rectangles). A step of the search is one vector pass over a row. */
#include <ravel/arrange.h>
#include <ravel/image.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "kernels/image.h"

#include <inttypes.h>
#include <math.h>

enum { FREE = -1 };

typedef struct visit {
    int64_t column;
    double distance, potential;
} visit;

/* There are no more rows than columns. */
typedef struct matching {
    const rv_image_kernels *kernels;
    const double *costs;
    int64_t rows, columns;
    int64_t *column_of, *row_of;
    double *row_potentials;
    rv_frontier frontier;
    visit *visits;
    int64_t *queue, *places; /* of the columns not yet visited. Their order decides ties, as in SciPy. */
} matching;

/* Of columns equally near, the last free one in the queue, or else the first. */
static int64_t break_tie(const matching *m, int64_t ties) {
    int64_t best = FREE, highest = INT64_MIN;
    for (int64_t i = 0; i < ties; i++) {
        int64_t column = m->frontier.nearest[i];
        int64_t rank = m->row_of[column] == FREE ? m->places[column] : -1 - m->places[column];
        if (rank > highest) highest = rank, best = column;
    }
    return best;
}

/* Gives how many columns were visited, the last of which is free; or 0 if none can be reached. */
static int64_t search(matching *m, int64_t row) {
    rv_frontier *f = &m->frontier;
    double distance = 0;
    for (int64_t count = 0;;) {
        int64_t ties =
            m->kernels->relax(f, m->costs + row * m->columns, row, distance, m->row_potentials[row], count == 0);
        if (ties == 0) return 0;
        int64_t column = break_tie(m, ties);
        distance = f->distances[column];
        m->visits[count++] = (visit){column, distance, f->potentials[column]};
        /* Nothing can now seem to reach it again. */
        f->distances[column] = INFINITY;
        f->potentials[column] = -INFINITY;
        if ((row = m->row_of[column]) == FREE) return count;
        int64_t moved = m->queue[m->places[column]] = m->queue[m->columns - count];
        m->places[moved] = m->places[column];
    }
}

static bool add_row(matching *m, int64_t row) {
    int64_t count = search(m, row), last = m->columns - 1;
    if (count == 0) return false;
    visit end = m->visits[count - 1];
    m->row_potentials[row] += end.distance;
    for (const visit *v = m->visits; v < m->visits + count; v++) {
        if (v->column != end.column) m->row_potentials[m->row_of[v->column]] += end.distance - v->distance;
        m->frontier.potentials[v->column] = v->potential - (end.distance - v->distance);
    }
    /* Only the columns that were visited, or were at the end of the queue, have moved in it. */
    for (int64_t i = 0; i < count; i++) {
        const int64_t moved[] = {m->visits[i].column, i};
        for (int k = 0; k < 2; k++) m->queue[m->places[moved[k]] = last - moved[k]] = moved[k];
    }
    for (int64_t column = end.column; column != FREE;) {
        int64_t from = m->row_of[column] = m->frontier.origins[column], previous = m->column_of[from];
        m->column_of[from] = column;
        column = previous;
    }
    return true;
}

static bool check_costs(rv_ctx *cx, const rv_array *cost, bool is_whole) {
    /* Sums of them must be exact, or at least finite. */
    const double *values = (const double *)cost->data, limit = is_whole ? 0x1p53 : 1e300;
    int64_t i = rv_image_for(cx->isa)->find_unfit(values, limit, cost->size);
    return i == cost->size ||
           rv_fail(cx, RV_ERROR_VALUE, "cost [%" PRId64 ", %" PRId64 "] is %s, but must be within %s of 0, or Infinity",
                   i / cost->shape[1], i % cost->shape[1], rv_describe_element(values + i, RV_F64).text,
                   is_whole ? "2^53" : "1e300");
}

static bool match(rv_ctx *cx, matching *m) {
    enum { TABLES = 9, WORD = 8 };
    int64_t n = rv_round_up(m->columns, WORD);
    int64_t *words = rv_scratch(cx, n, TABLES * WORD);
    m->visits = rv_scratch(cx, m->rows, sizeof(visit));
    if (rv_failed(cx)) return false;
    m->column_of = words, m->row_of = words + n, m->queue = words + 2 * n, m->places = words + 3 * n;
    m->row_potentials = (double *)(words + 4 * n);
    m->frontier =
        (rv_frontier){(double *)(words + 5 * n), (double *)(words + 6 * n), words + 7 * n, words + 8 * n, m->columns};
    for (int64_t i = 0; i < n; i++) {
        m->column_of[i] = m->row_of[i] = FREE;
        m->queue[i] = m->places[i] = m->columns - 1 - i;
        m->row_potentials[i] = 0;
        m->frontier.potentials[i] = i < m->columns ? 0 : -INFINITY;
    }
    for (int64_t row = 0; row < m->rows && rv_proceed(cx); row++)
        if (!add_row(m, row))
            return rv_fail(cx, RV_ERROR_VALUE, "there is no assignment that avoids every infinite cost");
    return !rv_failed(cx);
}

static rv_array *assign(rv_ctx *cx, rv_array *cost) {
    if (cost->rank != 2)
        return rv_fail(cx, RV_ERROR_SHAPE, "the costs must be a matrix, but have shape %s",
                       rv_describe_shape(cost).text);
    bool is_tall = cost->shape[0] > cost->shape[1], is_whole = !rv_is_float(cost->dtype);
    matching m = {rv_image_for(cx->isa), .rows = cost->shape[is_tall], .columns = cost->shape[!is_tall]};
    rv_array *pairs[] = {rv_new_vector(cx, RV_I64, m.rows), rv_new_vector(cx, RV_I64, m.rows)};
    if (!(cost = rv_as(cx, cost, RV_F64)) || !check_costs(cx, cost, is_whole)) return NULL;
    if (is_tall && !(cost = rv_as(cx, rv_t(cx, cost), RV_F64))) return NULL;
    m.costs = (const double *)cost->data;
    if (rv_failed(cx) || (m.rows && !match(cx, &m))) return NULL;
    const int64_t *partners = is_tall ? m.row_of : m.column_of;
    for (int64_t row = 0, count = 0; count < m.rows; row++) {
        if (partners[row] == FREE) continue;
        ((int64_t *)pairs[0]->data)[count] = row;
        ((int64_t *)pairs[1]->data)[count++] = partners[row];
    }
    return rv_record(cx, (const char *[]){"rows", "columns"}, pairs, 2);
}

rv_array *rv_assign(rv_ctx *cx, rv_array *cost) {
    rv_frame frame = rv_enter(cx, "assign");
    cost = rv_given(cx, cost) ? rv_numbers(cx, cost) : NULL;
    return rv_leave(cx, frame, cost ? assign(cx, cost) : NULL);
}
