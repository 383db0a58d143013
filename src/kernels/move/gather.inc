/* Gathers and look-ups: a part of move.c. Offsets that lie close together pick their elements out of one window of
 * memory, with a shuffle. */

enum { GROUP = 16 };

INLINE int64_t offset_at(const void *offsets, bool wide, int64_t i) {
    return wide ? ((const i64 *)offsets)[i] : ((const i32 *)offsets)[i];
}

INLINE void gather_singly(char *out, const char *base, const void *offsets, bool wide, int64_t step, int64_t count,
                          int width) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) memcpy(out + i * width, base + offset_at(offsets, wide, i) * step, width);
}

#ifdef PIECE

enum { WINDOW = MOST_SOURCES * PIECE, GROUP_VECTORS = GROUP / LANES(i32) };

/* Which bytes of the window make one vector of a group's results, given where each element starts. */
INLINE vu8 gathering_order(const vi32 *starts, int vector, int width) {
    if (width == 1 && GROUP_VECTORS == 1) {
        vu8 lanes = (vu8)starts[0];
        return shuffle_bytes(&lanes, 1, BYTE_NUMBERS * 4);
    }
    if (width == 1)
        return narrow_i32_to_u8(
            (vi32[]){starts[0], starts[1 % GROUP_VECTORS], starts[2 % GROUP_VECTORS], starts[3 % GROUP_VECTORS]});
    vu8 lanes = width == 2   ? (vu8)narrow_i32_to_u16(starts[2 * vector], starts[(2 * vector + 1) % GROUP_VECTORS])
                : width == 4 ? (vu8)starts[vector]
                             : (vu8)widen_i32_to_i64(starts[vector / 2], vector % 2);
    return shuffle_bytes(&lanes, 1, BYTE_NUMBERS & (u8)-width) + BYTE_NUMBERS % (u8)width;
}

/* Where windows may lie, in units of the offsets. */
typedef struct windows {
    const char *memory;    /* where offset `least` is */
    int64_t least, latest; /* the first and the last start */
    int64_t lead;          /* how far before a group's first offset its window starts */
    int64_t reach;         /* from a start to the last offset in its window */
} windows;

/* Does a group, if it lies within its window. */
INLINE bool gather_group(char *out, const void *offsets, bool wide, int64_t step, windows w, int width, int sources) {
    const int64_t start = rv_greater(w.least, rv_lesser(offset_at(offsets, wide, 0) - w.lead, w.latest));
    vi32 starts[GROUP_VECTORS], outside = {0};
    FULLY_UNROLLED
    for (int v = 0; v < GROUP_VECTORS; v++) {
        if (wide) {
            vi64 early = ((const vi64 *)offsets)[2 * v] - start, late = ((const vi64 *)offsets)[2 * v + 1] - start;
            outside |= (vi32)(early | late | (w.reach - early) | (w.reach - late));
            starts[v] = narrow_i64_to_i32(early, late);
        } else {
            starts[v] = (vi32)(((const vu32 *)offsets)[v] - (u32)start);
            outside |= starts[v] | (vi32)((u32)w.reach - (vu32)starts[v]);
        }
        starts[v] = (vi32)((vu16)starts[v] * (u16)step);
    }
    if (any_top_bit((vu8)outside, wide ? 8 : 4)) return false;
    vu8 window[MOST_SOURCES];
    FULLY_UNROLLED
    for (int k = 0; k < sources; k++) window[k] = load_pieces(w.memory + (start - w.least) * step + k * PIECE, 0);
    FULLY_UNROLLED
    for (int v = 0; v * VECTOR_BYTES < GROUP * width; v++) {
        vu8 results = shuffle_bytes(window, sources, gathering_order(starts, v, width));
        memcpy(out + v * VECTOR_BYTES, &results, rv_lesser(VECTOR_BYTES, GROUP * width));
    }
    return true;
}

/* Plans the windows from a few offsets, between which all memory may be read. Gives how many pieces a window has, or 0
 * if the offsets are too far apart. A span shorter than a window is copied to `padded`. */
INLINE int plan_windows(windows *w, char *padded, const char *base, const void *offsets, bool wide, int64_t step,
                        int64_t count, int width) {
    if (PIECE / width < 4) return 0; /* a shuffle would move too few */
    if (count < 2 * GROUP || step <= 0 || step > WINDOW) return 0;
    const int64_t first = offset_at(offsets, wide, 0), last = offset_at(offsets, wide, count - 1);
    const int64_t middle = offset_at(offsets, wide, count / 2),
                  rise = offset_at(offsets, wide, count / 2 + GROUP - 1) - middle;
    const int64_t needed = (llabs(rise) + 1) * step + width; /* other groups may rise by one more */
    if (needed > WINDOW) return 0;
    const int sources = needed <= PIECE * 3 / 2 ? 2 : MOST_SOURCES;
    const int64_t least = rv_lesser(middle, rv_lesser(first, last)),
                  greatest = rv_greater(middle, rv_greater(first, last));
    const int64_t reach = rv_lesser((u32)(sources * PIECE - width) / (u32)step, greatest - least);
    const int64_t bytes = (greatest - least) * step + width;
    *w = (windows){base + least * step, least, greatest - reach, (reach - rise) / 2, reach};
    /* Unless the step divides it, a window has a few bytes past its last element. */
    if (reach * step + width < sources * PIECE) w->latest--;
    if (bytes < sources * PIECE) {
        for (int k = 0; k < sources; k++)
            ((vu8 *)padded)[k] = k * VECTOR_BYTES < bytes
                                     ? load_first(w->memory + k * VECTOR_BYTES, bytes - k * VECTOR_BYTES, (vu8){0})
                                     : (vu8){0};
        w->memory = padded;
    }
    return sources;
}

/* Does all of it, or gives false. */
INLINE bool gather_near(char *out, const char *base, const void *offsets, bool wide, int64_t step, int64_t count,
                        int width) {
    windows w;
    vu8 padded[MOST_SOURCES];
    const int sources = plan_windows(&w, (char *)padded, base, offsets, wide, step, count, width);
    if (!sources) return false;
    for (int64_t next = 0; next < count; next += GROUP) {
        const int64_t i = rv_lesser(next, count - GROUP);
        const void *group = (const char *)offsets + i * (wide ? 8 : 4);
        bool done = sources == 2 ? gather_group(out + i * width, group, wide, step, w, width, 2)
                                 : gather_group(out + i * width, group, wide, step, w, width, MOST_SOURCES);
        if (__builtin_expect(!done, false)) gather_singly(out + i * width, base, group, wide, step, GROUP, width);
    }
    return true;
}

/* Does all of it, or gives false. */
static bool look_up_bytes(u8 *out, const char *table, const u8 *indices, int64_t count) {
    vu8 pieces[256 / PIECE];
    FULLY_UNROLLED
    for (int k = 0; k < 256 / PIECE; k++) pieces[k] = load_pieces(table + k * PIECE, 0);
#ifdef HAS_MASKS
    if (count < VECTOR_BYTES) {
        store_first(out, count, shuffle_bytes(pieces, MOST_SOURCES, load_first(indices, count, (vu8){0})));
        return true;
    }
#endif
    if (count < VECTOR_BYTES) return false;
    const vu8 end = *(const vu8 *)(indices + count - VECTOR_BYTES); /* `out` may be `indices` */
    for (int64_t i = 0; i < count; i += VECTOR_BYTES) {
        vu8 order = i + VECTOR_BYTES <= count ? *(const vu8 *)(indices + i) : end, found = {0};
        FULLY_UNROLLED
        for (int k = 0; k < 256 / WINDOW; k++)
            found |= shuffle_bytes(pieces + k * MOST_SOURCES, MOST_SOURCES, order - (u8)(k * WINDOW));
        *(vu8 *)(out + rv_lesser(i, count - VECTOR_BYTES)) = found;
    }
    return true;
}

#else

#define gather_near(...) false
#define look_up_bytes(...) false

#endif

/* Where one shuffle reaches 256 bytes, wider entries are looked up a byte at a time and woven together. Does all of it,
 * or gives false. */
#if defined(PIECE) && PIECE == 64
INLINE bool look_up_planes(char *out, const char *table, const u8 *indices, int64_t count, int width) {
    enum { STRIP = 1024, ENOUGH = 256 }; /* to repay splitting the table */
    if (width > 4 || count < ENOUGH) return false;
    _Alignas(VECTOR_BYTES) char tables[4][256];
    _Alignas(VECTOR_BYTES) u8 planes[4][STRIP];
    for (int k = 0; k < width; k++) pack_cells(tables[k], table + k, 256, 1, width);
    for (int64_t done = 0; done < count; done += STRIP) {
        const int64_t part = rv_lesser(STRIP, count - done);
        for (int k = 0; k < width; k++) look_up_bytes(planes[k], tables[k], indices + done, part);
        weave_by_shuffles(out + done * width, (const void *[]){planes[0], planes[1], planes[2], planes[3]}, width, 0,
                          part);
    }
    return true;
}
#else
#define look_up_planes(...) false
#endif
