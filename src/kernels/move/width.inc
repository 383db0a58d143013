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

INLINE void TYPED(copy_singly)(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t first,
                               int64_t end) {
#pragma GCC unroll 4
    for (int64_t i = first; i < end; i++) *(LOOSE *)(to + i * to_step) = *(const LOOSE *)(from + i * from_step);
}

/* Every `step`th element. Gives how many it did. The compiler's own shuffles are as quick, but for their tails. */
INLINE int64_t TYPED(pick_channel)(char *to, const char *from, int64_t step, int64_t count) {
#ifdef HAS_MASKS
    return pack_cells(to, from, count, WIDTH, step * WIDTH);
#else
    if (WIDTH == 8 && step > 2) { /* loading each straight into its lane beats any shuffle */
        const LOOSE *in = (const LOOSE *)from;
#pragma GCC unroll 4
        for (int64_t i = 0; i < count / 2; i++) ((ROW *)to)[i] = (ROW){in[2 * i * step], in[(2 * i + 1) * step]};
        return count & -2;
    }
    TYPED(pick)((LOOSE *)to, (const LOOSE *)from, step, count);
    return count;
#endif
}

static row_copier TYPED(copy_row);

/* A channel of a mirrored image is picked forward, and then reversed. */
__attribute__((noinline)) static void TYPED(pick_backward)(char *to, const char *from, int64_t step, int64_t count) {
    char picked[STAGED_BYTES];
    for (int64_t done = 0, part; done < count; done += part) {
        part = rv_lesser(STAGED_BYTES / WIDTH, count - done);
        TYPED(copy_row)(picked, WIDTH, from + (done + part - 1) * step, -step, part);
        TYPED(copy_row)(to + done * WIDTH, WIDTH, picked + (part - 1) * WIDTH, -WIDTH, part);
    }
}

static void TYPED(copy_row)(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count) {
    int64_t done = count;
    if (WIDTH <= 2 && to_step == WIDTH && from_step < -WIDTH && from_step >= -4 * WIDTH && count >= 2 * LINE) {
        TYPED(pick_backward)(to, from, from_step, count);
        return;
    }
    switch (to_step == WIDTH ? from_step : INT64_MIN) {
    case WIDTH: memcpy(to, from, (size_t)(count * WIDTH)); break;
    case -WIDTH: TYPED(pick)((LOOSE *)to, (const LOOSE *)from, -1, count); break;
    case 2 * WIDTH: done = TYPED(pick_channel)(to, from, 2, count); break;
    case 3 * WIDTH: done = TYPED(pick_channel)(to, from, 3, count); break;
    case 4 * WIDTH: done = TYPED(pick_channel)(to, from, 4, count); break;
    default: done = to_step == WIDTH ? pack_cells(to, from, count, WIDTH, from_step) : 0;
    }
    TYPED(copy_singly)(to, to_step, from, from_step, done, count);
}

/* Each row is one element, again and again. */
static void TYPED(fill_rows)(rv_plane to, rv_plane from, int64_t rows, int64_t columns) {
    const int64_t bytes = columns * WIDTH;
    const bool packed = to.row_step == bytes;
    /* One channel that stands for all of a pixel's is picked first, and then repeated. */
    if (WIDTH <= 2 && packed && bytes <= 8 && from.row_step > WIDTH && rows >= LINE) {
        char picked[STAGED_BYTES];
        for (int64_t done = 0, part; done < rows; done += part) {
            part = rv_lesser(STAGED_BYTES / WIDTH, rows - done);
            TYPED(copy_row)(picked, WIDTH, from.data + done * from.row_step, from.row_step, part);
            TYPED(fill_rows)
            ((rv_plane){to.data + done * bytes, bytes, WIDTH}, (rv_plane){picked, WIDTH, 0}, part, columns);
        }
        return;
    }
    int64_t row = packed && from.row_step == WIDTH ? repeat_cells(to.data, from.data, rows, WIDTH, columns) : 0;
    for (; row < rows; row++)
        fill(to.data + row * to.row_step, bytes, packed ? (rows - row) * bytes : bytes,
             splat_element(from.data + row * from.row_step, WIDTH));
}

INLINE void TYPED(interleave)(LOOSE *to, const void *const *planes, int channels, int64_t count) {
    const LOOSE *a = planes[0], *b = planes[1], *c = planes[channels > 2 ? 2 : 0], *d = planes[channels - 1];
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        to[i * channels] = a[i];
        to[i * channels + 1] = b[i];
        if (channels > 2) to[i * channels + 2] = c[i];
        if (channels > 3) to[i * channels + 3] = d[i];
    }
}

static void TYPED(weave)(void *out, const void *const *planes, int channels, int64_t count) {
    if (weaves_by_shuffles(channels, WIDTH) && weave_by_shuffles(out, planes, channels, __builtin_ctz(WIDTH), count))
        return;
    if (channels == 2) TYPED(interleave)(out, planes, 2, count);
    if (channels == 3) TYPED(interleave)(out, planes, 3, count);
    if (channels == 4) TYPED(interleave)(out, planes, 4, count);
}

static void TYPED(gather_i32)(void *out, const char *base, const void *offsets, int64_t step, int64_t count) {
    if (!gather_near(out, base, offsets, false, step, count, WIDTH))
        gather_singly(out, base, offsets, false, step, count, WIDTH);
}

static void TYPED(gather_i64)(void *out, const char *base, const void *offsets, int64_t step, int64_t count) {
    if (!gather_near(out, base, offsets, true, step, count, WIDTH))
        gather_singly(out, base, offsets, true, step, count, WIDTH);
}

static void TYPED(look_up)(void *out, const void *table, const uint8_t *indices, int64_t count) {
    if (WIDTH == 1 ? look_up_bytes(out, table, indices, count) : look_up_planes(out, table, indices, count, WIDTH))
        return;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) ((LOOSE *)out)[i] = ((const LOOSE *)table)[indices[i]];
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
    if (WIDTH == 1 && turn_bytes(to, to_step, from, from_step, rows, columns)) return;
    if (turns_lines(WIDTH) && rv_lesser(rows, columns) * WIDTH >= LINE)
        TYPED(transpose_squares)(to, to_step, from, from_step, rows, columns, LINE / WIDTH);
    else
        TYPED(transpose_squares)(to, to_step, from, from_step, rows, columns, SIDE);
}

static void TYPED(copy)(rv_plane to, rv_plane from, int64_t rows, int64_t columns) {
    bool crosswise = rows > 1 && to.column_step == WIDTH && from.row_step == WIDTH && from.column_step != WIDTH;
    bool pixels = crosswise && to.row_step == columns * WIDTH;
    if (rows == 0 || columns == 0) return;
    if (columns == 1 && from.row_step != 0) {
        TYPED(copy_row)(to.data, to.row_step, from.data, from.row_step, rows);
    } else if (from.row_step == 0 && (columns == 1 || (from.column_step == 0 && to.column_step == WIDTH)) &&
               to.row_step == columns * WIDTH) {
        TYPED(fill_rows)((rv_plane){to.data, 0, WIDTH}, from, 1, rows * columns);
    } else if (pixels && columns > 1 && columns <= 4) {
        const void *planes[4];
        for (int k = 0; k < 4; k++) planes[k] = from.data + (k < columns ? k : 0) * from.column_step;
        TYPED(weave)(to.data, planes, (int)columns, rows);
    } else if (to.column_step == WIDTH && from.column_step == 0) {
        TYPED(fill_rows)(to, from, rows, columns);
    } else if (rows == 1 && from.column_step != WIDTH) {
        TYPED(copy_row)(to.data, to.column_step, from.data, from.column_step, columns);
    } else if (crosswise && rows >= SIDE && columns >= SIDE && rows > 4) {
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
