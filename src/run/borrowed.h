/* Work that was put off must not see what a callback writes to borrowed memory. */
#pragma once

#include "array/value.h"

/* Computes the nodes that read borrowed memory, among the variables of all running programs, but for those `spared`. */
bool rv_finish_borrowing(rv_ctx *cx, rv_array *const *spared, int count);
