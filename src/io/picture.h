/* Values as pixels, for the PNG and JPEG writers. */
#pragma once

#include "io/formats.h"

typedef struct rv_picture {
    int height, width, channels; /* grey, grey and alpha, RGB or RGBA */
    rv_dtype dtype;              /* u8 or u16 */
    const unsigned char *pixels;
    size_t row_bytes;
} rv_picture;

/* u16, and any integers within 0 to 255, stay as they are. Bools are black and white, and a float matrix is a heat map.
 */
bool rv_picture_of(rv_ctx *cx, rv_array *value, rv_picture *picture);

/* [height, width] for one channel, else [height, width, channels]. */
static inline rv_dims rv_picture_shape(int64_t height, int64_t width, int channels) {
    return (rv_dims){channels == 1 ? 2 : 3, {height, width, channels}};
}
