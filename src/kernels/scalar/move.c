/* Copies by plain loops. What repeats is written once, and then doubled. */
#include "kernels/move.h"
#include "base/context.h"

#include <string.h>

enum { MANY = 32 };

static void repeat(char *run, int64_t bytes, int64_t times) {
    for (int64_t done = bytes, all = bytes * times; done < all; done *= 2)
        memcpy(run + done, run, (size_t)rv_lesser(done, all - done));
}

static inline __attribute__((always_inline)) void copy(rv_plane to, rv_plane from, int64_t rows, int64_t columns,
                                                       int64_t width) {
    bool is_packed = to.column_step == width, is_long = is_packed && columns >= MANY;
    bool rows_repeat = is_packed && to.row_step == columns * width && from.row_step == 0;
    for (int64_t row = 0; row < (rows_repeat ? 1 : rows); row++) {
        char *out = to.data + row * to.row_step;
        const char *in = from.data + row * from.row_step;
        if (is_long && from.column_step == width) {
            memcpy(out, in, (size_t)(columns * width));
            continue;
        }
        bool fills = is_long && from.column_step == 0;
        for (int64_t i = 0; i < (fills ? 1 : columns); i++)
            memcpy(out + i * to.column_step, in + i * from.column_step, (size_t)width);
        if (fills) repeat(out, width, columns);
    }
    if (rows_repeat) repeat(to.data, to.row_step, rows);
}

static void copy_1(rv_plane to, rv_plane from, int64_t rows, int64_t columns) { copy(to, from, rows, columns, 1); }
static void copy_2(rv_plane to, rv_plane from, int64_t rows, int64_t columns) { copy(to, from, rows, columns, 2); }
static void copy_4(rv_plane to, rv_plane from, int64_t rows, int64_t columns) { copy(to, from, rows, columns, 4); }
static void copy_8(rv_plane to, rv_plane from, int64_t rows, int64_t columns) { copy(to, from, rows, columns, 8); }

const rv_move_kernels rv_plain_moves = {.copy = {copy_1, copy_2, copy_4, copy_8}};
