#pragma once

#include "array/value.h"

/* Decides whether a function's result, which may be NULL, goes on being recorded. */
void rv_conclude(rv_ctx *cx, rv_array *result, bool is_recorded, bool is_outermost);
