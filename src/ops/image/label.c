/* Connected parts of a mask. Each row is cut into runs, and runs that touch across rows are joined in a forest whose
 * roots are the earliest. A second sweep over the runs numbers the roots and paints the labels. */
#include <ravel/image.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "kernels/image.h"

#include <inttypes.h>

static int32_t root_of(int32_t *parents, int32_t run) {
    while (parents[run] != run) run = parents[run] = parents[parents[run]];
    return run;
}

typedef struct forest {
    int32_t *edges;      /* each run's start and end in its row */
    int32_t *parents;    /* never after their children */
    int32_t *first_runs; /* of each row, and the count of all */
} forest;

/* `reach` is 1 if runs that only meet at a corner touch. */
static void join_rows(const forest *f, int32_t above, int32_t first, int32_t end, int reach) {
    for (int32_t run = first; run < end; run++) {
        int32_t start = f->edges[2 * run] - reach, stop = f->edges[2 * run + 1] + reach, root = run;
        while (above < first && f->edges[2 * above + 1] <= start) above++;
        f->parents[run] = run;
        for (int32_t other = above; other < first && f->edges[2 * other] < stop; other++) {
            int32_t found = root_of(f->parents, other);
            f->parents[found > root ? found : root] = found < root ? found : root;
            root = found < root ? found : root;
        }
    }
}

static rv_array *label(rv_ctx *cx, rv_array *mask, int64_t connectivity) {
    if (connectivity != 4 && connectivity != 8)
        return rv_fail(cx, RV_ERROR_VALUE, "connectivity must be 4 or 8, got %" PRId64, connectivity);
    if (mask->rank != 2)
        return rv_fail(cx, RV_ERROR_SHAPE, "the mask must be a matrix, but has shape %s", rv_describe_shape(mask).text);
    if (mask->size >= INT32_MAX / 2) return rv_fail(cx, RV_ERROR_LIMIT, "the mask is past the limit of 2^30 pixels");
    int64_t height = mask->size ? mask->shape[0] : 0, width = mask->shape[1], most = height * ((width + 1) / 2);
    rv_array *labels = rv_new(cx, RV_I32, 2, mask->shape);
    mask = rv_as(cx, mask, mask->dtype == RV_U8 ? RV_U8 : RV_BOOL);
    forest f = {rv_scratch(cx, 2 * most + 1, sizeof(int32_t)), rv_scratch(cx, most + 1, sizeof(int32_t)),
                rv_scratch(cx, height + 1, sizeof(int32_t))};
    if (rv_failed(cx)) return NULL;
    const rv_image_kernels *kernels = rv_image_for(cx->isa);
    f.first_runs[0] = 0;
    for (int64_t y = 0; y < height; y++) {
        int32_t first = f.first_runs[y];
        f.first_runs[y + 1] =
            first + kernels->find_runs(f.edges + 2 * first, (const uint8_t *)mask->data + y * width, width);
        join_rows(&f, f.first_runs[y - (y > 0)], first, f.first_runs[y + 1], connectivity == 8);
    }
    /* Each parent has given way to its label by the time that its children are reached. */
    int32_t count = 0, *numbers = f.parents;
    for (int32_t run = 0; run < f.first_runs[height]; run++)
        numbers[run] = f.parents[run] == run ? ++count : numbers[f.parents[run]];
    for (int64_t y = 0; y < height; y++) {
        int32_t first = f.first_runs[y];
        kernels->paint_runs((int32_t *)labels->data + y * width, width, f.edges + 2 * first, numbers + first,
                            f.first_runs[y + 1] - first);
    }
    return rv_record(cx, (const char *[]){"labels", "count"}, (rv_array *[]){labels, rv_int(cx, count)}, 2);
}

rv_array *rv_label(rv_ctx *cx, rv_array *mask, int64_t connectivity) {
    rv_frame frame = rv_enter(cx, "label");
    mask = rv_given(cx, mask) ? rv_numbers(cx, mask) : NULL;
    return rv_leave(cx, frame, mask ? label(cx, mask, connectivity) : NULL);
}
