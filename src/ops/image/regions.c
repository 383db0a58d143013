/* Measuring labelled regions, a run of equal labels at a time. */
#include <ravel/fold.h>
#include <ravel/image.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct measures {
    int64_t *areas, (*boxes)[4];
    double (*centres)[2]; /* sums, until the end */
} measures;

static void add_run(const measures *m, int64_t region, int64_t y, int64_t start, int64_t end) {
    int64_t *box = m->boxes[region];
    if (m->areas[region] == 0) box[0] = start, box[1] = y;
    box[0] = rv_lesser(box[0], start);
    box[2] = rv_greater(box[2], end);
    box[3] = y + 1;
    m->areas[region] += end - start;
    m->centres[region][0] += (double)(end - start) * (double)(start + end - 1) / 2;
    m->centres[region][1] += (double)(end - start) * (double)y;
}

static int64_t end_of_run(const int32_t *row, int64_t start, int64_t width) {
    enum { STRIDE = 8 };
    int64_t end = start + 1;
    while (end + STRIDE <= width && memcmp(row + end, row + end - 1, STRIDE * sizeof *row) == 0) end += STRIDE;
    while (end < width && row[end] == row[start]) end++;
    return end;
}

static rv_array *regions(rv_ctx *cx, rv_array *labels) {
    if (labels->rank != 2 || (rv_is_float(labels->dtype) && labels->size))
        return rv_fail(cx, RV_ERROR_TYPE, "labels must be a matrix of integers, got %s", rv_describe(labels).text);
    if (!(labels = rv_fit(cx, labels, RV_I32))) return NULL;
    int64_t count = labels->size ? rv_to_int(cx, rv_max_of(cx, labels, RV_ALL_AXES)) : 0, width = labels->shape[1];
    count = rv_greater(count, 0);
    if (!rv_check_room(cx, count, 7 * sizeof(int64_t))) return NULL;
    rv_array *fields[] = {rv_new_vector(cx, RV_I64, count), rv_new(cx, RV_I64, 2, (int64_t[]){count, 4}),
                          rv_new(cx, RV_F64, 2, (int64_t[]){count, 2})};
    if (rv_failed(cx)) return NULL;
    for (int i = 0; i < RV_COUNT(fields); i++) memset(fields[i]->data, 0, fields[i]->size * sizeof(int64_t));
    measures m = {(void *)fields[0]->data, (void *)fields[1]->data, (void *)fields[2]->data};
    for (int64_t y = 0; y * width < labels->size; y++) {
        const int32_t *row = (const int32_t *)labels->data + y * width;
        for (int64_t start = 0, end; start < width; start = end) {
            int64_t number = row[start];
            if (number < 0 || number > count)
                return rv_fail(cx, RV_ERROR_VALUE, "labels must not be negative, but one is %" PRId64, number);
            end = end_of_run(row, start, width);
            if (number) add_run(&m, number - 1, y, start, end);
        }
    }
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < 2; k++) m.centres[i][k] = m.areas[i] ? m.centres[i][k] / (double)m.areas[i] : NAN;
    return rv_record(cx, (const char *[]){"area", "box", "centre"}, fields, RV_COUNT(fields));
}

rv_array *rv_regions(rv_ctx *cx, rv_array *labels) {
    rv_frame frame = rv_enter(cx, "regions");
    labels = rv_given(cx, labels) ? rv_numbers(cx, labels) : NULL;
    return rv_leave(cx, frame, labels ? regions(cx, labels) : NULL);
}
