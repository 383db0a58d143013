/* YUV to RGB: a part of image.c. A step's pixels are dealt to four vectors, pixel 4 * i + k to lane i of vector k, so
 * that neighbours share their chroma with no shuffle. Weaving the colours puts them back in order. */

#ifdef PIECE

/* Packing leaves pixel 4 * i + k at byte 4 * k + i of its 16. */
typedef struct weaving {
    vu8 orders[3];
} weaving;

INLINE weaving weaving_of(void) {
    weaving made;
    FULLY_UNROLLED
    for (int part = 0; part < 3; part++) {
        vu8 byte = BYTE_NUMBERS + (u8)(part * PIECE), pixel = byte / 3;
        made.orders[part] = (byte - pixel * 3) * PIECE + (pixel & 0xf0) + (pixel & 3) * 4 + (pixel >> 2 & 3);
    }
    return made;
}

INLINE void store_pixels(u8 *out, vi32 colours[3][4], const weaving *by) {
    const vu8 planes[] = {pack_by_16(colours[0]), pack_by_16(colours[1]), pack_by_16(colours[2])};
    FULLY_UNROLLED
    for (int part = 0; part < 3; part++)
        store_pieces((char *)out + part * PIECE, 3 * PIECE, shuffle_bytes(planes, 3, by->orders[part]));
}

#else

typedef int weaving;
INLINE weaving weaving_of(void) { return 0; }

INLINE void store_pixels(u8 *out, vi32 colours[3][4], UNUSED const weaving *by) {
    for (int colour = 0; colour < 3; colour++) {
        vu8 plane = pack_by_16(colours[colour]);
        for (int i = 0; i < STEP; i++) out[3 * i + colour] = plane[i % 4 * 4 + i / 4];
    }
}

#endif

/* The chroma of the pixels in vector k. */
INLINE vi32 chroma_of(const u8 *samples, i64 at, int k, bool half_width) {
    return byte_of(half_width ? (vi32)load_u8_as_i16(samples + at / 2) : *(const vi32 *)(samples + at),
                   half_width ? k & 2 : k);
}

/* With half the width, `count` is even. */
INLINE void yuv_steps(rv_yuv_rows in, rv_colouring by, i64 count, bool half_width) {
    const weaving order = weaving_of();
    for (i64 start = 0; start < count; start += STEP) {
        i64 at = step_within(start, count);
        vi32 tints[3][4], colours[3][4];
        FULLY_UNROLLED
        for (int k = 0; k < 4; k++) {
            vi32 u = chroma_of(in.u, at, k, half_width), v = chroma_of(in.v, at, k, half_width);
            tints[0][k] = v * by.v[0] + by.offset[0];
            tints[1][k] = u * by.u[1] + v * by.v[1] + by.offset[1];
            tints[2][k] = u * by.u[2] + by.offset[2];
        }
        for (int row = 0; row < in.rows; row++) {
            vi32 words = *(const vi32 *)(in.y[row] + at);
            FULLY_UNROLLED
            for (int k = 0; k < 12; k++)
                colours[k % 3][k / 3] = (byte_of(words, k / 3) * by.y + tints[k % 3][k / 3]) >> RV_COLOUR_BITS;
            store_pixels(in.rgb[row] + 3 * at, colours, &order);
        }
    }
}

static void yuv_run(const rv_yuv_rows *in, const rv_colouring *by, i64 count) {
    if (in->half_width)
        yuv_steps(*in, *by, count, true);
    else
        yuv_steps(*in, *by, count, false);
}

static void yuv_to_rgb(const rv_yuv_rows *in, const rv_colouring *by, i64 count) {
    i64 done = count < STEP ? 0 : count - (in->half_width && count % 2), rest = count - done;
    if (done) yuv_run(in, by, done);
    if (!rest) return;
    u8 samples[4][STEP] = {{0}}, rgb[2][3 * STEP];
    for (int row = 0; row < in->rows; row++) memcpy(samples[row], in->y[row] + done, rest);
    memcpy(samples[2], in->u + (done >> in->half_width), (rest + in->half_width) >> in->half_width);
    memcpy(samples[3], in->v + (done >> in->half_width), (rest + in->half_width) >> in->half_width);
    yuv_run(
        &(rv_yuv_rows){{rgb[0], rgb[1]}, {samples[0], samples[1]}, samples[2], samples[3], in->rows, in->half_width},
        by, STEP);
    for (int row = 0; row < in->rows; row++) memcpy(in->rgb[row] + 3 * done, rgb[row], 3 * rest);
}
