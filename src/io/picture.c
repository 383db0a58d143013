#include "io/picture.h"

#include "array/dtype.h"

#include <math.h>

/* From the least value to the greatest, growing lighter all the way so that it also reads in grey. */
static const unsigned char ramp[][3] = {{20, 10, 70}, {50, 80, 150}, {30, 145, 140}, {110, 200, 85}, {255, 235, 50}};
static const unsigned char nan_colour[3] = {255, 0, 255};

static void paint(unsigned char *pixel, double position) {
    enum { STEPS = sizeof ramp / sizeof *ramp - 1 };
    double along = fmin(fmax(position, 0), 1) * STEPS;
    int step = along < STEPS ? (int)along : STEPS - 1;
    for (int c = 0; c < 3; c++) {
        double mixed = ramp[step][c] + (along - step) * (ramp[step + 1][c] - ramp[step][c]);
        pixel[c] = isnan(position) ? nan_colour[c] : (unsigned char)lround(mixed);
    }
}

static rv_array *heat_map(rv_ctx *cx, rv_array *matrix, int64_t height, int64_t width) {
    const double *values = rv_data(rv_contiguous(cx, rv_cast(cx, matrix, RV_F64)));
    void *pixels;
    rv_array *image = rv_blank(cx, RV_U8, RV_DIMS(height, width, 3), &pixels);
    if (!image) return NULL;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < height * width; i++) {
        if (!isfinite(values[i])) continue;
        low = fmin(low, values[i] / 2); /* halved, so that the span cannot overflow */
        high = fmax(high, values[i] / 2);
    }
    for (int64_t i = 0; i < height * width; i++) {
        double position = !isfinite(values[i]) ? values[i] : high > low ? (values[i] / 2 - low) / (high - low) : 0.5;
        paint((unsigned char *)pixels + 3 * i, position);
    }
    return image;
}

static rv_array *pixels_of(rv_ctx *cx, rv_array *array, const rv_dims *shape) {
    rv_dtype dtype = rv_dtype_of(array);
    if (dtype == RV_U8 || dtype == RV_U16) return array;
    if (dtype == RV_BOOL) return rv_cast(cx, rv_mul(cx, array, rv_int(cx, 255)), RV_U8);
    if (rv_is_float(dtype)) {
        if (shape->rank == 2) return heat_map(cx, array, shape->sizes[0], shape->sizes[1]);
        return rv_unwritable(cx, "%s is not an image; scale it to 0 to 255 and cast to u8", rv_io_describe(cx, array));
    }
    double low = rv_to_float(cx, rv_min_of(cx, array, RV_ALL_AXES)),
           high = rv_to_float(cx, rv_max_of(cx, array, RV_ALL_AXES));
    if (low >= 0 && high <= 255) return rv_cast(cx, array, RV_U8);
    return rv_unwritable(cx, "%s runs from %.0f to %.0f, outside 0 to 255; cast to u8 or u16, or to f32 for a heat map",
                         rv_io_describe(cx, array), low, high);
}

bool rv_picture_of(rv_ctx *cx, rv_array *value, rv_picture *picture) {
    rv_array *array = rv_io_matrix(cx, value);
    if (!rv_io_check_real(cx, array)) return false;
    rv_dims shape = rv_dims_of(array);
    bool fits = rv_kind_of(array) == RV_NUMERIC && (shape.rank == 2 || (shape.rank == 3 && shape.sizes[2] <= 4));
    for (int axis = 0; fits && axis < shape.rank; axis++)
        fits = shape.sizes[axis] > 0 && shape.sizes[axis] <= INT32_MAX;
    if (!fits)
        return rv_unwritable(cx,
                             "%s is not an image: that is [height, width] or [height, width, 1 to 4]; transpose and "
                             "cast it, or use .npy",
                             rv_io_describe(cx, value));
    rv_array *pixels = rv_contiguous(cx, pixels_of(cx, array, &shape));
    if (!pixels) return false;
    shape = rv_dims_of(pixels);
    *picture = (rv_picture){(int)shape.sizes[0], (int)shape.sizes[1], shape.rank == 3 ? (int)shape.sizes[2] : 1,
                            rv_dtype_of(pixels), rv_data(pixels),     0};
    picture->row_bytes = (size_t)picture->width * (size_t)picture->channels * rv_dtype_size(picture->dtype);
    return true;
}
