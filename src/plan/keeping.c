/* For each part that a nest asks for: compute it there, keep a few rows of it, or store it whole. */
#include "plan/planner.h"

#include <stdlib.h>

enum {
    ROW_WORTH = 3,     /* additions saved for each element, from which keeping rows repays the stores and loads */
    BANDED_ROW = 2048, /* elements, under which it pays to fetch several rows at a time */
    WHOLE_WORTH = 16,  /* the same for memory past the nearer caches */
    CACHED_WORTH = 12, /* and for memory within the last of them */
    BULK_WORTH = 256,  /* and for more memory than the inputs take; stencils of stencils multiply their work */
    LEAST_ROW = 512,   /* elements, under which fetching one row at a time costs more than it computes */
    CACHED_ROW = 1 << 16,
    CACHED_WHOLE = 1 << 19,
    MOST_REQUESTS = 64,
    DEEPEST_REDUCTIONS = 5,
    MOST_PARTIAL_TOTALS = 1 << 15,
    LARGEST_COPY = 1 << 20
};

#define EACH_REQUEST(request, part)                                                                                    \
    const rv_request *request = first_request(p, part);                                                                \
    request;                                                                                                           \
    request = next_request(p, request)

static const rv_request *first_request(const rv_planner *p, int part) {
    return rv_request_at(p, p->facts[part].first_request);
}
static const rv_request *next_request(const rv_planner *p, const rv_request *request) {
    return request->next == RV_NONE ? NULL : rv_request_at(p, request->next);
}

static uint64_t long_loops(const rv_planner *p) {
    uint64_t loops = 0;
    for (int loop = 0; loop < p->loop_count; loop++) loops |= (uint64_t)p->drafts[loop].is_long << loop;
    return loops;
}

static uint64_t main_loops(const rv_planner *p) {
    uint64_t loops = 0;
    for (int loop = 0; loop < p->loop_count; loop++) loops |= (uint64_t)p->drafts[loop].is_main << loop;
    return loops;
}

static double positions_of(const rv_planner *p, uint64_t loops) {
    double count = 1;
    for (; loops; loops &= loops - 1) count *= p->drafts[__builtin_ctzll(loops)].length;
    return count;
}

/* Whether a long loop that it does not depend on would have it computed again and again. */
static bool is_repeated(const rv_planner *p, uint64_t loops) {
    return rv_enclosing(p, rv_innermost(loops)) & ~loops & long_loops(p);
}

/* Short loops do that too, unless they are unrolled. */
static bool is_costly_to_repeat(const rv_planner *p, int part, uint64_t loops) {
    enum { MOST_COPIES_OUTSIDE = 4 };
    uint64_t others = rv_enclosing(p, rv_innermost(loops)) & ~loops;
    bool unrolls = positions_of(p, others) <= MOST_COPIES_OUTSIDE;
    for (int loop = 0; loop < p->loop_count; loop++) unrolls &= !(others >> loop & 1) || p->drafts[loop].may_unroll;
    return is_repeated(p, loops) || (!unrolls && positions_of(p, others) > 1 && p->facts[part].cost >= WHOLE_WORTH);
}

static bool is_long_axis(const rv_planner *p, int part, int axis) {
    return rv_value_of(p, rv_part_shape(p->outline, part)[axis]) > RV_SHORT_AXIS;
}

/* The axis to lay innermost, so that a request's innermost long loop runs along memory; or RV_NONE to leave it. Short
 * axes after that one stay where they are if their loops might merge with it. */
static int better_innermost(const rv_planner *p, const rv_request *request) {
    int axis = rv_part_at(p, request->part)->rank - 1;
    bool is_split = false;
    for (; axis >= 0 && !is_long_axis(p, request->part, axis); axis--)
        is_split |= rv_part_shape(p->outline, request->part)[axis] != RV_ONE &&
                    !(rv_loops_of(p, request->at[axis]) & main_loops(p));
    if (axis < 0 || p->facts[request->part].is_reshaped || !is_split) return RV_NONE;
    return rv_loops_of(p, request->at[axis]) & rv_bit(rv_innermost(request->loops & long_loops(p))) ? axis : RV_NONE;
}

/* An array is read where it lies, unless it is read many times over with a stride. */
static int keep_array(rv_planner *p, int part) {
    int rank = rv_part_at(p, part)->rank, last = rank - 1;
    while (last >= 0 && rv_part_shape(p->outline, part)[last] == RV_ONE) last--;
    for (EACH_REQUEST(request, part)) {
        if (request->overruns && !p->facts[part].is_flat) return rv_whole_stage(p, part, RV_AS_RESHAPED, RV_NONE);
        if (!is_repeated(p, request->loops) || p->facts[part].size > LARGEST_COPY) continue;
        int axis = better_innermost(p, request), along = axis == RV_NONE ? last : axis;
        if (along >= 0 && is_long_axis(p, part, along) && !rv_is_indirect(p, request->at[along]) &&
            llabs(rv_value_of(p, rv_details(p->outline, part)[along])) > 1 &&
            rv_loops_of(p, request->at[along]) & rv_bit(rv_innermost(request->loops & long_loops(p))))
            return rv_whole_stage(p, part, RV_AS_REPEATED, axis);
    }
    return rv_given_stage(p, part);
}

static bool agree_on_long_axes(const rv_planner *p, const rv_request *a, const rv_request *b) {
    for (int axis = 0; axis < rv_part_at(p, a->part)->rank; axis++)
        if (a->at[axis] != b->at[axis] && is_long_axis(p, a->part, axis)) return false;
    return true;
}

/* How many times over its elements are asked for. Short axes do not count, since unrolling shares their work. */
static double reuse_of(const rv_planner *p, int part) {
    double asked = 0, size = 1;
    for (int axis = 0; axis < rv_part_at(p, part)->rank; axis++)
        if (is_long_axis(p, part, axis)) size *= (double)rv_value_of(p, rv_part_shape(p->outline, part)[axis]);
    for (EACH_REQUEST(request, part)) {
        const rv_request *twin = next_request(p, request);
        while (twin && !agree_on_long_axes(p, request, twin)) twin = next_request(p, twin);
        if (twin) continue;
        uint64_t loops = 0;
        double weight = 1;
        for (int axis = 0; axis < rv_part_at(p, part)->rank; axis++) {
            if (is_long_axis(p, part, axis) || request->overruns) loops |= rv_loops_of(p, request->at[axis]);
            /* Each array below would have to be gathered from, element by element. */
            if (rv_indirect_loops_of(p, request->at[axis]) & rv_bit(rv_innermost(request->loops & long_loops(p))))
                weight = 8;
        }
        asked += weight * positions_of(p, loops) / (request->overruns ? p->facts[part].size : size);
    }
    return size > 1 ? asked : 1;
}

typedef struct row_choice {
    int key_rank; /* 0 if rows will not do */
    bool is_banded;
    double size;
    uint64_t key_loops;
} row_choice;

/* Rows will do if the key changes more slowly than anything else, but for the few rows of a window. */
static bool suits_key(const rv_planner *p, int part, row_choice *choice) {
    uint64_t others = 0, slow = 0;
    choice->key_loops = 0;
    for (EACH_REQUEST(request, part)) {
        if (request->overruns) return false;
        for (int axis = 0; axis < rv_part_at(p, part)->rank; axis++)
            *(axis < choice->key_rank ? &choice->key_loops : &others) |= rv_loops_of(p, request->at[axis]);
    }
    for (int loop = 0; loop < p->loop_count; loop++) {
        if (!(choice->key_loops >> loop & 1)) continue;
        if (p->drafts[loop].must_be_lanes) return false;
        if (p->drafts[loop].is_main || p->drafts[loop].length > RV_WIDEST_WINDOW) slow |= rv_bit(loop);
    }
    return slow & long_loops(p) && !(choice->key_loops & others & long_loops(p)) && !is_repeated(p, slow);
}

/* Short rows can be fetched many at a time if all the requests want the same ones, as a main loop steps through them.
 */
static bool suits_band(const rv_planner *p, int part, int key_rank) {
    const rv_request *first = first_request(p, part);
    rv_addend last = *rv_addend_at(p, first->at[key_rank - 1]);
    if (!first->at[key_rank - 1] || last.rest || last.factor != RV_ONE || last.source < 0 ||
        last.source >= RV_FIRST_VALUE_SOURCE)
        return false;
    for (EACH_REQUEST(request, part))
        for (int axis = 0; axis < rv_part_at(p, part)->rank; axis++)
            if ((axis < key_rank && request->at[axis] != first->at[axis]) ||
                (axis != key_rank - 1 && rv_loops_of(p, request->at[axis]) >> last.source & 1))
                return false;
    return true;
}

/* The shortest rows that are worth fetching. A band of pixels comes last, since vectors could not lie along it. */
static row_choice choose_rows(rv_planner *p, int part) {
    const rv_part *kept = rv_part_at(p, part);
    bool in_order = kept->kind == RV_SCAN_NODE || kept->kind == RV_RECURRENCE_NODE;
    rv_size_id size = RV_ONE;
    row_choice pixels = {0};
    for (int key_rank = kept->rank - 1; key_rank > 0; key_rank--) {
        size = rv_multiply_sizes(p, size, rv_part_shape(p->outline, part)[key_rank]);
        row_choice choice = {key_rank, .size = (double)rv_value_of(p, size)};
        if ((in_order && kept->axis < key_rank) || !suits_key(p, part, &choice)) continue;
        choice.is_banded = size != RV_ONE && suits_band(p, part, key_rank) && !rv_exceeds(p, size, BANDED_ROW - 1);
        if (choice.is_banded && !rv_exceeds(p, size, RV_WIDEST_PIXEL))
            pixels = choice;
        else if (choice.is_banded || rv_exceeds(p, size, LEAST_ROW - 1))
            return pixels.key_rank && rv_exceeds(p, size, CACHED_ROW) ? pixels : choice;
    }
    return pixels;
}

static int keep(rv_planner *p, int part, rv_reason reason, row_choice rows) {
    if (!rows.key_rank) return rv_whole_stage(p, part, reason, RV_NONE);
    uint64_t band = rows.is_banded ? rv_loops_of(p, first_request(p, part)->at[rows.key_rank - 1]) : 0;
    for (int loop = 0; loop < p->loop_count; loop++) {
        if (!(rows.key_loops >> loop & 1)) continue;
        rv_draft_loop *draft = &p->drafts[loop];
        draft->may_merge = draft->may_be_lanes = false;
        draft->may_be_rows &= band >> loop & 1;
    }
    return rv_row_stage(p, part, reason, rows.key_rank, rows.is_banded);
}

/* Pieces are computed where they are used if unrolling short loops tells which piece each position is in. */
static bool unroll_for_pieces(rv_planner *p, int part) {
    uint64_t loops = 0, unrolled = 0;
    for (EACH_REQUEST(request, part)) {
        if (rv_is_indirect(p, request->at[rv_part_at(p, part)->axis])) return false;
        loops |= rv_loops_of(p, request->at[rv_part_at(p, part)->axis]);
    }
    for (int loop = 0; loop < p->loop_count; loop++) {
        if (loops >> loop & 1 && !p->drafts[loop].may_unroll) return false;
        unrolled |= (uint64_t)p->drafts[loop].must_unroll << loop;
    }
    if (positions_of(p, loops | unrolled) > RV_MOST_COPIES) return false;
    for (int loop = 0; loop < p->loop_count; loop++)
        if (loops >> loop & 1) p->drafts[loop].must_unroll = true, p->drafts[loop].may_merge = false;
    return true;
}

/* The totals of blocks are stored so that threads can share the blocks, unless they have enough else to share. */
static bool stores_blocks(rv_planner *p, int part) {
    const rv_part *kept = rv_part_at(p, part);
    rv_size_id size = RV_ONE;
    for (int axis = 0; axis < kept->rank; axis++)
        size = rv_multiply_sizes(p, size, rv_part_shape(p->outline, part)[axis]);
    for (int axis = 0; axis < kept->axis; axis++)
        if (rv_loops_of(p, first_request(p, part)->at[axis]) & main_loops(p) & long_loops(p)) return false;
    return !rv_exceeds(p, size, MOST_PARTIAL_TOTALS);
}

/* Why a reduction cannot have a loop in this nest, or RV_AS_RESULT if it can. */
static rv_reason reason_to_store_total(rv_planner *p, int part) {
    int operand = rv_operands(p->outline, part)[0], requests = 0;
    bool is_long = is_long_axis(p, operand, rv_part_at(p, part)->axis);
    if (rv_is_blocked(p->outline, part) && stores_blocks(p, part)) return RV_AS_PARTIAL_TOTALS;
    for (EACH_REQUEST(request, part)) {
        uint64_t enclosing = rv_enclosing(p, rv_innermost(request->loops));
        for (int axis = 0; axis < rv_part_at(p, part)->rank; axis++)
            if (rv_is_indirect(p, request->at[axis])) return RV_AS_REUSED;
        if (__builtin_popcountll(enclosing & ~main_loops(p)) >= DEEPEST_REDUCTIONS ||
            p->loop_count + ++requests >= RV_MOST_LOOPS)
            return RV_AS_TOO_DEEP;
        /* Outside every long main loop, no threads could share it, or each would repeat it. */
        if (is_long && !rv_is_blocked(p->outline, part) && !(request->loops & main_loops(p) & long_loops(p)) &&
            long_loops(p) & (main_loops(p) | enclosing))
            return request->loops & long_loops(p) ? RV_AS_PARTIAL_TOTALS : RV_AS_REPEATED;
    }
    return RV_AS_RESULT;
}

/* Notes that this pass computes the part, and returns whether that is too many passes. */
static bool is_shared(rv_planner *p, int part) {
    rv_facts *facts = &p->facts[part];
    int pass = p->plan.stages[p->stage].pass;
    if (facts->inlining_pass != pass) facts->inlining_passes++, facts->reuse = 0;
    facts->inlining_pass = pass;
    return facts->users > 1 && facts->size <= p->largest_array &&
           (facts->inlining_passes - 1) * facts->cost >= (facts->size <= CACHED_WHOLE ? CACHED_WORTH : WHOLE_WORTH);
}

/* Rows that are kept are computed in step with the nest that fetches them, so all of those can read the same rows of a
 * part. That is known only once some of them have computed it, and so takes a new start. */
static bool shares_rows(rv_planner *p, int part, double reuse) {
    rv_facts *facts = &p->facts[part];
    bool is_in_step = p->plan.stages[p->stage].keeping == RV_BY_ROWS;
    facts->reuse = reuse + (is_in_step ? facts->reuse : 0);
    if (!facts->shares_rows && facts->users > 1 && facts->reuse > reuse + 0.5 &&
        (facts->reuse - 1) * facts->cost >= ROW_WORTH + 0.5)
        facts->shares_rows = p->is_stale = true;
    return facts->shares_rows;
}

static int keep_if_worthwhile(rv_planner *p, int part) {
    const rv_facts *facts = &p->facts[part];
    int requests = 0;
    for (EACH_REQUEST(request, part)) {
        if (is_costly_to_repeat(p, part, request->loops))
            return rv_whole_stage(p, part, RV_AS_REPEATED, better_innermost(p, request));
        requests++;
    }
    if (is_shared(p, part)) return rv_whole_stage(p, part, RV_AS_SHARED, RV_NONE);
    if (requests > MOST_REQUESTS) return keep(p, part, RV_AS_REUSED, choose_rows(p, part));
    double reuse = reuse_of(p, part), saving = (reuse - 1) * facts->cost;
    if (shares_rows(p, part, reuse)) {
        row_choice rows = choose_rows(p, part);
        if (rows.key_rank && rows.size <= CACHED_ROW) return keep(p, part, RV_AS_REUSED, rows);
    }
    if (saving < ROW_WORTH - 0.5) return RV_NONE; /* the margins of a stencil are not asked for as often */
    row_choice rows = choose_rows(p, part);
    if ((rows.key_rank ? rows.size : facts->size) > CACHED_ROW && saving < WHOLE_WORTH) return RV_NONE;
    if (!rows.key_rank && facts->size > 4 * p->largest_array && saving < BULK_WORTH) return RV_NONE;
    return keep(p, part, RV_AS_REUSED, rows);
}

int rv_choose_keeping(rv_planner *p, int part) {
    const rv_facts *facts = &p->facts[part];
    if (facts->is_whole) return rv_whole_stage(p, part, facts->reason, facts->innermost);
    if (facts->is_serial) return RV_NONE;
    if (rv_is_given(rv_part_at(p, part))) return keep_array(p, part);
    for (EACH_REQUEST(request, part))
        if (request->overruns && !facts->is_flat) return rv_whole_stage(p, part, RV_AS_RESHAPED, RV_NONE);

    switch (rv_part_at(p, part)->kind) {
    case RV_INDEX_NODE:
    case RV_VIEW_NODE:
    case RV_RESHAPE_NODE: return RV_NONE;
    case RV_SCAN_NODE:
    case RV_RECURRENCE_NODE: return keep(p, part, RV_AS_SEQUENTIAL, choose_rows(p, part));
    case RV_PIECES_NODE: {
        int stage = keep_if_worthwhile(p, part);
        return stage != RV_NONE || unroll_for_pieces(p, part) ? stage
                                                              : keep(p, part, RV_AS_JOINED, choose_rows(p, part));
    }
    case RV_REDUCE_NODE: {
        rv_reason reason = reason_to_store_total(p, part);
        if (reason == RV_AS_RESULT) return keep_if_worthwhile(p, part);
        return keep(p, part, reason, reason == RV_AS_REUSED ? choose_rows(p, part) : (row_choice){0});
    }
    default: return keep_if_worthwhile(p, part);
    }
}
