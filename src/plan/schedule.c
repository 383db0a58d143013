#include "plan/schedule.h"

#include <limits.h>

int rv_home_of(const rv_plan *plan, const rv_nest *nest, const rv_instruction *instruction, bool hoists_packed) {
    if (instruction->kind != RV_FETCH_IS && instruction->loop != RV_NONE) return instruction->loop;
    const rv_loop *loops = plan->loops + nest->first_loop;
    uint64_t left = instruction->loops;
    int home = rv_innermost(left);
    while (home != RV_NONE && hoists_packed && loops[home].is_packed && !(instruction->inside & rv_bit(home)))
        home = rv_innermost(left ^= rv_bit(home));
    return home;
}

typedef struct scheduler {
    const rv_plan *plan;
    const rv_nest *nest;
    bool hoists_packed;
    rv_entry *next;
} scheduler;

/* One generation at a time: first its instructions, then the loops that wait for them. */
static void schedule_inside(scheduler *s, int parent) {
    const rv_instruction *instructions = s->plan->instructions + s->nest->first_instruction;
    const rv_loop *loops = s->plan->loops + s->nest->first_loop;
    for (int64_t generation = 0, later = 0; generation <= INT_MAX; generation = later) {
        later = (int64_t)INT_MAX + 1;
        for (int i = 0; i < s->nest->instruction_count; i++) {
            if (instructions[i].generation < generation ||
                rv_home_of(s->plan, s->nest, &instructions[i], s->hoists_packed) != parent)
                continue;
            if (instructions[i].generation == generation)
                *s->next++ = (rv_entry){RV_INSTRUCTION_ENTRY, i};
            else
                later = rv_lesser(later, instructions[i].generation);
        }
        for (int i = parent + 1; i < s->nest->loop_count; i++) {
            if (!rv_is_loop(&loops[i]) || loops[i].parent != parent || loops[i].generation < generation) continue;
            if (loops[i].generation > generation) {
                later = rv_lesser(later, loops[i].generation);
                continue;
            }
            rv_entry *opening = s->next++;
            *opening = (rv_entry){RV_OPENING_ENTRY, i};
            schedule_inside(s, i);
            if (s->next == opening + 1)
                s->next = opening;
            else
                *s->next++ = (rv_entry){RV_CLOSING_ENTRY, i};
        }
    }
}

int rv_schedule(const rv_plan *plan, const rv_nest *nest, bool hoists_packed, rv_entry *entries) {
    scheduler s = {plan, nest, hoists_packed, entries};
    schedule_inside(&s, RV_NONE);
    return (int)(s.next - entries);
}
