/* Names: numbering the distinct ones, and guessing the one that was meant. */
#pragma once

#include "lang/vector.h"

/* Its zero value is empty. It lives until the frame in which it last grew is left. */
typedef struct rv_names {
    rv_vector strings; /* of rv_array *, by number */
    int *buckets;      /* numbers plus 1, or 0 */
    int64_t bucket_count;
} rv_names;

/* The name's number, counting from 0 in order of first appearance. -1 after an error. */
int rv_number_name(rv_ctx *cx, rv_names *names, const char *text, size_t bytes);

static inline rv_array *rv_name_at(const rv_names *names, int number) {
    return ((rv_array **)names->strings.items)[number];
}

/* The nearest to `wanted` of the names considered so far. */
typedef struct rv_guess {
    const char *wanted;
    const char *best;
    int best_bytes, distance;
} rv_guess;

void rv_consider(rv_guess *guess, const char *name);
void rv_consider_sized(rv_guess *guess, const char *name, size_t bytes);
/* Adds a "did you mean" to the current error, if a name was near enough. Returns NULL. */
void *rv_suggest(rv_ctx *cx, const rv_guess *guess);
