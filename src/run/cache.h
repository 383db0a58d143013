/* The plans that a context has used lately, ready to run. */
#pragma once

#include "run/steps.h"

/* A translation (see rv_translate) that suits the outline, and its sizes for the outline's arguments. The frame owns
 * both. NULL after an error. */
const rv_translation *rv_find_translation(rv_ctx *cx, const rv_outline *outline, const int64_t **sizes);
void rv_forget_plans(rv_ctx *cx);
