/* Looking up numbers. The known ones are brought to the queries' type, without those that it cannot hold, so that the
 * queries are read as they are. A few keys are compared with every query, keys in a small range index a table, and the
 * rest are hashed. When the known numbers outnumber the queries, the lookup is first run the other way round, to drop
 * those that nobody asks for; and a long vector of them is taken in growing parts, until every query has its answer. */
#include "ops/search/lookup.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "ops/search/keys.h"
#include "run/job.h"
#include "run/store.h"

#include <ravel/arrange.h>
#include <ravel/elementwise.h>
#include <ravel/select.h>
#include <string.h>

enum {
    LISTED_BYTES = 64,     /* of keys that are quicker to compare than to hash */
    SMALL_RANGE = 1 << 16, /* a direct table this long stays in cache */
    OUTNUMBERED = 4,       /* known numbers per query, past which the lookup is turned round */
    PART_PER_QUERY = 32,   /* and past which they are taken in parts, each long enough to repay its table */
    FIRST_PART = 1 << 11,
    LONG_PART = 1 << 20
};

typedef struct lookup {
    const rv_key_kernels *key_kernels;
    const rv_lookup_kernels *kernels;
    rv_key_table table;
    rv_dtype key_type;
    bool encodes; /* bits will do for equality, unless there is a float zero to find */
    rv_reader *queries;
    rv_array *out;
    const int64_t *positions; /* where each key was among the known numbers, if some were dropped */
} lookup;

static void answer_queries(void *job, int64_t begin, int64_t end, int worker) {
    const lookup *search = job;
    _Alignas(RV_ALIGNMENT) int64_t encoded[RV_BLOCK];
    for (int64_t start = begin; start < end; start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, end - start);
        const void *keys = rv_read(search->queries, worker, start, count);
        if (search->encodes) {
            search->key_kernels->encode(encoded, keys, search->key_type, count, false);
            keys = encoded;
        }
        void *answers = search->out->data + start * rv_width(search->out->dtype);
        search->kernels->look_up(answers, &search->table, keys, count);
        int64_t *found = answers;
        for (int64_t i = 0; search->positions && i < count; i++) found[i] = search->positions[found[i]];
    }
}

static rv_key_table plan_table(const lookup *search, const void *keys, int64_t count) {
    if (count * rv_width(search->key_type) <= LISTED_BYTES)
        return (rv_key_table){.kind = RV_TABLE_LIST, .slots = count};
    rv_key_range range = search->key_kernels->range(keys, count);
    uint64_t span = (uint64_t)range.high - (uint64_t)range.low;
    if (span < (uint64_t)rv_lesser(8 * count + rv_lesser(search->out->size, SMALL_RANGE), INT32_MAX))
        return (rv_key_table){.kind = RV_TABLE_DIRECT, .slots = (int64_t)span + 1, .low = range.low};
    /* Under half full, few buckets overflow. */
    int64_t slots = 2 * RV_BUCKET_KEYS, distinct = span < (uint64_t)count ? (int64_t)span + 1 : count;
    while (slots < distinct * 9 / 4) slots *= 2;
    /* Answers do not depend on the seed, and an address keeps keys from being chosen to collide. */
    return (rv_key_table){.kind = RV_TABLE_HASHED, .slots = slots, .seed = (uintptr_t)keys};
}

static bool build_table(rv_ctx *cx, lookup *search, rv_array *known, rv_answer answer) {
    rv_array *nonzero = rv_is_float(search->key_type) ? rv_cast(cx, known, RV_BOOL) : NULL;
    search->encodes = nonzero && !rv_all_true(nonzero);
    const void *keys =
        search->encodes ? rv_keys_of(cx, known, search->key_type, false) : rv_data(rv_as(cx, known, search->key_type));
    if (!keys) return false;
    rv_key_table table = plan_table(search, keys, known->size);
    table.has_positions = answer != RV_PRESENCE;
    if (table.kind != RV_TABLE_DIRECT) table.keys = rv_scratch(cx, table.slots + 1, rv_width(search->key_type));
    if (table.kind == RV_TABLE_DIRECT || table.has_positions)
        table.answers = rv_scratch(cx, table.slots + 1, rv_width(search->out->dtype));
    if (rv_failed(cx)) return false;
    search->kernels->build(&table, keys, known->size, answer == RV_LAST_POSITION);
    search->table = table;
    return true;
}

/* A mask of the known numbers that could equal a query, which NaN never does. NULL if all of them could. */
static rv_array *candidates(rv_ctx *cx, rv_array *known, rv_array *queries, rv_dtype key_type) {
    if (known->size > LISTED_BYTES && known->size / OUTNUMBERED > queries->size)
        return rv_look_up_numbers(cx, queries, known, RV_PRESENCE);
    if (!rv_is_float(known->dtype) && rv_holds(key_type, known->dtype)) return NULL;
    return rv_eq(cx, rv_as(cx, known, key_type), known);
}

/* The positions of a mask's trues, with -1 at index -1. */
static const int64_t *positions_of(rv_ctx *cx, rv_array *mask) {
    rv_array *positions = rv_concat(cx, (rv_array *[]){rv_int(cx, -1), rv_nonzero(cx, mask)}, 2, 0);
    return positions ? (const int64_t *)positions->data + 1 : NULL;
}

/* Answers into `out`, from a strong vector of known numbers. */
static bool answer_from(rv_ctx *cx, rv_array *known, rv_array *queries, rv_answer answer, rv_array *out) {
    rv_dtype key_type = rv_key_type(queries->dtype);
    lookup search = {rv_key_kernels_for(cx, key_type), rv_lookup_kernels_for(cx, key_type), .key_type = key_type,
                     .out = out};
    rv_array *mask = candidates(cx, known, queries, key_type);
    if (mask && !rv_all_true(mask)) {
        known = rv_boolean_mask(cx, known, mask, 0);
        if (answer != RV_PRESENCE) search.positions = positions_of(cx, mask);
    }
    if (rv_failed(cx)) return false;
    if (known->size == 0) return rv_store(cx, out, rv_int(cx, answer == RV_PRESENCE ? 0 : -1));
    if (!build_table(cx, &search, known, answer)) return false;
    int64_t cost = search.table.kind == RV_TABLE_HASHED ? 8 : 2;
    rv_job work = rv_job_of(cx, out->size, cost);
    search.queries = rv_job_reader(cx, work, queries, key_type);
    return rv_run_job(cx, work, answer_queries, &search);
}

/* The first `count` of these queries have no answer yet. */
typedef struct open_queries {
    rv_array *values;
    int64_t *places; /* in the result */
    int64_t count;
} open_queries;

/* Looks in a part of the known numbers that starts at `offset`, and closes the queries that are found. */
static void answer_from_part(rv_ctx *cx, rv_array *part, int64_t offset, open_queries *open, rv_answer answer,
                             int64_t *positions) {
    rv_array *asked = rv_sliced(cx, open->values, 0, 0, open->count, 1),
             *found = rv_new_vector(cx, RV_I64, open->count);
    if (rv_failed(cx) || !answer_from(cx, part, asked, answer, found)) return;
    int64_t width = rv_width(asked->dtype);
    open->count = 0;
    for (int64_t i = 0; i < found->size; i++) {
        int64_t index = ((const int64_t *)found->data)[i];
        positions[open->places[i]] = index < 0 ? -1 : offset + index;
        if (index >= 0) continue;
        memmove(asked->data + open->count * width, asked->data + i * width, width);
        open->places[open->count++] = open->places[i];
    }
}

static rv_array *positions_by_parts(rv_ctx *cx, rv_array *known, rv_array *queries, bool last) {
    rv_array *out = rv_new(cx, RV_I64, queries->rank, queries->shape);
    open_queries open = {rv_reshaped(cx, rv_copy(cx, queries, queries->dtype), 1, &queries->size),
                         rv_scratch(cx, queries->size, sizeof(int64_t)), queries->size};
    if (rv_failed(cx)) return NULL;
    for (int64_t i = 0; i < open.count; i++) open.places[i] = i;
    for (int64_t done = 0, length; done < known->size && open.count > 0 && rv_proceed(cx); done += length) {
        length = rv_greater(rv_lesser(FIRST_PART + 2 * done, LONG_PART), PART_PER_QUERY * open.count);
        length = rv_lesser(length, known->size - done);
        int64_t offset = last ? known->size - done - length : done;
        rv_frame frame = rv_enter(cx, NULL);
        answer_from_part(cx, rv_sliced(cx, known, 0, offset, length, 1), offset, &open,
                         last ? RV_LAST_POSITION : RV_FIRST_POSITION, (int64_t *)out->data);
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : out;
}

rv_array *rv_look_up_numbers(rv_ctx *cx, rv_array *known, rv_array *queries, rv_answer answer) {
    rv_array *vector = rv_meeting(cx, known, queries);
    queries = rv_meeting(cx, queries, known);
    if (vector && vector->rank != 1) vector = rv_reshaped(cx, vector, 1, &known->size);
    if (rv_failed(cx)) return NULL;
    if (queries->size > 0 && vector->size > FIRST_PART && vector->size / PART_PER_QUERY > queries->size) {
        rv_array *positions = positions_by_parts(cx, vector, queries, answer == RV_LAST_POSITION);
        return answer == RV_PRESENCE ? rv_ge(cx, positions, rv_int(cx, 0)) : positions;
    }
    rv_array *out = rv_new(cx, answer == RV_PRESENCE ? RV_BOOL : RV_I64, queries->rank, queries->shape);
    return out && (out->size == 0 || answer_from(cx, vector, queries, answer, out)) ? out : NULL;
}
