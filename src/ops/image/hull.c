/* The convex hull, by Andrew's monotone chain, and the least rectangle, which lies along one of its edges. */
#include <ravel/image.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct point {
    double x, y;
    int64_t index;
} point;

typedef struct polygon {
    point *points; /* NULL after an error */
    int64_t count;
    double scale; /* a power of two that they were multiplied by, so that no product overflows */
} polygon;

static int compare_points(const void *left, const void *right) {
    const point *a = left, *b = right;
    if (a->x != b->x) return a->x < b->x ? -1 : 1;
    if (a->y != b->y) return a->y < b->y ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Where the two products round alike, their rounding errors decide. */
static bool turns_left(point a, point b, point c) {
    double left = (b.x - a.x) * (c.y - a.y), right = (b.y - a.y) * (c.x - a.x);
    return left != right ? left > right : fma(b.x - a.x, c.y - a.y, -left) > fma(b.y - a.y, c.x - a.x, -right);
}

static polygon read_points(rv_ctx *cx, rv_array *given) {
    bool is_whole = !rv_is_float(given->dtype);
    if (!rv_is_untyped(given) && (given->rank != 2 || given->shape[1] != 2))
        rv_fail(cx, RV_ERROR_SHAPE, "points must have shape [n, 2], not %s", rv_describe_shape(given).text);
    polygon all = {.count = given->size / 2};
    given = rv_failed(cx) ? NULL : rv_as(cx, given, RV_F64);
    if (!given || !(all.points = rv_scratch(cx, all.count + 1, sizeof(point)))) return (polygon){0};
    const double *values = (const double *)given->data;
    double greatest = 0x1p-1000;
    for (int64_t i = 0; i < given->size; i++) {
        if (!(fabs(values[i]) <= (is_whole ? 0x1p52 : 0x1.fffffffffffffp1023))) {
            rv_fail(cx, RV_ERROR_VALUE, "point %" PRId64 " has %s, but must be %s", i / 2,
                    rv_describe_element(values + i, RV_F64).text, is_whole ? "within 2^52" : "finite");
            return (polygon){0};
        }
        if (fabs(values[i]) > greatest) greatest = fabs(values[i]);
    }
    all.scale = ldexp(1, -ilogb(greatest) + (greatest > 1));
    for (int64_t i = 0; i < all.count; i++)
        all.points[i] = (point){values[2 * i] * all.scale, values[2 * i + 1] * all.scale, i};
    return all;
}

/* Sorting is most of the work, so the points inside the octagon of the extreme ones are dropped first. */
static void drop_inner_points(polygon *all) {
    static const int ways[8][2] = {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}};
    point corners[9];
    int sides = 0;
    for (int k = 0; k < 8; k++) {
        const point *best = all->points;
        double farthest = -INFINITY;
        for (const point *p = all->points; p < all->points + all->count; p++)
            if (p->x * ways[k][0] + p->y * ways[k][1] > farthest)
                best = p, farthest = p->x * ways[k][0] + p->y * ways[k][1];
        if (sides == 0 || (best->index != corners[sides - 1].index && best->index != corners[0].index))
            corners[sides++] = *best;
    }
    corners[sides] = corners[0];
    int64_t kept = 0;
    for (int64_t i = 0; i < all->count; i++) {
        int k = 0;
        while (k < sides && turns_left(corners[k], corners[k + 1], all->points[i])) k++;
        if (k < sides) all->points[kept++] = all->points[i];
    }
    all->count = kept;
}

/* Of equal points the first counts, and those along an edge do not. */
static polygon hull_of(rv_ctx *cx, rv_array *given) {
    polygon all = given ? read_points(cx, given) : (polygon){0}, hull = {.scale = all.scale};
    if (all.count < 2) return all;
    drop_inner_points(&all);
    qsort(all.points, all.count, sizeof(point), compare_points);
    int64_t distinct = 1;
    for (int64_t i = 1; i < all.count; i++)
        if (all.points[i].x != all.points[distinct - 1].x || all.points[i].y != all.points[distinct - 1].y)
            all.points[distinct++] = all.points[i];
    if (!(hull.points = rv_scratch(cx, 2 * distinct, sizeof(point)))) return hull;
    for (int64_t i = 0, fixed = 1; i < 2 * distinct - 1; i++) {
        point next = all.points[i < distinct ? i : 2 * distinct - 2 - i];
        if (i == distinct) fixed = hull.count;
        while (hull.count > fixed && !turns_left(hull.points[hull.count - 2], hull.points[hull.count - 1], next))
            hull.count--;
        hull.points[hull.count++] = next;
    }
    hull.count -= distinct > 1; /* it has come round to the first */
    return hull;
}

rv_array *rv_hull(rv_ctx *cx, rv_array *points) {
    rv_frame frame = rv_enter(cx, "hull");
    polygon hull = hull_of(cx, rv_given(cx, points) ? rv_numbers(cx, points) : NULL);
    rv_array *indices = hull.points ? rv_new_vector(cx, RV_I64, hull.count) : NULL;
    for (int64_t i = 0; indices && i < hull.count; i++) ((int64_t *)indices->data)[i] = hull.points[i].index;
    return rv_leave(cx, frame, indices);
}

static double reach_of(point p, point origin, point way) { return (p.x - origin.x) * way.x + (p.y - origin.y) * way.y; }

/* Moves a caliper on while that takes it further that way, and gives how far it is then. */
static double advance(const polygon *hull, int64_t *caliper, point origin, point way) {
    while (reach_of(hull->points[(*caliper + 1) % hull->count], hull->points[*caliper % hull->count], way) > 0)
        ++*caliper;
    return reach_of(hull->points[*caliper % hull->count], origin, way);
}

static void find_least_rectangle(const polygon *hull, point corners[4]) {
    for (int k = 0; k < 4; k++) corners[k] = hull->points[0];
    double least = INFINITY;
    for (int64_t i = 0, ahead = 0, above = 0, behind = 0; hull->count > 1 && i < hull->count; i++) {
        point from = hull->points[i], to = hull->points[(i + 1) % hull->count];
        point along = {to.x - from.x, to.y - from.y, 0}, up = {-along.y, along.x, 0};
        double square = reach_of(to, from, along);
        ahead = rv_greater(ahead, i + 1);
        double front = advance(hull, &ahead, from, along);
        above = rv_greater(above, ahead);
        double top = advance(hull, &above, from, up);
        behind = rv_greater(behind, above);
        double back = -advance(hull, &behind, from, (point){-along.x, -along.y, 0}),
               area = (front - back) * top / square;
        if (!(area < least)) continue;
        least = area;
        for (int k = 0; k < 4; k++) {
            double forward = k == 1 || k == 2 ? front : back, upward = k >= 2 ? top : 0;
            corners[k] = (point){from.x + (forward * along.x + upward * up.x) / square,
                                 from.y + (forward * along.y + upward * up.y) / square, k};
        }
    }
}

static rv_array *min_rect(rv_ctx *cx, rv_array *points) {
    polygon hull = hull_of(cx, points);
    if (!hull.points) return NULL;
    if (hull.count == 0) return rv_fail(cx, RV_ERROR_SHAPE, "there are no points");
    point corners[4];
    find_least_rectangle(&hull, corners);
    int first = 0;
    for (int k = 1; k < 4; k++)
        if (compare_points(&corners[k], &corners[first]) < 0) first = k;
    double values[4][2];
    for (int k = 0; k < 4; k++) {
        values[k][0] = corners[(first + k) % 4].x / hull.scale;
        values[k][1] = corners[(first + k) % 4].y / hull.scale;
    }
    return rv_as(cx, rv_from(cx, values, RV_F64, RV_DIMS(4, 2)), rv_real_type(points->dtype));
}

rv_array *rv_min_rect(rv_ctx *cx, rv_array *points) {
    rv_frame frame = rv_enter(cx, "minRect");
    return rv_leave(cx, frame, min_rect(cx, rv_given(cx, points) ? rv_numbers(cx, points) : NULL));
}
