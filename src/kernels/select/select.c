/* Masks are packed to bits. A few bits at a time then compress or expand a group of lanes, with no branch on the data.
 * Near the end of a run, where a whole vector would overrun it, the set bits are visited one by one.
 *
 * Where the address of a store depends on a load, several loads are done before their stores. A CPU that may not
 * speculate past a store, as in many virtual machines, would otherwise run them one after another. */
#include "kernels/select.h"

#include "kernels/isa/select.h"
#include "kernels/offsets.h"

enum {
    UNROLL = 8,
    SHORT_STORE = 16 /* in bytes */
};

/* The bits of a word that go with the group of lanes from `first` on. */
INLINE u64 group_at(u64 word, int first, int width) { return word >> first & UINT64_MAX >> (64 - GROUP_LANES(width)); }

INLINE u64 load_element(const char *from, int width) {
    u64 element = 0;
    memcpy(&element, from, width);
    return element;
}

#define T u8
#include "kernels/select/width.inc"
#define T u16
#include "kernels/select/width.inc"
#define T u32
#include "kernels/select/width.inc"
#define T u64
#include "kernels/select/width.inc"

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
            if (size == 8) wide[k % LANES(u64)] = load_element(base + offsets[k], 8);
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

#define BY_WIDTH(name)                                                                                                 \
    { name##_u8, name##_u16, name##_u32, name##_u64 }

const rv_select_kernels RV_KERNELS(select) = {
    .resolve = resolve,
    .gather_streamed = gather_streamed,
    .pack = pack,
    .locate = locate,
    .tally = tally,
    .compress = BY_WIDTH(compress),
    .expand = BY_WIDTH(expand),
    .repeat = BY_WIDTH(repeat),
};
