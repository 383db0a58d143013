/* Gives each loop of a nest its role. Loops stay in the order of their axes. Those that step evenly through every array
 * are merged; then each way of choosing lanes and rows is costed, in rough cycles, and the cheapest is taken. That is
 * how the vector comes to lie along a long axis, with the short ones unrolled. */
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>

enum {
    TYPICAL_TILE = 4096,
    UNROLLED_FOLD = 8, /* a longer one is better left a loop */
    MOST_UNROLLED_REQUESTS = 4096
};

static const double DISPATCH = 24, ROW_CALL = 6, PER_LANE = 1.0 / 16;

/* Where a request reads memory, or counts; or 0. */
static rv_position position_read(rv_planner *p, const rv_request *request) {
    if (request->stage != RV_NONE) return rv_position_in(p, request->stage, request->at);
    return rv_part_at(p, request->part)->kind == RV_INDEX_NODE ? request->at[0] : 0;
}

typedef struct costing {
    rv_planner *p;
    rv_position *positions; /* for each request, and then each output */
    int position_count;
} costing;

static rv_size_id factor_of(const rv_planner *p, rv_position position, int loop) {
    return rv_factor_of(rv_addend_at(p, 0), position, loop);
}

static bool can_merge(const costing *c, int outer, int inner) {
    rv_planner *p = c->p;
    if (!p->drafts[outer].may_merge || !p->drafts[inner].may_merge) return false;
    for (int loop = inner + 1; loop < p->loop_count; loop++)
        if ((p->loops[loop].outer >> outer & 1) != (p->loops[loop].outer >> inner & 1)) return false;
    for (int i = 0; i < c->position_count; i++) {
        rv_size_id whole = rv_multiply_sizes(p, factor_of(p, c->positions[i], inner), p->loops[inner].extent);
        if (!rv_are_equal(p, factor_of(p, c->positions[i], outer), whole)) return false;
    }
    return true;
}

static void merge_loops(const costing *c, int main_count) {
    rv_planner *p = c->p;
    for (int outer = main_count - 2, inner = main_count - 1; outer >= 0; outer--) {
        if (!can_merge(c, outer, inner)) {
            inner = outer;
            continue;
        }
        rv_loop *loop = &p->loops[inner];
        rv_draft_loop *draft = &p->drafts[inner];
        p->loops[outer].role = RV_MERGED;
        loop->extent = rv_multiply_sizes(p, loop->extent, p->loops[outer].extent);
        draft->length *= p->drafts[outer].length;
        draft->is_long = rv_exceeds(p, loop->extent, RV_SHORT_AXIS);
        draft->may_unroll &= !draft->is_long;
        p->drafts[outer].length = 1;
    }
}

/* How something that depends on some loops would be run. */
typedef struct tiling {
    int lanes, rows;
    double count, copies; /* elements in all, and unrolled copies */
    double run;           /* along the lanes, or else the rows, in one tile */
    double overhead;      /* for each element */
} tiling;

/* Of the tiles that a loop is the rows of. */
static double row_length(const rv_planner *p, int rows) {
    double longest = 1;
    for (int loop = 0; loop < p->loop_count; loop++)
        if (p->drafts[loop].is_main ? p->drafts[rows].is_main && p->loops[loop].role == RV_LANES
                                    : p->loops[loop].outer >> rows & 1)
            longest = fmax(longest, p->drafts[loop].length);
    return fmin(longest, TYPICAL_TILE);
}

static tiling tiling_of(const rv_planner *p, uint64_t loops) {
    tiling t = {RV_NONE, RV_NONE, 1, 1, 1, 0};
    for (; loops; loops &= loops - 1) {
        int loop = __builtin_ctzll(loops);
        t.count *= p->drafts[loop].length;
        if (p->loops[loop].role == RV_LANES) t.lanes = loop;
        if (p->loops[loop].role == RV_ROWS) t.rows = loop;
        if (p->loops[loop].role == RV_UNROLLED) t.copies *= p->drafts[loop].length;
    }
    if (t.lanes != RV_NONE) t.run = fmin(p->drafts[t.lanes].length, TYPICAL_TILE);
    double rows = t.rows == RV_NONE ? 1
                                    : fmin(p->drafts[t.rows].length,
                                           TYPICAL_TILE / (t.lanes == RV_NONE ? row_length(p, t.rows) : t.run));
    t.overhead = DISPATCH / (t.run * rows) + (t.rows != RV_NONE && t.run > RV_PACKED_LANES ? ROW_CALL / t.run : 0);
    if (t.lanes == RV_NONE) t.run = rows;
    return t;
}

/* Of moving one element between memory and a tile. */
static double cost_of_access(const rv_planner *p, rv_position position, tiling t) {
    int along = t.lanes == RV_NONE ? t.rows : t.lanes;
    if (along == RV_NONE) return 0;
    if (rv_indirect_loops_of(p, position) & (rv_bit(t.lanes) | rv_bit(t.rows))) return 0.8;
    double step = fabs((double)rv_value_of(p, factor_of(p, position, along)));
    bool is_rectangle = t.lanes != RV_NONE && t.rows != RV_NONE;
    double row_step = is_rectangle ? (double)rv_value_of(p, factor_of(p, position, t.rows)) : 0;
    double row_copy = is_rectangle && t.run <= RV_PACKED_LANES ? PER_LANE + 2 / t.run : 0;
    if (step <= 1) return step == 1 && row_step == t.run ? 0 : row_copy;
    if (step <= 4) return 0.2 + row_copy;
    return fabs(row_step) == 1 && p->drafts[t.rows].length > 4 ? 0.7 : step < 16 ? 1 : 2;
}

/* Of taking one element into a total. */
static double cost_of_folding(const rv_planner *p, const rv_part *part, int loop, tiling t) {
    bool is_float_sum = part->folding.ways;
    double length = p->drafts[loop].length;
    if (part->folding.position && t.lanes != loop && t.run < RV_SHORT_AXIS) return 8;
    switch (p->loops[loop].role == RV_ROWS && t.lanes == RV_NONE ? RV_LANES : p->loops[loop].role) {
    case RV_UNROLLED: return (is_float_sum ? 3 : 1) * PER_LANE;
    case RV_LANES:
        if (part->folding.op == RV_MUL || part->folding.ways == 1) return 0.8;
        if (is_float_sum) return 2 * PER_LANE + (length <= 12 && t.rows != RV_NONE ? 0.5 : 8) / length;
        return length < 16 ? 1.5 : PER_LANE + 20 / length;
    case RV_ROWS: return 2 * PER_LANE + (t.run <= RV_PACKED_LANES ? 0.3 : 3) / t.run + part->folding.ways / length / 4;
    default: return 3 * PER_LANE + (part->folding.ways > 1 ? 2 * PER_LANE + part->folding.ways / length / 4 : 0);
    }
}

static double cost_of_request(const costing *c, int number) {
    const rv_planner *p = c->p;
    const rv_request *request = rv_request_at(p, number);
    const rv_part *part = rv_part_at(p, request->part);
    bool is_here = request->stage == RV_NONE;
    tiling t = tiling_of(p, request->loops | (is_here ? rv_bit(request->loop) : 0));
    if (t.copies > RV_MOST_COPIES || (t.copies > 4 && t.copies * p->requests.count > MOST_UNROLLED_REQUESTS))
        t.overhead += 1000;
    if (!is_here) return t.count * (t.overhead + cost_of_access(p, c->positions[number], t));
    int innermost = rv_innermost(request->loops);
    bool is_serial = p->facts[request->part].is_serial && innermost != RV_NONE && innermost == t.lanes &&
                     p->drafts[innermost].is_recurrence;
    switch (part->kind) {
    case RV_MAP_NODE: return t.count * (is_serial ? 2 : t.overhead + part->rule->cost * PER_LANE);
    case RV_CAST_NODE:
    case RV_INDEX_NODE: return t.count * (t.overhead + PER_LANE);
    case RV_REDUCE_NODE: return t.count * (t.overhead + cost_of_folding(p, part, request->loop, t));
    case RV_SCAN_NODE: return t.count * (t.overhead + (t.lanes == request->loop || t.run < 8 ? 1.2 : 0.2));
    default: return 0;
    }
}

static double choose_for_reduction(const costing *c, int loop);

/* Of all that is directly inside a loop that folds, or else in the main ones, with the best roles for its own loops. */
static double cost_inside(const costing *c, int inside) {
    const rv_planner *p = c->p;
    double cost = 0;
    for (int i = 0; i < p->requests.count; i++) {
        const rv_request *request = rv_request_at(p, i);
        int home = rv_innermost(request->loops | (request->stage == RV_NONE ? rv_bit(request->loop) : 0));
        if ((home == RV_NONE || p->drafts[home].is_main ? RV_NONE : home) == inside) cost += cost_of_request(c, i);
    }
    for (int loop = inside + 1; loop < p->loop_count; loop++) {
        int parent = rv_innermost(p->loops[loop].outer);
        if (!p->drafts[loop].is_main && (parent == RV_NONE || p->drafts[parent].is_main ? RV_NONE : parent) == inside)
            cost += choose_for_reduction(c, loop);
    }
    return cost;
}

static double choose_for_reduction(const costing *c, int loop) {
    rv_planner *p = c->p;
    const rv_draft_loop *draft = &p->drafts[loop];
    tiling outside = tiling_of(p, p->loops[loop].outer);
    const bool allowed[] = {[RV_ONE_BY_ONE] = !draft->must_unroll,
                            [RV_LANES] = !draft->must_unroll && draft->may_be_lanes && outside.lanes == RV_NONE,
                            [RV_ROWS] = !draft->must_unroll && draft->may_be_rows && outside.rows == RV_NONE,
                            [RV_UNROLLED] =
                                draft->must_unroll || (draft->may_unroll && draft->length <= UNROLLED_FOLD)};
    double least = INFINITY;
    rv_role best = RV_ONE_BY_ONE;
    for (int role = 0; role < RV_COUNT(allowed); role++) {
        if (!allowed[role]) continue;
        p->loops[loop].role = (rv_role)role;
        double cost = cost_inside(c, loop);
        if (cost < least) least = cost, best = (rv_role)role;
    }
    if (p->loops[loop].role == best) return least;
    p->loops[loop].role = best;
    return cost_inside(c, loop);
}

static bool are_allowed(const rv_planner *p, int main_count, int lanes, int rows) {
    for (int loop = 0; loop < main_count; loop++) {
        const rv_draft_loop *draft = &p->drafts[loop];
        bool is_tiled = loop == lanes || loop == rows;
        if ((is_tiled && (draft->must_unroll || p->loops[loop].role == RV_MERGED)) ||
            (loop == lanes && !draft->may_be_lanes) || (loop == rows && (!draft->may_be_rows || loop == lanes)) ||
            (draft->must_be_lanes && loop != lanes))
            return false;
        /* A recurrence along the lanes is a scalar loop, and a scan down the rows needs lanes across them. */
        if ((loop == lanes && draft->is_recurrence && rows != RV_NONE) ||
            (loop == rows && p->loops[loop].folds && lanes == RV_NONE))
            return false;
    }
    return true;
}

static double cost_with(const costing *c, int main_count, int lanes, int rows) {
    rv_planner *p = c->p;
    double copies = 1;
    for (int loop = main_count - 1; loop >= 0; loop--) {
        const rv_draft_loop *draft = &p->drafts[loop];
        if (p->loops[loop].role == RV_MERGED) continue;
        /* Before the tiles, only a few copies are worth their code; and threads could share more positions. */
        bool is_inside = loop > (lanes == RV_NONE ? rows : lanes);
        bool unrolls =
            draft->must_unroll || (draft->may_unroll && copies * draft->length <= (is_inside ? RV_SHORT_AXIS : 4) &&
                                   (lanes != RV_NONE || rows != RV_NONE));
        p->loops[loop].role = loop == lanes ? RV_LANES : loop == rows ? RV_ROWS : unrolls ? RV_UNROLLED : RV_ONE_BY_ONE;
        if (p->loops[loop].role == RV_UNROLLED) copies *= draft->length;
    }
    double cost = cost_inside(c, RV_NONE);
    for (int i = p->requests.count; i < c->position_count; i++) {
        tiling t = tiling_of(p, rv_loops_of(p, c->positions[i]));
        cost += t.count * (t.overhead + cost_of_access(p, c->positions[i], t));
    }
    /* Among equals: the last axes, and no rows. */
    return cost * (1 + 0.01 * (rows != RV_NONE) + 0.002 * (main_count - lanes) +
                   0.001 * (main_count - rows) * (rows != RV_NONE));
}

static void settle_loops(rv_planner *p) {
    uint64_t real = 0;
    for (int i = 0; i < p->loop_count; i++) {
        rv_loop *loop = &p->loops[i];
        if (loop->role == RV_UNROLLED) rv_pinned(p, loop->extent);
        loop->is_packed = loop->role == RV_LANES && !loop->limit && !rv_exceeds(p, loop->extent, RV_PACKED_LANES) &&
                          !p->drafts[i].is_recurrence;
        loop->outer &= real;
        loop->parent = rv_innermost(loop->outer);
        real |= (uint64_t)rv_is_loop(loop) << i;
    }
}

/* What has a value for each pixel must be repeated for each channel. If little is computed from it first, it is best
 * repeated as it is loaded: just once, and in its narrowest form. */
static void choose_repetition(rv_planner *p, int lanes, int rows) {
    enum { MOST_REPEATED_COST = 3 };
    p->pixels = p->channels = 0;
    if (lanes == RV_NONE || rows == RV_NONE || p->drafts[lanes].length > RV_WIDEST_PIXEL ||
        !p->drafts[p->loop_count - 1].is_main)
        return;
    int cost = 0;
    for (int i = 0; i < p->requests.count; i++) {
        const rv_request *request = rv_request_at(p, i);
        const rv_part *part = rv_part_at(p, request->part);
        if ((part->kind == RV_GATHER_NODE || part->kind == RV_SCAN_NODE || part->kind == RV_CARRY_NODE) &&
            request->stage == RV_NONE)
            return;
        if (request->stage == RV_NONE && part->kind == RV_MAP_NODE && request->loops & rv_bit(rows) &&
            !(request->loops & rv_bit(lanes)))
            cost += part->rule->cost;
    }
    if (cost <= MOST_REPEATED_COST && lanes > rows) p->pixels = rv_bit(rows), p->channels = rv_bit(lanes);
}

void rv_choose_roles(rv_planner *p) {
    costing c = {p, p->positions, p->requests.count + p->output_count};
    for (int i = 0; i < p->requests.count; i++) c.positions[i] = position_read(p, rv_request_at(p, i));
    for (int i = 0; i < p->output_count; i++) c.positions[p->requests.count + i] = p->outputs[i].position;
    int main_count = 0;
    while (main_count < p->loop_count && p->drafts[main_count].is_main) main_count++;
    merge_loops(&c, main_count);

    double least = INFINITY;
    int best_lanes = RV_NONE, best_rows = RV_NONE;
    for (int lanes = main_count - 1; lanes >= RV_NONE; lanes--) {
        for (int rows = RV_NONE; rows < main_count; rows++) {
            double cost = are_allowed(p, main_count, lanes, rows) ? cost_with(&c, main_count, lanes, rows) : INFINITY;
            if (cost < least) least = cost, best_lanes = lanes, best_rows = rows;
        }
    }
    cost_with(&c, main_count, best_lanes, best_rows);
    settle_loops(p);
    choose_repetition(p, best_lanes, best_rows);
}
