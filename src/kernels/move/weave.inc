/* Weaving planes into pixels with shuffles, for elements of any width: a part of move.c. */

/* Elsewhere a plain loop is as quick: on Arm, it becomes st2, st3 or st4. */
#if defined(RV_ISA_avx512) || defined(RV_ISA_avx2)

INLINE bool weaves_by_shuffles(int channels, int64_t width) { return PIECE == 64 || (channels == 3 && width <= 2); }

/* The order for one of the `channels` pieces that are made from a piece of each plane. */
INLINE vu8 weaving_order(int piece, int channels, int width_index) {
    const vu8 byte = BYTE_NUMBERS + (u8)(piece * PIECE), within = byte & (u8)((1 << width_index) - 1);
    const vu8 element = (vu8)((vu16)(byte - within) >> width_index);
    const vu8 pixel = channels == 3 ? quotients_by(element, 171, 9) : (vu8)(element >> channels / 2);
    return (element - pixel * (u8)channels) * PIECE + (vu8)((vu16)pixel << width_index) + within;
}

INLINE bool weave_with(char *to, const void *const *planes, int channels, int width_index, int64_t bytes) {
    vu8 orders[4], sources[4];
    const char *from[4];
    FULLY_UNROLLED
    for (int k = 0; k < channels; k++) orders[k] = weaving_order(k, channels, width_index), from[k] = planes[k];
    if (bytes < VECTOR_BYTES) {
#ifdef HAS_MASKS
        FULLY_UNROLLED
        for (int k = 0; k < channels; k++) sources[k] = load_first(from[k], bytes, (vu8){0});
        FULLY_UNROLLED
        for (int k = 0; k < channels; k++)
            if (k * PIECE < bytes * channels)
                store_first(to + k * PIECE, bytes * channels - k * PIECE, shuffle_bytes(sources, channels, orders[k]));
        return true;
#else
        return false;
#endif
    }
    for (int64_t start = 0; start < bytes; start += VECTOR_BYTES) {
        const int64_t at = rv_lesser(start, bytes - VECTOR_BYTES);
        FULLY_UNROLLED
        for (int k = 0; k < channels; k++) sources[k] = *(const vu8 *)(from[k] + at);
        FULLY_UNROLLED
        for (int k = 0; k < channels; k++)
            store_pieces(to + at * channels + k * PIECE, channels * PIECE, shuffle_bytes(sources, channels, orders[k]));
    }
    return true;
}

/* Does all of it, or gives false. */
static bool weave_by_shuffles(char *to, const void *const *planes, int channels, int width_index, int64_t count) {
    if (PIECE == 64 && channels == 2) return weave_with(to, planes, 2, width_index, count << width_index);
    if (PIECE == 64 && channels == 4) return weave_with(to, planes, 4, width_index, count << width_index);
    return weave_with(to, planes, 3, width_index, count << width_index);
}

#else

#define weaves_by_shuffles(...) false
#define weave_by_shuffles(...) false

#endif
