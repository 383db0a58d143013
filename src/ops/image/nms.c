/* Greedy non-maximum suppression. Boxes are taken best first, and each is compared, a vector at a time, with those
 * already kept. So that many boxes are not all compared with one another, the kept ones are filed in a grid, whose
 * cells are no smaller than the mean box, and a box meets only the cells that it crosses. */
#include <ravel/model.h>
#include <ravel/search.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "kernels/image.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Fewer boxes than this in a cell are quicker to compare than to file. */
enum { BOXES_PER_CELL = 128, MOST_CELLS_PER_BOX = 9 };

typedef struct cell {
    rv_box_group *groups;
    int64_t count; /* of boxes */
} cell;

/* How one axis is cut into strips. */
typedef struct cuts {
    double start, length;
    int64_t count;
} cuts;

typedef struct grid {
    cell *cells;
    cuts columns, rows;
} grid;

/* The cells that a box crosses. The ends are included. */
typedef struct patch {
    int64_t left, top, right, bottom;
} patch;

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

static int64_t strip_at(const cuts *axis, double x) {
    if (axis->count == 1) return 0;
    return rv_lesser((int64_t)((x - axis->start) / axis->length * (double)axis->count), axis->count - 1);
}

static patch patch_of(const grid *kept, const rv_box *box) {
    return (patch){strip_at(&kept->columns, box->left), strip_at(&kept->rows, box->top),
                   strip_at(&kept->columns, box->right), strip_at(&kept->rows, box->bottom)};
}

/* The most strips that are no narrower than the mean box, so that boxes cross three each at most, on average. */
static cuts finest_cuts(const rv_box *boxes, int64_t count, bool rows) {
    double start = INFINITY, end = -INFINITY, widths = 0;
    for (int64_t i = 0; i < count; i++) {
        double low = rows ? boxes[i].top : boxes[i].left, high = rows ? boxes[i].bottom : boxes[i].right;
        start = least(start, low);
        end = greatest(end, high);
        widths += high - low;
    }
    double strips = isnormal(end - start) ? least((end - start) / widths, 1) * (double)count : 1;
    return (cuts){start, end - start, (int64_t)greatest(strips, 1)};
}

static grid plan_grid(const rv_box *boxes, int64_t count) {
    int64_t most = count / BOXES_PER_CELL, filed = 0;
    if (most < 2) return (grid){.columns.count = 1, .rows.count = 1};
    grid kept = {NULL, finest_cuts(boxes, count, false), finest_cuts(boxes, count, true)};
    int64_t columns = rv_lesser(kept.columns.count, most), rows = rv_lesser(kept.rows.count, most);
    int64_t in_proportion = (int64_t)sqrt((double)most * (double)columns / (double)rows);
    kept.columns.count = rv_greater(rv_lesser(columns, in_proportion), 1);
    kept.rows.count = rv_lesser(rows, most / kept.columns.count);
    for (int64_t i = 0; i < count; i++) {
        patch crossed = patch_of(&kept, &boxes[i]);
        filed += (crossed.right - crossed.left + 1) * (crossed.bottom - crossed.top + 1);
    }
    if (filed <= MOST_CELLS_PER_BOX * count) return kept;
    /* Some boxes are vast in both directions, so only one is cut. */
    kept.columns.count = columns >= rows ? columns : 1;
    kept.rows.count = columns >= rows ? 1 : rows;
    return kept;
}

/* Empty cells, with room for every box. */
static grid make_grid(rv_ctx *cx, const rv_box *boxes, int64_t count) {
    grid kept = plan_grid(boxes, count);
    int64_t cells = kept.rows.count * kept.columns.count;
    if (!(kept.cells = rv_scratch(cx, cells, sizeof(cell)))) return kept;
    memset(kept.cells, 0, cells * sizeof(cell));
    for (int64_t i = 0; i < count; i++) {
        patch crossed = patch_of(&kept, &boxes[i]);
        for (int64_t y = crossed.top; y <= crossed.bottom; y++)
            for (int64_t x = crossed.left; x <= crossed.right; x++) kept.cells[y * kept.columns.count + x].count++;
    }
    for (cell *each = kept.cells; each < kept.cells + cells && !rv_failed(cx); each++)
        *each = (cell){rv_scratch(cx, rv_divide_up(each->count, RV_BOX_LANES), sizeof(rv_box_group)), 0};
    return kept;
}

static void file_box(cell *into, const rv_box *box) {
    rv_box_group *group = &into->groups[into->count / RV_BOX_LANES];
    int64_t lane = into->count++ % RV_BOX_LANES;
    if (lane == 0) memset(group, 0, sizeof *group);
    group->left[lane] = box->left;
    group->top[lane] = box->top;
    group->right[lane] = box->right;
    group->bottom[lane] = box->bottom;
    group->label[lane] = box->label;
}

static bool keep_unless_overlapped(const rv_image_kernels *kernels, grid *kept, const rv_box *box, double iou) {
    patch crossed = patch_of(kept, box);
    for (int64_t y = crossed.top; y <= crossed.bottom; y++)
        for (int64_t x = crossed.left; x <= crossed.right; x++) {
            const cell *each = &kept->cells[y * kept->columns.count + x];
            if (kernels->overlaps(box, each->groups, rv_divide_up(each->count, RV_BOX_LANES), iou)) return false;
        }
    for (int64_t y = crossed.top; y <= crossed.bottom; y++)
        for (int64_t x = crossed.left; x <= crossed.right; x++)
            file_box(&kept->cells[y * kept->columns.count + x], box);
    return true;
}

static rv_array *suppress(rv_ctx *cx, const rv_box *boxes, rv_array *scores, double iou, int64_t limit) {
    rv_array *ranked = rv_as(cx, rv_sort_index_desc(cx, scores), RV_I64);
    grid kept = make_grid(cx, boxes, scores->size);
    int64_t *indices = rv_scratch(cx, scores->size, sizeof *indices), count = 0;
    for (int64_t i = 0; i < scores->size && count < limit && rv_proceed(cx); i++) {
        indices[count] = ((const int64_t *)ranked->data)[i];
        count += keep_unless_overlapped(rv_image_for(cx->isa), &kept, &boxes[indices[count]], iou);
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
