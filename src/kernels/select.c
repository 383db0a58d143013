/* Masks are packed to bits. A few bits at a time then compress or expand a group of lanes, with no branch on the data.
 * Near the end of a run, where a whole vector would overrun it, the set bits
 * are visited one by one.
 *
 * Gathers and scatters are scalar, since vector gathers are no faster on most CPUs, and they check each index in the
 * same loop, so that fetching the indices overlaps fetching the cells. A cell of up to 64 bytes moves as
 * one or two fixed-size pieces, so that RGB pixels and short rows cost no call to memcpy.
 *
 * Where the address of a store depends on a load, several loads are done before their stores. A CPU that may not
 * speculate past a store, as in many virtual machines, would otherwise run them one after another. */
#include "kernels/select.h"

#include "kernels/isa/select.h"

enum {
    FEW_COLUMNS = 8,
    UNROLL = 8,
    MOVED_TOGETHER = 4,
    SHORT_STORE = 16 /* in bytes */
};

/* The bits of a word that go with the group of lanes from `first` on. */
INLINE u64 group_at(u64 word, int first, int width) { return word >> first & UINT64_MAX >> (64 - GROUP_LANES(width)); }

INLINE u64 load_element(const char *from, int width) {
    u64 element = 0;
    memcpy(&element, from, width);
    return element;
}

INLINE int64_t integer_at(rv_integer_run run, int64_t i) {
    return run.dtype == RV_I32 ? ((const i32 *)run.data)[i] : ((const i64 *)run.data)[i];
}

#define T u8
#include "kernels/select_width.inc"
#define T u16
#include "kernels/select_width.inc"
#define T u32
#include "kernels/select_width.inc"
#define T u64
#include "kernels/select_width.inc"

static int64_t pack(u64 *bits, const u8 *mask, int64_t count) {
    int64_t trues = 0;
    for (; count > 0; count -= 64, mask += 64) {
        u64 word = 0;
        if (count >= 64) {
            look_ahead(mask, 64);
#pragma GCC unroll 4
            for (int i = 0; i < 64; i += VECTOR_BYTES) word |= lane_bits_8((vi8)(*(const vu8 *)(mask + i) == 0)) << i;
            word = ~word;
        } else {
            for (int i = 0; i < count; i++) word |= (u64)(mask[i] != 0) << i;
        }
        *bits++ = word;
        trues += __builtin_popcountll(word);
    }
    return trues;
}

static void locate(int64_t *positions, int64_t trues, const u64 *bits, int64_t first) {
    enum { GROUP = GROUP_LANES(8), DENSE_WORD = 20 };
    vi64 lanes = {0};
    for (int i = 0; i < GROUP; i++) lanes[i] = i;
    for (const int64_t *end = positions + trues; positions < end; first += 64) {
        u64 word = *bits++;
        if (!word || __builtin_popcountll(word) < DENSE_WORD || end - positions < __builtin_popcountll(word) + GROUP) {
            for (; word; word &= word - 1) *positions++ = first + __builtin_ctzll(word);
            continue;
        }
        vi64 candidates = lanes + first;
#pragma GCC unroll 8
        for (int i = 0; i < 64; i += GROUP, candidates += GROUP) {
            u64 group = group_at(word, i, 8);
            compress_group(positions, &candidates, group, 8);
            positions += count_group(group);
        }
    }
}

static rv_tally tally(rv_integer_run counts) {
    u64 sum = 0;
    if (counts.dtype == RV_I32) {
        const i32 *narrow = counts.data;
        i32 least = 0, most = 0;
#pragma omp simd reduction(+ : sum) reduction(min : least) reduction(max : most)
        for (int64_t i = 0; i < counts.count; i++) {
            sum += (u64)narrow[i];
            least = narrow[i] < least ? narrow[i] : least;
            most = narrow[i] > most ? narrow[i] : most;
        }
        return (rv_tally){sum, least, most};
    }
    const i64 *wide = counts.data;
    i64 least = 0, most = 0;
#pragma omp simd reduction(+ : sum) reduction(min : least) reduction(max : most)
    for (int64_t i = 0; i < counts.count; i++) {
        sum += (u64)wide[i];
        least = wide[i] < least ? wide[i] : least;
        most = wide[i] > most ? wide[i] : most;
    }
    return (rv_tally){sum, least, most};
}

INLINE bool resolve_as(int64_t *positions, rv_integer_run indices, int64_t length) {
    /* The top bit stays clear while every index is in [0, length), as is usual. */
    u64 outside = 0;
#pragma omp simd reduction(| : outside)
    for (int64_t i = 0; i < indices.count; i++) {
        positions[i] = integer_at(indices, i);
        outside |= (u64)positions[i] | ((u64)length - 1 - (u64)positions[i]);
    }
    if (outside >> 63 == 0) return true;
    outside = 0;
#pragma omp simd reduction(| : outside)
    for (int64_t i = 0; i < indices.count; i++) {
        int64_t position = positions[i] + (positions[i] < 0 ? length : 0);
        u64 is_outside = (u64)position >= (u64)length;
        positions[i] = is_outside ? 0 : position;
        outside |= is_outside;
    }
    return !outside;
}

static bool resolve(int64_t *positions, rv_integer_run indices, int64_t length) {
    if (indices.dtype == RV_I32)
        return resolve_as(positions, (rv_integer_run){indices.data, RV_I32, indices.count}, length);
    return resolve_as(positions, (rv_integer_run){indices.data, RV_I64, indices.count}, length);
}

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

/* The offsets of `count` cells from `first` on. False if any position is not allowed. */
INLINE bool load_offsets(int64_t *offsets, rv_offsets line, int64_t first, int count) {
    if (line.positions.data && count > 1)
        look_ahead((const char *)line.positions.data + first * (line.positions.dtype == RV_I32 ? 4 : 8), 1);
#pragma GCC unroll 16
    for (int k = 0; k < count; k++) {
        int64_t position = line.positions.data ? integer_at(line.positions, first + k) : first + k;
        if (line.positions.data && __builtin_expect((u64)position > line.greatest, false)) return false;
        offsets[k] = position * line.step;
    }
    return true;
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

INLINE bool stream_line_as(char *out, const char *base, rv_offsets line, int size) {
    const int lanes = VECTOR_BYTES / size;
    for (int64_t i = 0; i < line.positions.count; i += lanes, out += VECTOR_BYTES) {
        int64_t offsets[LANES(u32)];
        if (!load_offsets(offsets, line, i, lanes)) return false;
        vu32 narrow = {0};
        vu64 wide = {0};
#pragma GCC unroll 16
        for (int k = 0; k < lanes; k++) {
            if (size == 4) narrow[k] = (u32)load_element(base + offsets[k], 4);
            if (size == 8) wide[k] = load_element(base + offsets[k], 8);
        }
        stream_vector(out, size == 4 ? (vu8)narrow : (vu8)wide);
    }
    return true;
}

INLINE bool stream_line(char *out, const char *base, rv_offsets line, int size) {
    if (!line.positions.data) __builtin_unreachable();
    if (line.positions.dtype == RV_I32) return stream_line_as(out, base, line, size);
    line.positions.dtype = RV_I64;
    return stream_line_as(out, base, line, size);
}

static bool gather_streamed(void *out, const rv_places *from) {
    int64_t row;
    if (!load_offsets(&row, from->rows, 0, 1)) return false;
    if (from->bytes == 4) return stream_line(out, from->base + row, from->columns, 4);
    return stream_line(out, from->base + row, from->columns, 8);
}

static bool gather(void *out, const rv_places *from) { return move_cells(from, out, from->bytes, false); }
static bool scatter(const rv_places *to, const void *values, int64_t step) {
    return move_cells(to, (char *)values, step, true);
}

#define BY_WIDTH(name)                                                                                                 \
    { name##_u8, name##_u16, name##_u32, name##_u64 }

const rv_select_kernels RV_KERNELS(select) = {
    .resolve = resolve,
    .gather = gather,
    .gather_streamed = gather_streamed,
    .scatter = scatter,
    .pack = pack,
    .locate = locate,
    .tally = tally,
    .compress = BY_WIDTH(compress),
    .expand = BY_WIDTH(expand),
    .repeat = BY_WIDTH(repeat),
};
