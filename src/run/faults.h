/* Reporting faults. A pass only notes which nodes have one. The error is that of the earliest of all the nodes that
 * have not been checked, at its first element, so it is the one that running a step at a time would have met. */
#pragma once

#include "graph/node.h"

/* Raises the error for a node that has faulted, or for an earlier one. Takes NULL, for no fault. */
void rv_raise_fault(rv_ctx *cx, rv_array *node);
/* Checks all the listed nodes (see graph/faults.h). If there is an error already, their faults came before it, and so
 * take its place. False if there is an error in the end. */
bool rv_settle_faults(rv_ctx *cx);

/* A trial records work that will never be done, to learn what type it has. So its faults and errors are not the
 * caller's: they only leave that unknown. rv_begin_trial is false if there is an error already. */
typedef struct rv_trial {
    int64_t last_number;
} rv_trial;
bool rv_begin_trial(rv_ctx *cx, rv_trial *trial);
/* Returns `result`. Running out of memory and being interrupted stay errors. */
rv_array *rv_end_trial(rv_ctx *cx, const rv_trial *trial, rv_array *result);
