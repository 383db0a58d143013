/* Putting a run into words, for rv_explain. */
#pragma once

#include "array/value.h"

/* Observes all that the context runs from now on. `source` is the program's text, or NULL. The frame owns the memory.
 */
bool rv_begin_explaining(rv_ctx *cx, const rv_array *source);
/* Tells it what the current function is about to read. */
void rv_explain_arguments(rv_ctx *cx, rv_array *const *args, int count);
/* Stops that, even after an error, and returns the words. */
rv_array *rv_end_explaining(rv_ctx *cx);
