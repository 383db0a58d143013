/* A few rows of a are copied, and padded with zeros, so that whatever lies past b's depth adds nothing.
 *
 * An instruction reads b with only one kind of sign. A b of the other kind has its top bits flipped, which moves every
 * element by 128, and each sum then starts from 128 times the sum of its row of a. */
#include "kernels/byte_product.h"

#include "base/context.h"
#include "kernels/isa/byte_product.h"

#ifdef GROUP

enum {
    OPERAND_BYTES = 4 / GROUP,
    OPERANDS = VECTOR_BYTES / OPERAND_BYTES, /* in a vector */
    PANEL_COLUMNS = 2 * LANES(u32),
    PANEL_BYTES = PANEL_COLUMNS * OPERAND_BYTES,
    ROW_BYTES = RV_BYTE_TILE_DEPTH * OPERAND_BYTES,
    TALL_TILE = VECTOR_REGISTERS * 3 / 8,
    SHORT_TILE = TALL_TILE / 3,
    STREAMS = 4,       /* rows of b that `dots` reads at once */
    FETCH_AHEAD = 1024 /* bytes of each */
};

INLINE u8 flip_for(rv_byte_mode mode) { return mode.b_is_signed != takes_signed_b(mode.a_is_signed) ? 0x80 : 0; }

INLINE int64_t panel_size(int64_t depth) { return rv_round_up(depth, RV_BYTE_DEPTH_STEP) * PANEL_BYTES; }

INLINE u32 sum_of_lanes(vu32 x) {
    u32 sum = 0;
    for (int i = 0; i < LANES(u32); i++) sum += x[i];
    return sum;
}

/* Of fewer bytes than make a vector of operands, and zeros after them. */
INLINE vu8 load_few_operands(const u8 *from, int64_t count, u8 flip) {
    const vu8 bytes = load_first(from, count, (vu8){0});
    return load_operands((const u8 *)&bytes, flip);
}

/* Gives the number that the row's sums start from. */
static u32 copy_row(u8 *to, const u8 *from, int64_t depth, rv_byte_mode mode) {
    const u8 sign = OPERAND_BYTES == 2 && mode.a_is_signed ? 0x80 : 0;
    const vu8 ones = OPERAND_BYTES == 2 ? (vu8)splat_u16(1) : splat_u8(1);
    vu32 sums = {0};
    for (int64_t p = 0; p < depth; p += OPERANDS, to += VECTOR_BYTES) {
        vu8 a = p + OPERANDS <= depth ? load_operands(from + p, sign) : load_few_operands(from + p, depth - p, sign);
        if (OPERAND_BYTES == 2) a = (vu8)((vi16)a - sign);
        *(vu8 *)to = a;
        sums = mode.a_is_signed ? add_dots(sums, a, ones, true) : add_dots(sums, a, ones, false);
    }
    return flip_for(mode) ? sum_of_lanes(sums) * (mode.b_is_signed ? -128U : 128U) : 0;
}

static void pack(const rv_product_block *given, rv_byte_mode mode) {
    const rv_product_block block = *given;
    const u8 flip = flip_for(mode);
    const int64_t size = panel_size(block.depth), whole = block.columns & -PANEL_COLUMNS;
    for (int64_t top = 0; top < block.rows; top += GROUP) {
        u8 *to = (u8 *)block.out + top * PANEL_BYTES;
        const u8 *rows[GROUP];
        FULLY_UNROLLED
        for (int k = 0; k < GROUP; k++)
            rows[k] = (const u8 *)block.b + rv_lesser(top + k, block.rows - 1) * block.b_pitch;
        for (int64_t at = 0; at < whole; at += PANEL_COLUMNS, to += size) {
            FULLY_UNROLLED
            for (int k = 0; k < GROUP; k++) __builtin_prefetch(rows[k] + at + 2 * GROUP * block.b_pitch);
            weave_rows(to, rows, at, flip);
        }
        if (whole == block.columns) continue;
        vu8 ends[GROUP];
        for (int k = 0; k < GROUP; k++) {
            ends[k] = load_first(rows[k] + whole, block.columns - whole, (vu8){0});
            rows[k] = (const u8 *)&ends[k];
        }
        weave_rows(to, rows, 0, flip);
    }
}

/* Puts rows of PANEL_COLUMNS sums into the result, as far as that reaches. */
static void store_sums(const rv_product_block *given, const vu32 *sums, int64_t top, int64_t rows, int64_t column) {
    const rv_product_block block = *given;
    const int64_t bytes = (block.columns - column) * (int64_t)sizeof(u32);
    u32 *out = (u32 *)block.out + top * block.out_pitch + column;
    for (; rows > 0; rows--, out += block.out_pitch, sums += 2) {
        FULLY_UNROLLED
        for (int v = 0; v < 2; v++) {
            vu32 *to = (vu32 *)out + v;
            const int64_t left = bytes - v * VECTOR_BYTES;
            if (left <= 0) break;
            vu32 total = sums[v];
            if (left >= VECTOR_BYTES) {
                if (block.resume) total += *to;
                *to = total;
                continue;
            }
            if (block.resume) total += (vu32)load_first(to, left, (vu8){0});
            store_first(to, left, (vu8)total);
        }
    }
}

INLINE void tile(int height, bool a_is_signed, vu32 *results, const u8 *a, const u32 *starts, const vu8 *panel,
                 int64_t depth) {
    vu32 sums[2 * TALL_TILE];
    FULLY_UNROLLED
    for (int k = 0; k < 2 * height; k++) sums[k] = splat_u32(starts[k / 2]);
    int64_t left = depth;
    do {
        FULLY_UNROLLED
        for (int k = 0; k < 2 * height; k++)
            sums[k] = add_dots_with(sums[k], a + k / 2 * ROW_BYTES, panel[k % 2], a_is_signed);
        a += sizeof(u32), panel += 2;
    } while ((left -= GROUP) > 0);
    FULLY_UNROLLED
    for (int k = 0; k < 2 * height; k++) results[k] = sums[k];
}

static void tiles(const rv_product_block *block, rv_byte_mode mode) {
    _Alignas(VECTOR_BYTES) u8 a[TALL_TILE * ROW_BYTES + VECTOR_BYTES];
    _Alignas(VECTOR_BYTES) vu32 sums[2 * TALL_TILE];
    u32 starts[TALL_TILE];
    const bool is_signed = GROUP == 4 && mode.a_is_signed; /* i16 have one product for both */
    for (int64_t top = 0, height = 0; top < block->rows; top += height) {
        height = block->rows - top > 2 * SHORT_TILE ? TALL_TILE : SHORT_TILE;
        const int64_t rows = rv_lesser(height, block->rows - top);
        for (int64_t r = 0; r < height; r++)
            starts[r] =
                copy_row(a + r * ROW_BYTES, (const u8 *)block->a + (top + rv_lesser(r, rows - 1)) * block->a_pitch,
                         block->depth, mode);
        const u8 *panel = block->b;
        for (int64_t column = 0; column < block->columns; column += PANEL_COLUMNS, panel += panel_size(block->depth)) {
            const vu8 *b = (const vu8 *)panel;
            for (int64_t r = 0; r < rows; r++) {
                const u32 *out = (const u32 *)block->out + (top + r) * block->out_pitch + column;
                __builtin_prefetch(out, 1), __builtin_prefetch(out + LANES(u32), 1);
            }
            if (height == TALL_TILE)
                is_signed ? tile(TALL_TILE, true, sums, a, starts, b, block->depth)
                          : tile(TALL_TILE, false, sums, a, starts, b, block->depth);
            else
                is_signed ? tile(SHORT_TILE, true, sums, a, starts, b, block->depth)
                          : tile(SHORT_TILE, false, sums, a, starts, b, block->depth);
            store_sums(block, sums, top, rows, column);
        }
    }
}

INLINE void dot_runs(bool a_is_signed, vu32 *sums, const vu8 *a, const u8 *const *b, int64_t depth, u8 flip) {
    int64_t p = 0;
    for (; p + OPERANDS <= depth; p += OPERANDS, a++) {
        FULLY_UNROLLED
        for (int s = 0; s < STREAMS; s++) {
            __builtin_prefetch(b[s] + p + FETCH_AHEAD);
            sums[s] = add_dots(sums[s], *a, load_operands(b[s] + p, flip), a_is_signed);
        }
    }
    FULLY_UNROLLED
    for (int s = 0; s < STREAMS; s++)
        if (p < depth) sums[s] = add_dots(sums[s], *a, load_few_operands(b[s] + p, depth - p, flip), a_is_signed);
}

/* Rows of b that are far apart keep more requests to memory in flight than neighbours do. */
static void dots(const rv_product_block *given, rv_byte_mode mode) {
    const rv_product_block block = *given;
    const int64_t gap = rv_divide_up(block.columns, STREAMS);
    _Alignas(VECTOR_BYTES) vu8 a[RV_BYTE_DOT_DEPTH / OPERANDS];
    for (int64_t row = 0; row < block.rows; row++) {
        const u32 start = copy_row((u8 *)a, (const u8 *)block.a + row * block.a_pitch, block.depth, mode);
        u32 *out = (u32 *)block.out + row * block.out_pitch;
        for (int64_t i = 0; i < gap; i++) {
            const u8 *b[STREAMS];
            vu32 sums[STREAMS] = {0};
            FULLY_UNROLLED
            for (int s = 0; s < STREAMS; s++)
                b[s] = (const u8 *)block.b + rv_lesser(i + s * gap, block.columns - 1) * block.b_pitch;
            if (GROUP == 4 && mode.a_is_signed)
                dot_runs(true, sums, a, b, block.depth, flip_for(mode));
            else
                dot_runs(false, sums, a, b, block.depth, flip_for(mode));
            FULLY_UNROLLED
            for (int s = 0; s < STREAMS; s++) {
                const int64_t j = i + s * gap;
                if (j < block.columns) out[j] = (block.resume ? out[j] : 0) + start + sum_of_lanes(sums[s]);
            }
        }
    }
}

const rv_byte_product_kernels RV_KERNELS(byte_product) = {tiles, dots, pack, PANEL_COLUMNS, PANEL_BYTES};

#else

const rv_byte_product_kernels RV_KERNELS(byte_product) = {0};

#endif
