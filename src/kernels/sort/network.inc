/* Sorting a few vectors of keys in registers, by a bitonic network. Ranks run down the columns: key number
 * lane * size + row is in that lane of that row. So most steps compare whole rows, and few move lanes. Every loop here
 * has constant bounds, and is unrolled. */

#define NETWORK_ROWS (VECTOR_BYTES >= 32 ? 16 : 8)
#define NETWORK_KEYS (NETWORK_ROWS * LANES(T))

/* Orders each key with the one whose number differs by the bits of `flip`, of which `top` is the highest. */
INLINE void TYPED(exchange)(V *rows, int size, int flip, int top) {
    int lane_flip = flip / size * KEY_LANES;
    V upper = (V)((LANE_NUMBERS & top / size * KEY_LANES) != 0);
    FULLY_UNROLLED
    for (int row = 0; row < size; row++) {
        int partner = row ^ flip % size;
        if (partner < row) continue;
        V a = rows[row], b = (V)swap_lanes((vi32)rows[partner], lane_flip);
        V low = TYPED(lesser)(a, b), high = TYPED(greater)(a, b);
        rows[partner] = (V)swap_lanes((vi32)(lane_flip ? SELECT(upper, low, high) : high), lane_flip);
        rows[row] = lane_flip ? SELECT(upper, high, low) : low;
    }
}

/* Sorts 2^depth rows, and leaves them in memory order. */
INLINE void TYPED(sort_rows)(V *rows, int depth) {
    int size = 1 << depth, levels = depth + __builtin_ctz(LANES(T));
    FULLY_UNROLLED
    for (int level = 0; level < levels; level++) {
        TYPED(exchange)(rows, size, (2 << level) - 1, 1 << level);
        FULLY_UNROLLED
        for (int step = 1; step < levels; step++)
            if (step <= level) TYPED(exchange)(rows, size, 1 << (level - step), 1 << (level - step));
    }
    FULLY_UNROLLED
    for (int round = 0; round < depth; round++) {
        V zipped[NETWORK_ROWS];
        FULLY_UNROLLED
        for (int row = 0; row < size / 2; row++) TYPED(zip)(zipped + 2 * row, rows[row], rows[row + size / 2]);
        FULLY_UNROLLED
        for (int row = 0; row < size; row++) rows[row] = zipped[row];
    }
}

/* The keys fill at least half of the rows. A row that would pass the end is moved back, and its repeats are padded. */
INLINE void TYPED(sort_in_registers)(T *keys, int count, int depth) {
    int size = 1 << depth, last = count - LANES(T);
    V rows[NETWORK_ROWS], sorted[NETWORK_ROWS];
    FULLY_UNROLLED
    for (int row = 0; row < size; row++) {
        int start = row * LANES(T), from = row < size / 2 || start < last ? start : last;
        V repeated = (V)(LANE_NUMBERS < (start - from) * KEY_LANES);
        rows[row] = *(const V *)(keys + from);
        if (row >= size / 2) rows[row] = SELECT(repeated, TYPED(splat)(KEY_MAX), rows[row]);
    }
    TYPED(sort_rows)(rows, depth);
    FULLY_UNROLLED
    for (int row = 0; row < size; row++) sorted[row] = rows[row];
    FULLY_UNROLLED
    for (int row = 0; row < size; row++) {
        int start = row * LANES(T), to = row < size / 2 || start < last ? start : last;
        *(V *)(keys + to) = *(const V *)((const char *)sorted + to * sizeof(T));
    }
}

/* Insertion sort without branches on the keys. */
INLINE void TYPED(sort_by_insertion)(T *keys, int count) {
    for (int i = 1; i < count; i++) {
        T carried = keys[i];
        for (int j = 0; j < i; j++) {
            T other = keys[j];
            keys[j] = other < carried ? other : carried;
            carried = other < carried ? carried : other;
        }
        keys[i] = carried;
    }
}

/* Sorts up to NETWORK_KEYS keys. */
__attribute__((noinline)) static void TYPED(sort_few)(T *keys, int count) {
    if (count < LANES(T))
        TYPED(sort_by_insertion)(keys, count);
    else if (count <= 2 * LANES(T))
        TYPED(sort_in_registers)(keys, count, 1);
    else if (count <= 4 * LANES(T))
        TYPED(sort_in_registers)(keys, count, 2);
    else if (NETWORK_ROWS == 8 || count <= 8 * LANES(T))
        TYPED(sort_in_registers)(keys, count, 3);
    else
        TYPED(sort_in_registers)(keys, count, 4);
}
