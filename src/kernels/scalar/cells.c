/* Gathers and scatters. They are scalar, since vector gathers are no faster on most CPUs, and they check each index in
 * the same loop, so that fetching the indices overlaps fetching the cells. A cell of up to 64 bytes moves as one or two
 * fixed-size pieces, so that RGB pixels and short rows cost no call to memcpy. */
#include "kernels/offsets.h"

enum { FEW_COLUMNS = 8, MOVED_TOGETHER = 4 };

/* How a cell moves: in which direction, and as one piece of `size` bytes or two that may overlap. */
typedef struct cell_move {
    bool scatters, twice;
    int64_t size, bytes;
} cell_move;

INLINE void move_cell(char *cell, char *packed, cell_move move) {
    char *to = move.scatters ? cell : packed, *from = move.scatters ? packed : cell;
    memcpy(to, from, move.size);
    if (move.twice) memcpy(to + move.bytes - move.size, from + move.bytes - move.size, move.size);
}

INLINE bool move_line_as(char *base, rv_offsets line, char *packed, int64_t step, cell_move move) {
    int64_t i = 0, offsets[MOVED_TOGETHER];
    for (; __builtin_constant_p(move.size) && i + MOVED_TOGETHER <= line.positions.count; i += MOVED_TOGETHER) {
        if (!load_offsets(offsets, line, i, MOVED_TOGETHER)) return false;
        if (line.positions.data) look_ahead(packed, 1);
#pragma GCC unroll 8
        for (int k = 0; k < MOVED_TOGETHER; k++, packed += step) move_cell(base + offsets[k], packed, move);
    }
    for (; i < line.positions.count; i++, packed += step) {
        if (!load_offsets(offsets, line, i, 1)) return false;
        move_cell(base + offsets[0], packed, move);
    }
    return true;
}

/* Each kind of position gets a loop of its own. */
INLINE bool move_line(char *base, rv_offsets line, char *packed, int64_t step, cell_move move) {
    if (!line.positions.data) return move_line_as(base, line, packed, step, move);
    if (line.positions.dtype == RV_I32) return move_line_as(base, line, packed, step, move);
    line.positions.dtype = RV_I64;
    return move_line_as(base, line, packed, step, move);
}

/* A few columns are walked down, not across. That leaves the same duplicate last. */
INLINE bool move_lines(const rv_places *cells, char *packed, int64_t step, bool scatters, int64_t size, bool twice) {
    int64_t columns = cells->columns.positions.count;
    bool down = columns < FEW_COLUMNS && columns < cells->rows.positions.count;
    rv_offsets outer = down ? cells->columns : cells->rows, inner = down ? cells->rows : cells->columns;
    cell_move move = {scatters, twice, size, cells->bytes};
    for (int64_t i = 0; i < outer.positions.count; i++, packed += down ? step : columns * step) {
        int64_t offset;
        if (!load_offsets(&offset, outer, i, 1)) return false;
        if (!move_line(cells->base + offset, inner, packed, down ? columns * step : step, move)) return false;
    }
    return true;
}

INLINE bool move_cells(const rv_places *cells, char *packed, int64_t step, bool scatters) {
    switch (cells->bytes) {
    case 1: return move_lines(cells, packed, step, scatters, 1, false);
    case 2: return move_lines(cells, packed, step, scatters, 2, false);
    case 3: return move_lines(cells, packed, step, scatters, 2, true);
    case 4: return move_lines(cells, packed, step, scatters, 4, false);
    case 5 ... 7: return move_lines(cells, packed, step, scatters, 4, true);
    case 8: return move_lines(cells, packed, step, scatters, 8, false);
    case 9 ... 15: return move_lines(cells, packed, step, scatters, 8, true);
    case 16: return move_lines(cells, packed, step, scatters, 16, false);
    case 17 ... 32: return move_lines(cells, packed, step, scatters, 16, true);
    case 33 ... 64: return move_lines(cells, packed, step, scatters, 32, true);
    default: return move_lines(cells, packed, step, scatters, cells->bytes, false);
    }
}

bool rv_gather_places(void *out, const rv_places *from) { return move_cells(from, out, from->bytes, false); }

bool rv_scatter_places(const rv_places *to, const void *values, int64_t step) {
    return move_cells(to, (char *)values, step, true);
}
