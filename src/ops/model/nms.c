/* Greedy non-maximum suppression. Boxes are taken best first, and each is compared, a vector at a time, with those
 * already kept. So that many boxes are not all compared with one another, the kept ones are filed in strips, upright
 * or level, about as wide as a box, and a box meets only the strips that it crosses. */
#include <ravel/model.h>
#include <ravel/search.h>

#include "array/describe.h"
#include "array/scope.h"
#include "kernels/model.h"
#include "ops/convert.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Fewer boxes than this in a strip are quicker to compare than to file. */
enum { BOXES_PER_STRIP = 128 };

typedef struct strip {
    rv_box_group *groups;
    int64_t count; /* of boxes */
} strip;

typedef struct shelf {
    strip *strips;
    int64_t count;
    bool horizontal;
    double start, strips_per_unit;
} shelf;

typedef struct span {
    double start, end;
} span;

static double least(double a, double b) { return a < b ? a : b; }
static double greatest(double a, double b) { return a > b ? a : b; }

/* As in ONNX, either pair of opposite corners may be given, in either order. */
static rv_box *read_boxes(rv_ctx *cx, rv_array *corners, rv_array *classes, int64_t count) {
    corners = rv_as(cx, corners, RV_F64);
    rv_box *boxes = corners ? rv_scratch(cx, count, sizeof *boxes) : NULL;
    for (int64_t i = 0; boxes && i < count; i++) {
        const double *at = (const double *)corners->data + 4 * i;
        /* The union of two boxes must be finite too. */
        if (!isfinite(2 * (at[2] - at[0]) * (at[3] - at[1])))
            return rv_fail(cx, RV_ERROR_VALUE, "the area of box %" PRId64 " is NaN or infinite", i);
        boxes[i] = (rv_box){least(at[0], at[2]), least(at[1], at[3]), greatest(at[0], at[2]), greatest(at[1], at[3]),
                            classes ? ((const int64_t *)classes->data)[i] : 0};
    }
    return boxes;
}

/* A box's extent across the strips. */
static span span_of(const rv_box *box, bool horizontal) {
    return horizontal ? (span){box->top, box->bottom} : (span){box->left, box->right};
}

static strip *strip_at(const shelf *kept, double x) {
    if (kept->count == 1) return kept->strips;
    return kept->strips + (int64_t)least((x - kept->start) * kept->strips_per_unit, (double)(kept->count - 1));
}

/* Strips no narrower than the mean box, so that boxes cross three each at most, on average. */
static shelf plan_strips(const rv_box *boxes, int64_t count, bool horizontal) {
    double start = INFINITY, end = -INFINITY, widths = 0;
    for (int64_t i = 0; i < count; i++) {
        span side = span_of(&boxes[i], horizontal);
        start = least(start, side.start);
        end = greatest(end, side.end);
        widths += side.end - side.start;
    }
    double room = end > start ? (end - start) / widths * (double)count : 0;
    double strips = floor(least(room, (double)count / BOXES_PER_STRIP)), strips_per_unit = strips / (end - start);
    return (shelf){NULL, strips > 1 && isnormal(strips_per_unit) ? (int64_t)strips : 1, horizontal, start,
                   strips_per_unit};
}

/* Empty strips, with room for every box. */
static shelf make_shelf(rv_ctx *cx, const rv_box *boxes, int64_t count) {
    shelf columns = plan_strips(boxes, count, false), rows = plan_strips(boxes, count, true);
    shelf kept = rows.count > columns.count ? rows : columns;
    if (!(kept.strips = rv_scratch(cx, kept.count, sizeof(strip)))) return kept;
    memset(kept.strips, 0, kept.count * sizeof(strip));
    for (int64_t i = 0; i < count; i++) {
        span side = span_of(&boxes[i], kept.horizontal);
        for (strip *each = strip_at(&kept, side.start); each <= strip_at(&kept, side.end); each++) each->count++;
    }
    for (strip *each = kept.strips; each < kept.strips + kept.count && !rv_failed(cx); each++)
        *each = (strip){rv_scratch(cx, rv_divide_up(each->count, RV_BOX_LANES), sizeof(rv_box_group)), 0};
    return kept;
}

static void file_box(strip *into, const rv_box *box) {
    rv_box_group *group = &into->groups[into->count / RV_BOX_LANES];
    int64_t lane = into->count++ % RV_BOX_LANES;
    if (lane == 0) memset(group, 0, sizeof *group);
    group->left[lane] = box->left;
    group->top[lane] = box->top;
    group->right[lane] = box->right;
    group->bottom[lane] = box->bottom;
    group->label[lane] = box->label;
}

static bool keep_unless_overlapped(const rv_model_kernels *kernels, shelf *kept, const rv_box *box, double iou) {
    span side = span_of(box, kept->horizontal);
    strip *first = strip_at(kept, side.start), *last = strip_at(kept, side.end);
    for (strip *each = first; each <= last; each++)
        if (kernels->overlaps(box, each->groups, rv_divide_up(each->count, RV_BOX_LANES), iou)) return false;
    for (strip *each = first; each <= last; each++) file_box(each, box);
    return true;
}

static rv_array *suppress(rv_ctx *cx, const rv_box *boxes, rv_array *scores, double iou, int64_t limit) {
    rv_array *ranked = rv_as(cx, rv_sort_index_desc(cx, scores), RV_I64);
    shelf kept = make_shelf(cx, boxes, scores->size);
    int64_t *indices = rv_scratch(cx, scores->size, sizeof *indices), count = 0;
    for (int64_t i = 0; i < scores->size && count < limit && rv_proceed(cx); i++) {
        indices[count] = ((const int64_t *)ranked->data)[i];
        count += keep_unless_overlapped(rv_model_for(cx->isa), &kept, &boxes[indices[count]], iou);
    }
    return rv_failed(cx) ? NULL : rv_from(cx, indices, RV_I64, RV_DIMS(count));
}

static bool check_one_per_box(rv_ctx *cx, const rv_array *vector, const rv_array *boxes, const char *name) {
    if (vector->rank == 1 && vector->size == boxes->shape[0]) return true;
    return rv_fail(cx, RV_ERROR_SHAPE, "%s of shape %s do not match boxes of shape %s", name,
                   rv_describe_shape(vector).text, rv_describe_shape(boxes).text);
}

static rv_array *nms(rv_ctx *cx, rv_array *corners, rv_array *scores, double iou, rv_array *classes, rv_array *limit) {
    if (!rv_given(cx, corners) || !rv_given(cx, scores)) return NULL;
    corners = rv_numbers(cx, corners);
    scores = rv_numbers(cx, scores);
    classes = rv_is_absent(classes) ? NULL : rv_integers(cx, classes, "classes");
    int64_t most = rv_is_absent(limit) ? INT64_MAX : rv_to_int(cx, limit);
    if (rv_failed(cx)) return NULL;
    if (!(iou >= 0 && iou <= 1))
        return rv_fail(cx, RV_ERROR_VALUE, "iou must be from 0 to 1, got %s", rv_describe_element(&iou, RV_F64).text);
    if (most < 0) return rv_fail(cx, RV_ERROR_VALUE, "the limit must not be negative, got %" PRId64, most);
    bool empty_list = corners->rank == 1 && corners->size == 0;
    if (!empty_list && (corners->rank != 2 || corners->shape[1] != 4))
        return rv_fail(cx, RV_ERROR_SHAPE, "boxes must have shape [n, 4], got %s", rv_describe_shape(corners).text);
    if (!check_one_per_box(cx, scores, corners, "scores")) return NULL;
    if (classes && !check_one_per_box(cx, classes, corners, "classes")) return NULL;
    const rv_box *boxes = read_boxes(cx, corners, classes, scores->size);
    return boxes ? suppress(cx, boxes, scores, iou, most) : NULL;
}

rv_array *rv_nms(rv_ctx *cx, rv_array *boxes, rv_array *scores, double iou, rv_array *classes, rv_array *limit) {
    rv_frame frame = rv_enter(cx, "nms");
    return rv_leave(cx, frame, nms(cx, boxes, scores, iou, classes, limit));
}
