/* An interpreter takes a whole tile of a loop at once, so a row that is fetched inside it serves all those positions.
 * Compiled code would come back for that row at each of them. So such a loop is moved inside those that fetch. */
#include "emit/writer.h"

#include <limits.h>
#include <string.h>

static uint64_t renumbered(uint64_t loops, const int *places) {
    uint64_t moved = 0;
    for (; loops; loops &= loops - 1) moved |= rv_bit(places[__builtin_ctzll(loops)]);
    return moved;
}

/* Gives each loop its new place, and returns whether any differs. */
static bool find_places(const rv_plan *plan, const rv_nest *nest, int *places, int *main_count) {
    const rv_loop *loops = plan->loops + nest->first_loop;
    const rv_instruction *instructions = plan->instructions + nest->first_instruction;
    uint64_t fetching = 0, moving = 0;
    for (int i = 0; i < nest->instruction_count; i++)
        if (instructions[i].kind == RV_FETCH_IS) fetching |= instructions[i].loops;
    for (*main_count = 0; *main_count < nest->loop_count && loops[*main_count].generation == INT_MAX;) ++*main_count;
    int last = *main_count ? rv_innermost(fetching & (UINT64_MAX >> (64 - *main_count))) : RV_NONE, place = 0;
    for (int loop = plan->stages[nest->stage].key_rank; loop < last; loop++)
        if ((loops[loop].role == RV_ROWS || loops[loop].role == RV_LANES) && !(fetching & rv_bit(loop)))
            moving |= rv_bit(loop);
    for (int round = 0; round < 3; round++)
        for (int loop = 0; loop < nest->loop_count; loop++)
            if (round == (loop > last ? 2 : (moving & rv_bit(loop)) != 0)) places[loop] = place++;
    return moving;
}

const rv_plan *rv_with_loops_in_order(rv_ctx *cx, const rv_plan *plan, const rv_nest *nest) {
    int places[RV_MOST_LOOPS], main_count;
    if (!find_places(plan, nest, places, &main_count)) return plan;
    rv_plan *copy = rv_scratch(cx, 1, sizeof *copy);
    rv_loop *loops = rv_scratch(cx, plan->loop_count, sizeof *loops);
    rv_instruction *instructions = rv_scratch(cx, plan->instruction_count, sizeof *instructions);
    rv_addend *addends = rv_scratch(cx, plan->addend_count, sizeof *addends);
    if (rv_failed(cx)) return plan;
    *copy = *plan;
    copy->loops = memcpy(loops, plan->loops, (size_t)plan->loop_count * sizeof *loops);
    copy->instructions =
        memcpy(instructions, plan->instructions, (size_t)plan->instruction_count * sizeof *instructions);
    copy->addends = memcpy(addends, plan->addends, (size_t)plan->addend_count * sizeof *addends);

    for (rv_addend *addend = addends; addend < addends + plan->addend_count; addend++)
        if (addend->source >= 0 && addend->source < nest->loop_count) addend->source = places[addend->source];
    instructions += nest->first_instruction;
    for (rv_instruction *own = instructions; own < instructions + nest->instruction_count; own++) {
        own->loops = renumbered(own->loops, places);
        own->inside = renumbered(own->inside, places);
        if (own->loop != RV_NONE) own->loop = places[own->loop];
    }
    loops += nest->first_loop;
    for (int loop = 0; loop < nest->loop_count; loop++) loops[places[loop]] = plan->loops[nest->first_loop + loop];
    uint64_t earlier = 0;
    for (int loop = 0; loop < nest->loop_count; loop++) {
        loops[loop].outer = loop < main_count ? earlier : renumbered(loops[loop].outer, places);
        loops[loop].parent = rv_innermost(loops[loop].outer);
        if (rv_is_loop(&loops[loop])) earlier |= rv_bit(loop);
    }
    return copy;
}
