/* Reporting faults. A pass only notes which nodes have one. The error is that of the earliest of all the nodes that
 * have not been checked, at its first element, so it is the one that running a step at a time would have met. */
#pragma once

#include "graph/node.h"

/* Raises the error for a node that has faulted, or for an earlier one. Takes NULL, for no fault. */
void rv_raise_fault(rv_ctx *cx, rv_array *node);
/* Checks all the listed nodes (see graph/faults.h). If there is an error already, their faults came before it, and so
 * take its place. False if there is an error in the end. */
bool rv_settle_faults(rv_ctx *cx);
