/* Long rows are copied one by one, and short ones with fixed-size moves or column by column. A transpose goes through
 * a tile in the cache, so that it reads and writes whole lines however its strides collide. */
#include "kernels/move.h"
#include "base/context.h"
#include "kernels/isa/lanes.h"
#include "kernels/isa/shuffle.h"
#include "kernels/isa/zip.h"

#include <stdlib.h>

#ifdef __clang__
#define SHUFFLE(type, a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define SHUFFLE(type, a, b, lanes) __builtin_shuffle(a, b, (type){lanes})
#endif

enum { LINE = 64, PAGE = 4096, AHEAD = PAGE, MIDDLING = 8 * LINE, STAGED_BYTES = 2048 };

#include "kernels/move/pattern.inc"
#include "kernels/move/weave.inc"

#include "kernels/move/gather.inc"

static void stream(void *target, const void *source, int64_t bytes) {
    char *to = target;
    const char *from = source;
    /* Streaming part of a line is slow, so the ends are written as usual. */
    int64_t done = rv_lesser(bytes, (int64_t)(-(uintptr_t)to % LINE));
    if (done) memcpy(to, from, (size_t)done);
    for (; done + LINE <= bytes; done += LINE) {
        if (bytes - done > AHEAD) __builtin_prefetch(from + done + AHEAD);
#pragma GCC unroll 4
        for (int i = 0; i < LINE; i += VECTOR_BYTES) stream_vector(to + done + i, *(const vu8 *)(from + done + i));
    }
    if (done < bytes) memcpy(to + done, from + done, (size_t)(bytes - done));
}

static void fence(void) { stream_fence(); }

INLINE void copy_line(char *to, const char *from) {
    vu8 line[LINE / VECTOR_BYTES];
#pragma GCC unroll 4
    for (int i = 0; i < LINE / VECTOR_BYTES; i++) line[i] = ((const vu8 *)from)[i];
#pragma GCC unroll 4
    for (int i = 0; i < LINE / VECTOR_BYTES; i++) ((vu8 *)to)[i] = line[i];
}

/* Rows of `piece` to twice `piece` bytes, as two moves that may overlap. */
INLINE void copy_short_rows(rv_plane to, rv_plane from, int64_t rows, int64_t bytes, int64_t piece) {
    for (int64_t row = 0; row < rows; row++) {
        char *out = to.data + row * to.row_step;
        const char *in = from.data + row * from.row_step;
        memcpy(out, in, (size_t)piece);
        if (bytes > piece) memcpy(out + bytes - piece, in + bytes - piece, (size_t)piece);
    }
}

/* Rows of a few vectors, for which aligning the stores costs more than it saves. */
static void copy_middling_rows(rv_plane to, rv_plane from, int64_t rows, int64_t bytes) {
    for (int64_t row = 0; row < rows; row++) {
        char *out = to.data + row * to.row_step;
        const char *in = from.data + row * from.row_step;
        copy_line(out, in);
#pragma GCC unroll 8
        for (int i = LINE; i < MIDDLING - LINE; i += LINE)
            if (i < bytes - LINE) copy_line(out + i, in + i);
        copy_line(out + bytes - LINE, in + bytes - LINE);
    }
}

/* A whole vector may be written where there is `room`, since what comes next writes over the excess. */
INLINE void fill(char *to, int64_t bytes, int64_t room, vu8 elements) {
    if (room < VECTOR_BYTES) {
        store_first(to, bytes, elements);
        return;
    }
    *(vu8 *)to = elements;
    if (bytes <= VECTOR_BYTES) return;
#pragma GCC unroll 2
    for (int64_t i = VECTOR_BYTES; i < bytes - VECTOR_BYTES; i += VECTOR_BYTES) *(vu8 *)(to + i) = elements;
    *(vu8 *)(to + bytes - VECTOR_BYTES) = elements;
}

/* Rows of at least a line. Stores are aligned, but for the first and the last. glibc's memcpy is quicker for very long
 * ones, but on AMD's Zen 3 six times slower when its target lies a little past its source, modulo a page. */
static void copy_long_rows(rv_plane to, rv_plane from, int64_t rows, int64_t bytes) {
    for (int64_t row = 0; row < rows; row++) {
        char *out = to.data + row * to.row_step;
        const char *in = from.data + row * from.row_step;
        if (bytes >= 4 * PAGE && ((uintptr_t)out - (uintptr_t)in) % PAGE >= PAGE / 8) {
            memcpy(out, in, (size_t)bytes);
            continue;
        }
        *(vu8 *)out = *(const vu8 *)in;
        for (int64_t i = (int64_t)(-(uintptr_t)out % VECTOR_BYTES); i < bytes - LINE; i += LINE)
            copy_line(out + i, in + i);
        copy_line(out + bytes - LINE, in + bytes - LINE);
    }
}

static void pick_bytes(char *to, const char *from, int64_t count, int64_t step, const uint8_t *places, int64_t bytes) {
    for (int64_t i = pick_cells(to, from, count, step, places, bytes); i < count; i++)
        for (int64_t k = 0; k < bytes; k++) to[i * bytes + k] = from[i * step + places[k]];
}

/* Rows of a few elements in reverse, like the channels of pixels. Gives how many it did. */
INLINE int64_t reverse_cells(rv_plane to, rv_plane from, int64_t rows, int64_t columns, int64_t width) {
    uint8_t places[RV_PICKED_BYTES];
    int64_t bytes = columns * width;
    if (bytes > RV_PICKED_BYTES || from.column_step != -width || to.column_step != width || to.row_step != bytes)
        return 0;
    for (int64_t k = 0; k < bytes; k++) places[k] = (uint8_t)(bytes - width - k / width * width + k % width);
    return pick_cells(to.data, from.data - bytes + width, rows, from.row_step, places, bytes);
}

typedef void row_copier(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count);

static void copy_rows(rv_plane to, rv_plane from, int64_t rows, int64_t columns, int64_t width, row_copier *copy_row) {
    enum { FEW_COLUMNS = 8, STRIP = 256 };
    int64_t bytes = columns * width;
    if (to.column_step == width && from.column_step == width && bytes >= 2) {
        int64_t done = to.row_step == bytes ? pack_cells(to.data, from.data, rows, bytes, from.row_step) : 0;
        if (done == rows) return;
        to.data += done * to.row_step, from.data += done * from.row_step, rows -= done;
        if (bytes < 4) {
            copy_short_rows(to, from, rows, bytes, 2);
        } else if (bytes < 8) {
            copy_short_rows(to, from, rows, bytes, 4);
        } else if (bytes < 16) {
            copy_short_rows(to, from, rows, bytes, 8);
        } else if (bytes < 32) {
            copy_short_rows(to, from, rows, bytes, 16);
        } else if (bytes <= LINE) {
            copy_short_rows(to, from, rows, bytes, 32);
        } else if (bytes <= MIDDLING) {
            copy_middling_rows(to, from, rows, bytes);
        } else {
            copy_long_rows(to, from, rows, bytes);
        }
    } else if (columns <= FEW_COLUMNS && rows > columns) {
        for (int64_t row = reverse_cells(to, from, rows, columns, width); row < rows; row += STRIP)
            for (int64_t column = 0; column < columns; column++)
                copy_row(to.data + row * to.row_step + column * to.column_step, to.row_step,
                         from.data + row * from.row_step + column * from.column_step, from.row_step,
                         rv_lesser(STRIP, rows - row));
    } else {
        /* Rows that share their source's lines, like the channels of pixels, take turns while those are cached. */
        int64_t strip = from.row_step == width ? 16 * STRIP : columns;
        for (int64_t column = 0; column < columns; column += strip)
            for (int64_t row = 0; row < rows; row++)
                copy_row(to.data + row * to.row_step + column * to.column_step, to.column_step,
                         from.data + row * from.row_step + column * from.column_step, from.column_step,
                         rv_lesser(strip, columns - column));
    }
}

/* Where a vector is a whole line, a square of lines is turned in registers. */
INLINE bool turns_lines(int64_t width) { return VECTOR_BYTES == LINE && width >= 4; }

/* Each round of interleaving moves one bit of an element's position from its row to its column. */
INLINE void turn_lines(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t width, bool streams) {
    const int side = LINE / (int)width;
    vi32 rows[LINE / 4], zipped[LINE / 4];
    FULLY_UNROLLED
    for (int i = 0; i < side; i++) rows[i] = *(const vi32 *)(from + i * from_step);
    FULLY_UNROLLED
    for (int round = 0; round < __builtin_ctz(side); round++) {
        FULLY_UNROLLED
        for (int i = 0; i < side / 2; i++) {
            if (width == 4) zip_i32(zipped + 2 * i, rows[i], rows[i + side / 2]);
            if (width == 8) zip_i64((vi64 *)zipped + 2 * i, (vi64)rows[i], (vi64)rows[i + side / 2]);
        }
        FULLY_UNROLLED
        for (int i = 0; i < side; i++) rows[i] = zipped[i];
    }
    FULLY_UNROLLED
    for (int i = 0; i < side; i++) {
        if (streams)
            stream_vector(to + i * to_step, (vu8)rows[i]);
        else
            *(vi32 *)(to + i * to_step) = rows[i];
    }
}

/* Streams the columns that make whole pairs of lines, which memory takes twice as fast as single ones, and returns how
 * many that is. */
INLINE int64_t stream_turned_lines(rv_plane to, rv_plane from, int64_t rows, int64_t columns, int64_t width) {
    int64_t side = LINE / width, left = 0;
    for (; left + 2 * side <= columns; left += 2 * side)
        for (int64_t row = 0; row < rows; row += side)
            for (int64_t top = rv_lesser(row, rows - side), column = left; column <= left + side; column += side)
                turn_lines(to.data + top * to.row_step + column * width, to.row_step,
                           from.data + column * from.column_step + top * width, from.column_step, width, true);
    return left;
}

/* As many squares of 16 bytes at once as a vector holds. Does all of it, or gives false. */
#ifdef HAS_ZIP
static bool turn_bytes(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t rows, int64_t columns) {
    for (int64_t column = 0; column < columns && columns >= VECTOR_BYTES; column += VECTOR_BYTES) {
        for (int64_t row = 0; row < rows; row += 16) {
            const int64_t left = rv_lesser(column, columns - VECTOR_BYTES), top = rv_lesser(row, rows - 16);
            const char *in = from + left * from_step + top;
            vu8 lines[16], zipped[16];
            /* There are too many streams for the CPU to notice. Each turn fetches ahead for a quarter of them. */
            for (int i = 0; i < VECTOR_BYTES / 4; i++)
                __builtin_prefetch(
                    (const void *)((uintptr_t)in + (row / 16 % 4 * (VECTOR_BYTES / 4) + i) * from_step + 3 * LINE));
            FULLY_UNROLLED
            for (int i = 0; i < 16; i++, in += from_step) lines[i] = load_rows(in, 16 * from_step);
            FULLY_UNROLLED
            for (int round = 0; round < 4; round++) {
                FULLY_UNROLLED
                for (int i = 0; i < 8; i++) zip_bytes(zipped + 2 * i, lines[i], lines[i + 8]);
                FULLY_UNROLLED
                for (int i = 0; i < 16; i++) lines[i] = zipped[i];
            }
            FULLY_UNROLLED
            for (int i = 0; i < 16; i++) *(vu8 *)(to + (top + i) * to_step + left) = lines[i];
        }
    }
    return columns >= VECTOR_BYTES;
}
#else
#define turn_bytes(...) false
#endif

typedef void tile_copier(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t rows, int64_t columns);

static void transpose(rv_plane to, rv_plane from, int64_t rows, int64_t columns, int64_t width,
                      tile_copier *copy_tile) {
    enum { TILE_ROWS = 128, TILE_BYTES = 128, PITCH = TILE_BYTES + LINE, CACHED_BYTES = 4 << 20 };
    _Alignas(LINE) char tile[TILE_ROWS * PITCH];
    int64_t side = 16 / width, across = TILE_BYTES / width;
    bool streams =
        to.row_step % LINE == 0 && (uintptr_t)to.data % LINE == 0 && rows * columns * width >= RV_STREAM_BYTES;
    bool staged = streams || to.row_step % 256 == 0 || rows * columns * width > CACHED_BYTES;
    int64_t column = 0;
    if (streams && turns_lines(width) && rows * width >= LINE)
        column = width == 4 ? stream_turned_lines(to, from, rows, columns, 4)
                            : stream_turned_lines(to, from, rows, columns, 8);
    for (; column < columns; column += across) {
        int64_t left = rv_lesser(column, columns - side), wide = rv_lesser(across, columns - left);
        for (int64_t row = 0; row < rows; row += TILE_ROWS) {
            int64_t top = rv_lesser(row, rows - side), high = rv_lesser(TILE_ROWS, rows - top);
            const char *corner = from.data + left * from.column_step + top * width;
            if (!staged) {
                copy_tile(to.data + top * to.row_step + left * width, to.row_step, corner, from.column_step, high,
                          wide);
                continue;
            }
            copy_tile(tile, PITCH, corner, from.column_step, high, wide);
            for (int64_t i = 0; i < high; i++) {
                char *out = to.data + (top + i) * to.row_step + left * width;
                /* Meanwhile the next tile arrives, two lines at a time. */
                uintptr_t next = (uintptr_t)corner + (uintptr_t)((i & (across - 1)) * from.column_step +
                                                                 TILE_ROWS * width + (i * width & -TILE_BYTES));
                __builtin_prefetch((const void *)next), __builtin_prefetch((const void *)(next + LINE));
                if (streams) {
                    stream(out, tile + i * PITCH, wide * width);
                } else if (wide == across) {
                    memcpy(out, tile + i * PITCH, TILE_BYTES);
                } else {
                    memcpy(out, tile + i * PITCH, (size_t)(wide * width));
                }
            }
        }
    }
    if (streams) fence();
}

#define T u8
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#include "kernels/move/width.inc"
#define T u16
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#include "kernels/move/width.inc"
#define T u32
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#include "kernels/move/width.inc"
#define T u64
#define ZIP_LOW 0, 2
#define ZIP_HIGH 1, 3
#include "kernels/move/width.inc"

#define BY_WIDTH(name)                                                                                                 \
    { name##_u8, name##_u16, name##_u32, name##_u64 }

const rv_move_kernels RV_KERNELS(move) = {
    .copy = BY_WIDTH(copy),
    .stream = stream,
    .fence = fence,
    .weave = BY_WIDTH(weave),
    .gather = {{gather_i32_u8, gather_i64_u8},
               {gather_i32_u16, gather_i64_u16},
               {gather_i32_u32, gather_i64_u32},
               {gather_i32_u64, gather_i64_u64}},
    .pick_bytes = pick_bytes,
    .look_up = BY_WIDTH(look_up),
};
