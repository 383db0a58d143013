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

INLINE const u8 *first_of_pair(const rv_yuv_rows *in) { return in->u < in->v ? in->u : in->v; }

/* A step's samples of u or v: in each word, one for each of its four pixels, or else in bytes 0 and 2. */
INLINE vi32 load_chroma(const rv_yuv_rows *in, const u8 *samples, i64 at) {
    if (in->layout == RV_FULL_CHROMA) return *(const vi32 *)(samples + at);
    if (in->layout == RV_HALF_CHROMA) return (vi32)load_u8_as_i16(samples + at / 2);
    return *(const vi32 *)(first_of_pair(in) + at) >> (i32)(8 * (samples - first_of_pair(in)));
}

/* With half the chroma, `count` is even. */
INLINE void yuv_steps(rv_yuv_rows in, rv_colouring by, i64 count, bool is_halved) {
    const weaving order = weaving_of();
    for (i64 start = 0; start < count; start += STEP) {
        i64 at = step_within(start, count);
        vi32 us = load_chroma(&in, in.u, at), vs = load_chroma(&in, in.v, at), tints[3][4], colours[3][4];
        FULLY_UNROLLED
        for (int k = 0; k < 4; k++) {
            vi32 u = byte_of(us, is_halved ? k & 2 : k), v = byte_of(vs, is_halved ? k & 2 : k);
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
    if (in->layout == RV_FULL_CHROMA)
        yuv_steps(*in, *by, count, false);
    else
        yuv_steps(*in, *by, count, true);
}

static void yuv_to_rgb(const rv_yuv_rows *in, const rv_colouring *by, i64 count) {
    i64 done = count < STEP ? 0 : count - (in->layout != RV_FULL_CHROMA && count % 2), rest = count - done;
    if (done) yuv_run(in, by, done);
    if (!rest) return;
    u8 samples[4][STEP] = {{0}}, rgb[2][3 * STEP];
    for (int row = 0; row < in->rows; row++) memcpy(samples[row], in->y[row] + done, rest);
    for (i64 i = done; i < count; i++) {
        i64 at = in->layout == RV_FULL_CHROMA ? i : in->layout == RV_HALF_CHROMA ? i / 2 : i - i % 2;
        samples[2][i - done] = in->u[at], samples[3][i - done] = in->v[at];
    }
    rv_yuv_rows staged = {{rgb[0], rgb[1]}, {samples[0], samples[1]}, samples[2], samples[3], in->rows, RV_FULL_CHROMA};
    yuv_run(&staged, by, STEP);
    for (int row = 0; row < in->rows; row++) memcpy(in->rgb[row] + 3 * done, rgb[row], 3 * rest);
}
