/* The order in which a nest's instructions run, and where its loops open and close. */
#pragma once

#include "plan/plan.h"

typedef enum rv_entry_kind { RV_INSTRUCTION_ENTRY, RV_OPENING_ENTRY, RV_CLOSING_ENTRY } rv_entry_kind;

typedef struct rv_entry {
    rv_entry_kind kind;
    int number; /* of the instruction or the loop, in its nest */
} rv_entry;

/* The loop that an instruction runs in, or RV_NONE. With `hoists_packed`, that is outside any packed loop, which has
 * only one tile, unless it must be inside to fold. */
int rv_home_of(const rv_plan *plan, const rv_nest *nest, const rv_instruction *instruction, bool hoists_packed);

/* Returns how many entries it wrote: at most one for each instruction, and two for each loop. */
int rv_schedule(const rv_plan *plan, const rv_nest *nest, bool hoists_packed, rv_entry *entries);
