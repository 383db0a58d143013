/* Copying rectangles of elements as wide as the unsigned T. ZIP_LOW and ZIP_HIGH list the lanes that interleave the
 * halves of two 16-byte vectors. */

#define WIDTH ((int64_t)sizeof(T))
#define SIDE (16 / WIDTH)
#define LOOSE TYPED(loose)
#define ROW TYPED(row)

typedef T LOOSE __attribute__((aligned(1), may_alias));
typedef T ROW __attribute__((vector_size(16), aligned(1), may_alias));

/* A constant `step` lets the compiler use shuffles. */
INLINE void TYPED(pick)(LOOSE *to, const LOOSE *from, int64_t step, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) to[i] = from[i * step];
}

static void TYPED(copy_row)(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count) {
    LOOSE *out = (LOOSE *)to;
    const LOOSE *in = (const LOOSE *)from;
    switch (to_step == WIDTH ? from_step : INT64_MIN) {
    case WIDTH: memcpy(to, from, (size_t)(count * WIDTH)); break;
    case 0: {
        T value = *in;
#pragma omp simd
        for (int64_t i = 0; i < count; i++) out[i] = value;
        break;
    }
    case -WIDTH: TYPED(pick)(out, in, -1, count); break;
    case 2 * WIDTH: TYPED(pick)(out, in, 2, count); break;
    case 3 * WIDTH: TYPED(pick)(out, in, 3, count); break;
    case 4 * WIDTH: TYPED(pick)(out, in, 4, count); break;
    default:
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++) *(LOOSE *)(to + i * to_step) = *(const LOOSE *)(from + i * from_step);
    }
}

/* Planes to packed pixels. With `plane_step` 0, each element is repeated. */
INLINE void TYPED(interleave)(LOOSE *to, const char *from, int64_t plane_step, int channels, int64_t count) {
    const LOOSE *a = (const LOOSE *)from, *b = (const LOOSE *)(from + plane_step);
    const LOOSE *c = channels > 2 ? (const LOOSE *)(from + 2 * plane_step) : a;
    const LOOSE *d = channels > 3 ? (const LOOSE *)(from + 3 * plane_step) : a;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        to[i * channels] = a[i];
        to[i * channels + 1] = b[i];
        if (channels > 2) to[i * channels + 2] = c[i];
        if (channels > 3) to[i * channels + 3] = d[i];
    }
}

/* As turn_lines, for a square 16 bytes wide. */
INLINE void TYPED(transpose_square)(char *to, int64_t to_step, const char *from, int64_t from_step) {
    ROW rows[SIDE], zipped[SIDE];
#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) rows[i] = *(const ROW *)(from + i * from_step);
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(SIDE); round++) {
#pragma GCC unroll 8
        for (int i = 0; i < SIDE / 2; i++) {
            zipped[2 * i] = SHUFFLE(ROW, rows[i], rows[i + SIDE / 2], ZIP_LOW);
            zipped[2 * i + 1] = SHUFFLE(ROW, rows[i], rows[i + SIDE / 2], ZIP_HIGH);
        }
#pragma GCC unroll 16
        for (int i = 0; i < SIDE; i++) rows[i] = zipped[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) *(ROW *)(to + i * to_step) = rows[i];
}

/* The last square in each direction overlaps the one before it. */
INLINE void TYPED(transpose_squares)(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t rows,
                                     int64_t columns, int64_t side) {
    for (int64_t column = 0; column < columns; column += side) {
        int64_t c = rv_lesser(column, columns - side);
        for (int64_t row = 0; row < rows; row += side) {
            int64_t r = rv_lesser(row, rows - side);
            char *out = to + r * to_step + c * WIDTH;
            if (side == SIDE)
                TYPED(transpose_square)(out, to_step, from + c * from_step + r * WIDTH, from_step);
            else
                turn_lines(out, to_step, from + c * from_step + r * WIDTH, from_step, WIDTH, false);
        }
    }
}

/* Both sides are at least SIDE. */
static void TYPED(transpose_tile)(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t rows,
                                  int64_t columns) {
    if (turns_lines(WIDTH) && rv_lesser(rows, columns) * WIDTH >= LINE)
        TYPED(transpose_squares)(to, to_step, from, from_step, rows, columns, LINE / WIDTH);
    else
        TYPED(transpose_squares)(to, to_step, from, from_step, rows, columns, SIDE);
}

static void TYPED(copy)(rv_plane to, rv_plane from, int64_t rows, int64_t columns) {
    bool crosswise = rows > 1 && to.column_step == WIDTH && from.row_step == WIDTH && from.column_step != WIDTH;
    bool pixels = crosswise && to.row_step == columns * WIDTH;
    if (pixels && columns == 2) {
        TYPED(interleave)((LOOSE *)to.data, from.data, from.column_step, 2, rows);
    } else if (pixels && columns == 3) {
        TYPED(interleave)((LOOSE *)to.data, from.data, from.column_step, 3, rows);
    } else if (pixels && columns == 4) {
        TYPED(interleave)((LOOSE *)to.data, from.data, from.column_step, 4, rows);
    } else if (crosswise && rows >= SIDE && columns >= SIDE && rows > 4 && from.column_step != 0) {
        transpose(to, from, rows, columns, WIDTH, TYPED(transpose_tile));
    } else {
        copy_rows(to, from, rows, columns, WIDTH, TYPED(copy_row));
    }
}

#undef WIDTH
#undef SIDE
#undef LOOSE
#undef ROW
#undef ZIP_LOW
#undef ZIP_HIGH
#undef T
