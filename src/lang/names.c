/* A hash table with linear probing numbers the names, and edit distance finds the nearest. */
#include "lang/names.h"

#include <string.h>

/* FNV-1a, with its high bits folded in. */
static uint64_t hash(const char *text, size_t bytes) {
    uint64_t bits = 0xcbf29ce484222325;
    for (size_t i = 0; i < bytes; i++) bits = (bits ^ (unsigned char)text[i]) * 0x100000001b3;
    return bits ^ bits >> 32;
}

/* The bucket that holds the name, or else the empty one where it belongs. */
static int *bucket_for(const rv_names *names, const char *text, size_t bytes) {
    for (uint64_t at = hash(text, bytes);; at++) {
        int *bucket = &names->buckets[at & (uint64_t)(names->bucket_count - 1)];
        if (!*bucket) return bucket;
        const rv_array *name = rv_name_at(names, *bucket - 1);
        if ((size_t)name->size == bytes && memcmp(name->data, text, bytes) == 0) return bucket;
    }
}

static bool grow(rv_ctx *cx, rv_names *names) {
    int64_t count = rv_greater(64, 2 * names->bucket_count);
    int *buckets = rv_scratch(cx, count, sizeof(int));
    if (!buckets) return false;
    names->buckets = memset(buckets, 0, (size_t)count * sizeof(int));
    names->bucket_count = count;
    for (int i = 0; i < names->strings.count; i++)
        *bucket_for(names, rv_name_at(names, i)->data, (size_t)rv_name_at(names, i)->size) = i + 1;
    return true;
}

int rv_number_name(rv_ctx *cx, rv_names *names, const char *text, size_t bytes) {
    if (names->strings.count >= names->bucket_count / 2 && !grow(cx, names)) return -1;
    int *bucket = bucket_for(names, text, bytes);
    if (!*bucket) {
        rv_array *name = rv_string_sized(cx, text, bytes);
        if (!name || !rv_append(cx, &names->strings, &name, sizeof name)) return -1;
        *bucket = names->strings.count;
    }
    return *bucket - 1;
}

enum { LONGEST_GUESS = 40 };

/* Lower case with no underscores, so that reduce_axis is reduceAxis. Returns the length. */
static int simplify(char simple[LONGEST_GUESS], const char *name, size_t bytes) {
    int length = 0;
    for (size_t i = 0; i < bytes && length < LONGEST_GUESS; i++)
        if (name[i] != '_') simple[length++] = name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i];
    return length;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    unsigned char cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (int i = 0; i <= a_length; i++) cost[i][0] = i;
    for (int j = 0; j <= b_length; j++) cost[0][j] = j;
    for (int i = 1; i <= a_length; i++) {
        for (int j = 1; j <= b_length; j++) {
            int64_t least = rv_lesser(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = rv_lesser(least, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            cost[i][j] = swapped ? rv_lesser(least, cost[i - 2][j - 2] + 1) : least;
        }
    }
    return cost[a_length][b_length];
}

void rv_consider_sized(rv_guess *guess, const char *name, size_t bytes) {
    size_t wanted_bytes = strlen(guess->wanted);
    if (wanted_bytes == bytes && memcmp(guess->wanted, name, bytes) == 0) return;
    char wanted[LONGEST_GUESS], known[LONGEST_GUESS];
    int wanted_length = simplify(wanted, guess->wanted, wanted_bytes), known_length = simplify(known, name, bytes);
    int distance = edit_distance(wanted, wanted_length, known, known_length);
    bool is_near = distance <= (wanted_length + 2) / 3 && distance < rv_greater(wanted_length, known_length);
    if (is_near && (!guess->best || distance < guess->distance))
        *guess = (rv_guess){guess->wanted, name, (int)rv_lesser((int64_t)bytes, LONGEST_GUESS), distance};
}

void rv_consider(rv_guess *guess, const char *name) { rv_consider_sized(guess, name, strlen(name)); }

void *rv_suggest(rv_ctx *cx, const rv_guess *guess) {
    if (guess->best) rv_elaborate(cx, "; did you mean \"%.*s\"?", guess->best_bytes, guess->best);
    return NULL;
}
