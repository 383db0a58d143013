/* Picking, packing and repeating cells of a few bytes, which are all one shuffle applied again and again: a part of
 * move.c. Each function gives how many cells it did, and leaves the others to a plain loop. */

#ifdef PIECE

enum { MOST_SOURCES = 4, LARGEST_CELL = 16, FEW_CELLS = 8 };

/* Cells are `from_step` and `to_step` bytes apart, and each piece of the result takes `cells` of them. */
typedef struct pattern {
    int64_t from_step, to_step, from_bytes, cells, sources;
} pattern;

/* x * inverse >> shift, since no CPU divides bytes in vectors. */
INLINE vu8 quotients_by(vu8 x, u16 inverse, int shift) {
    return (vu8)((((vu16)x & 255) * inverse >> shift) | (((vu16)x >> 8) * inverse >> shift) << 8);
}

/* Of numbers under 64, by one of at most 16. */
INLINE vu8 quotients(vu8 x, int64_t divisor) { return quotients_by(x, (u16)(1024U / (u32)divisor + 1), 10); }

INLINE int64_t follow_with(char *to, const char *from, int64_t count, pattern p, vu8 order, int sources) {
    const int64_t in_piece = p.cells * p.from_step, out_piece = p.cells * p.to_step;
    int64_t readable = (count - 1) * p.from_step + p.from_bytes, writable = count * p.to_step;
    vu8 loaded[MOST_SOURCES];
    while (readable >= (PIECES - 1) * in_piece + sources * PIECE && writable >= (PIECES - 1) * out_piece + PIECE) {
        FULLY_UNROLLED
        for (int k = 0; k < sources; k++) loaded[k] = load_pieces(from + k * PIECE, in_piece);
        store_pieces(to, out_piece, shuffle_bytes(loaded, sources, order));
        look_ahead(to, 1);
        from += PIECES * in_piece, readable -= PIECES * in_piece;
        to += PIECES * out_piece, writable -= PIECES * out_piece;
    }
#ifdef HAS_MASKS
    for (int64_t in = 0, out = 0; out < writable; in += in_piece, out += out_piece) {
        FULLY_UNROLLED
        for (int k = 0; k < sources; k++) {
            const int64_t at = rv_lesser(in + k * PIECE, readable);
            loaded[k] = load_first(from + at, readable - at, (vu8){0});
        }
        store_first(to + out, writable - out, shuffle_bytes(loaded, sources, order));
    }
    return count;
#else
    const int64_t done = count - writable / p.to_step;
    if (PIECES == 1 || readable < sources * PIECE || writable < PIECE) return done;
    FULLY_UNROLLED
    for (int k = 0; k < sources; k++) loaded[k] = load_pieces(from + k * PIECE, 0);
    store_pieces(to, 0, shuffle_bytes(loaded, sources, order));
    return done + p.cells;
#endif
}

static int64_t follow(char *to, const char *from, int64_t count, const pattern *p, vu8 order) {
    switch (p->sources) {
    case 1: return follow_with(to, from, count, *p, order, 1);
    case 2: return follow_with(to, from, count, *p, order, 2);
    case 3: return follow_with(to, from, count, *p, order, 3);
    default: return follow_with(to, from, count, *p, order, 4);
    }
}

/* Cells of `bytes` that are `step` apart, end to end. */
INLINE int64_t pack_cells(char *to, const char *from, int64_t count, int64_t bytes, int64_t step) {
    if (count < FEW_CELLS || bytes > LARGEST_CELL || step < 0 || step > PIECE * PIECES) return 0;
    int64_t cells = PIECE / (u32)bytes;
    if ((cells - 1) * step + bytes > MOST_SOURCES * PIECE) cells = (u32)(MOST_SOURCES * PIECE - bytes) / (u32)step + 1;
    const pattern p = {step, bytes, bytes, cells, ((cells - 1) * step + bytes + PIECE - 1) / PIECE};
    if (cells * PIECES < 2 * p.sources) return 0; /* moving them one by one is as quick */
    return follow(to, from, count, &p, BYTE_NUMBERS + quotients(BYTE_NUMBERS, bytes) * (u8)(step - bytes));
}

/* Cells whose byte k is from places[k] of a source cell, which are `step` apart. */
static int64_t pick_cells(char *to, const char *from, int64_t count, int64_t step, const u8 *places, int64_t bytes) {
    int64_t reach = 0;
    for (int64_t k = 0; k < bytes; k++) reach = rv_greater(reach, places[k] + 1);
    if (count < 4 * FEW_CELLS || step <= 0 || step > PIECE * PIECES || reach > MOST_SOURCES * PIECE) return 0;
    const int64_t cells = rv_lesser(PIECE / bytes, (MOST_SOURCES * PIECE - reach) / step + 1);
    vu8 order = {0};
    for (int piece = 0; piece < VECTOR_BYTES; piece += PIECE)
        for (int64_t cell = 0; cell < cells; cell++)
            for (int64_t k = 0; k < bytes; k++) order[piece + cell * bytes + k] = (u8)(cell * step + places[k]);
    const pattern p = {step, bytes, reach, cells, ((cells - 1) * step + reach + PIECE - 1) / PIECE};
    return follow(to, from, count, &p, order);
}

/* Each of a run of elements, so many times. */
INLINE int64_t repeat_cells(char *to, const char *from, int64_t count, int width, int64_t times) {
    if (count < FEW_CELLS || times > LARGEST_CELL || times * width > PIECE / 2) return 0;
    const pattern p = {width, times * width, width, PIECE / (u32)(times * width), 1};
    const vu8 elements = quotients(BYTE_NUMBERS / (u8)width, times);
    return follow(to, from, count, &p, elements * (u8)width + BYTE_NUMBERS % (u8)width);
}

#else

#define pack_cells(...) 0
#define pick_cells(to, from, count, step, places, bytes) ((void)(count), (void)(places), 0)
#define repeat_cells(...) 0

#endif
