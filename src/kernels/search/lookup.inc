/* Looking up keys of type T in the three kinds of table, and in a sorted run.
 *
 * A hashed table's vacant slots hold the first key that went in, with its answer. That key is then found wherever it
 * is sought, so no value has to be reserved, and a bucket is full when its last slot holds any other key. */

/* Each key's own bucket, and a few more to prefetch past the end. Starts to fetch the first buckets, and the next batch
 * of keys, since the CPU loses track of that stream among the random reads. */
INLINE void TYPED(hash)(UNSIGNED *buckets, const rv_key_table *table, const T *keys, i64 count) {
    int shift = 8 * (int)sizeof(T) - __builtin_ctzll((u64)table->slots / RV_BUCKET_KEYS);
    UNSIGNED seed = (UNSIGNED)table->seed;
#pragma omp simd
    for (i64 i = 0; i < count; i++) buckets[i] = TYPED(mix)((UNSIGNED)keys[i] ^ seed) >> shift;
    for (i64 i = 0; i < PREFETCH_DISTANCE; i++) buckets[count + i] = 0;
    for (i64 i = 0; i < PREFETCH_DISTANCE; i++)
        __builtin_prefetch((const T *)table->keys + (i64)buckets[i] * RV_BUCKET_KEYS);
    for (i64 i = 0; i < count; i += RV_ALIGNMENT / sizeof(T)) __builtin_prefetch(keys + count + i);
}

/* Bit i says whether slot i of the bucket holds the key. */
INLINE u32 TYPED(slots_holding)(const T *bucket, T key) {
#if defined(RV_ISA_avx512) /* where a bucket of narrow keys is half a vector */
    if (sizeof(T) == 4) return _mm256_cmpeq_epi32_mask(_mm256_loadu_epi32(bucket), _mm256_set1_epi32((i32)key));
#endif
    u32 bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < RV_BUCKET_KEYS; i += LANES(T)) bits |= LANE_BITS(*(const V *)(bucket + i) == key) << i;
    return bits;
}

/* Moves *slot on to the bucket that has the key or has room for it, and returns slots_holding there. */
INLINE u32 TYPED(probe)(const T *slots, i64 slot_count, T vacant, T key, i64 *slot) {
    for (;;) {
        u32 bits = TYPED(slots_holding)(slots + *slot, key);
        if (__builtin_expect(slots[*slot + RV_BUCKET_KEYS - 1] == vacant, 1) || bits) return bits;
        *slot = (*slot + RV_BUCKET_KEYS) & (slot_count - 1);
    }
}

static void TYPED(build_hashed)(const rv_key_table *table, const T *keys, i64 count, bool last) {
    T *slots = table->keys, vacant = keys[last ? count - 1 : 0];
    i64 *positions = table->has_positions ? table->answers : NULL, slot_count = table->slots;
#pragma omp simd
    for (i64 slot = 0; slot < slot_count; slot++) slots[slot] = vacant;
    for (i64 slot = 0; positions && slot < slot_count; slot++) positions[slot] = last ? count - 1 : 0;
    if (positions) positions[slot_count] = -1;
    for (i64 start = 0; start < count; start += BATCH) {
        UNSIGNED buckets[BATCH + PREFETCH_DISTANCE];
        i64 length = rv_lesser(BATCH, count - start);
        TYPED(hash)(buckets, table, keys + start, length);
        for (i64 i = 0; i < length; i++) {
            __builtin_prefetch(slots + (i64)buckets[i + PREFETCH_DISTANCE] * RV_BUCKET_KEYS);
            T key = keys[start + i];
            i64 slot = (i64)buckets[i] * RV_BUCKET_KEYS;
            u32 found = TYPED(probe)(slots, slot_count, vacant, key, &slot);
            if (key == vacant || (found && !last)) continue;
            slot += __builtin_ctz(found ? found : TYPED(slots_holding)(slots + slot, vacant));
            slots[slot] = key;
            if (positions) positions[slot] = start + i;
        }
    }
    slots[slot_count] = vacant;
}

static void TYPED(build)(const rv_key_table *table, const void *data, i64 count, bool last) {
    const T *keys = data;
    i64 *positions = table->answers, low = table->low;
    u8 *present = table->answers;
    if (table->kind == RV_TABLE_HASHED) {
        TYPED(build_hashed)(table, keys, count, last);
    } else if (table->kind == RV_TABLE_LIST) {
        for (i64 i = 0; i < count; i++) {
            ((T *)table->keys)[i] = keys[i];
            /* Equal keys all give the position of the one that counts. */
            for (i64 j = 0; table->has_positions && j < count; j++)
                if (keys[last ? j : count - 1 - j] == keys[i]) positions[i] = last ? j : count - 1 - j;
        }
    } else if (table->has_positions) {
        memset(positions, -1, (table->slots + 1) * sizeof(i64));
        for (i64 i = 0; i < count; i++) positions[keys[last ? i : count - 1 - i] - low] = last ? i : count - 1 - i;
    } else {
        memset(present, 0, table->slots + 1);
        for (i64 i = 0; i < count; i++) present[keys[i] - low] = 1;
    }
}

static void TYPED(look_up_listed)(void *out, const rv_key_table *table, const T *queries, i64 count) {
    enum { ROWS = 4, GROUP = ROWS * LANES(T) };
    const T *keys = table->keys;
    const i64 *positions = table->has_positions ? table->answers : NULL;
    T found[BATCH], padded[GROUP] = {0};
    for (i64 start = 0; start < count; start += GROUP) {
        const V *group = (const V *)(queries + start);
        if (count - start < GROUP) group = memcpy(padded, queries + start, (count - start) * sizeof(T));
        /* One more than the position, or 0. */
        V answers[ROWS] = {0};
        for (i64 slot = 0; slot < table->slots; slot++) {
            T answer = positions ? (T)positions[slot] + 1 : 1;
#pragma GCC unroll 4
            for (int row = 0; row < ROWS; row++) answers[row] |= (V)(group[row] == keys[slot]) & answer;
        }
#pragma GCC unroll 4
        for (int row = 0; row < ROWS; row++) ((V *)(found + start))[row] = answers[row];
    }
    if (table->has_positions) {
#pragma omp simd
        for (i64 i = 0; i < count; i++) ((i64 *)out)[i] = found[i] - 1;
    } else {
#pragma omp simd
        for (i64 i = 0; i < count; i++) ((u8 *)out)[i] = (u8)found[i];
    }
}

static void TYPED(look_up_direct)(void *out, const rv_key_table *table, const T *queries, i64 count) {
    UNSIGNED slots[BATCH], low = (UNSIGNED)table->low, outside = (UNSIGNED)table->slots;
    const void *answers = table->answers;
#pragma omp simd
    for (i64 i = 0; i < count; i++) {
        UNSIGNED slot = (UNSIGNED)queries[i] - low;
        slots[i] = slot < outside ? slot : outside;
    }
    if (table->has_positions)
        for (i64 i = 0; i < count; i++) ((i64 *)out)[i] = ((const i64 *)answers)[slots[i]];
    else
        for (i64 i = 0; i < count; i++) ((u8 *)out)[i] = ((const u8 *)answers)[slots[i]];
}

INLINE void TYPED(look_up_hashed)(void *out, const rv_key_table *table, const T *queries, i64 count, bool positions) {
    UNSIGNED buckets[BATCH + PREFETCH_DISTANCE];
    const T *slots = table->keys;
    const i64 *answers = table->answers;
    i64 slot_count = table->slots, *found = out;
    T vacant = slots[slot_count];
    TYPED(hash)(buckets, table, queries, count);
#pragma GCC unroll 2
    for (i64 i = 0; i < count; i++) {
        __builtin_prefetch(slots + (i64)buckets[i + PREFETCH_DISTANCE] * RV_BUCKET_KEYS);
        i64 slot = (i64)buckets[i] * RV_BUCKET_KEYS;
        u32 bits = TYPED(probe)(slots, slot_count, vacant, queries[i], &slot);
        if (!positions) {
            ((u8 *)out)[i] = bits != 0;
            continue;
        }
        /* Hits and misses cannot be predicted, so they are told apart by a mask. */
        i64 hit = -(i64)(bits != 0);
        found[i] = ((slot + __builtin_ctz(bits | 1u << RV_BUCKET_KEYS)) & hit) | (slot_count & ~hit);
        __builtin_prefetch(answers + found[i]);
        __builtin_prefetch(found + i + BATCH, 1);
    }
    for (i64 i = 0; positions && i < count; i++) found[i] = answers[found[i]];
}

static void TYPED(look_up)(void *answers, const rv_key_table *table, const void *data, i64 count) {
    for (i64 start = 0; start < count; start += BATCH) {
        const T *queries = (const T *)data + start;
        void *out = (char *)answers + start * (table->has_positions ? sizeof(i64) : 1);
        i64 length = rv_lesser(BATCH, count - start);
        if (table->kind == RV_TABLE_LIST)
            TYPED(look_up_listed)(out, table, queries, length);
        else if (table->kind == RV_TABLE_DIRECT)
            TYPED(look_up_direct)(out, table, queries, length);
        else if (table->has_positions)
            TYPED(look_up_hashed)(out, table, queries, length, true);
        else
            TYPED(look_up_hashed)(out, table, queries, length, false);
    }
}

/* Counts the keys below each of a few bounds, given that the answers lie in [first, first + length]. The searches take
 * each step together, and without branches. */
INLINE void TYPED(count_keys_below)(i64 *out, const T *keys, i64 first, i64 length, const T *bounds, int count) {
    const T *places[SEARCHES];
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) places[i] = keys + first;
    for (u64 left = (u64)length; left > 0; left /= 2) {
        u64 step = (left + 1) / 2;
#pragma GCC unroll 8
        for (int i = 0; i < count; i++) places[i] += step & -(u64)(places[i][step - 1] < bounds[i]);
    }
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) out[i] = places[i] - keys;
}

static void TYPED(bisect)(i64 *out, const void *keys, i64 length, const void *data, const u8 *inclusive, i64 count) {
    for (i64 start = 0; start < count; start += BATCH) {
        const T *queries = (const T *)data + start;
        i64 size = rv_lesser(BATCH, count - start), ends[2];
        T bounds[BATCH], low = KEY_MAX, high = -KEY_MAX - 1;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (i64 i = 0; i < size; i++) {
            bounds[i] = queries[i] + (T)((inclusive[start + i] != 0) & (queries[i] < KEY_MAX));
            low = bounds[i] < low ? bounds[i] : low;
            high = bounds[i] > high ? bounds[i] : high;
        }
        /* Queries that are sorted or close together need only a small part of the keys. */
        TYPED(count_keys_below)(ends, keys, 0, length, (const T[]){low, high}, 2);
        i64 done = 0;
        for (; done + SEARCHES <= size; done += SEARCHES)
            TYPED(count_keys_below)(out + start + done, keys, ends[0], ends[1] - ends[0], bounds + done, SEARCHES);
        for (; done < size; done++)
            TYPED(count_keys_below)(out + start + done, keys, ends[0], ends[1] - ends[0], bounds + done, 1);
        for (i64 i = 0; high == KEY_MAX && i < size; i++)
            if (inclusive[start + i] && queries[i] == KEY_MAX) out[start + i] = length;
    }
}

#undef T
#undef UNSIGNED
#undef KEY_MAX
#undef LANE_BITS
