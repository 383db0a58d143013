/* Arguments, checked and turned into subscripts in normal form. */
#pragma once

#include "ops/select/subscripts.h"

bool rv_check_subscript_count(rv_ctx *cx, const void *items, int count);
rv_array *rv_as_mask(rv_ctx *cx, rv_array *mask);
/* Subscripts that apply `at` to one axis of x. */
bool rv_subscripts_on_axis(rv_ctx *cx, rv_array *x, rv_array *at, int axis, rv_subscripts *subscripts);
bool rv_from_selectors(rv_ctx *cx, rv_array *const *selectors, int count, rv_subscripts *subscripts);
/* Puts what was written in brackets into normal form. It is copied only if it must change. */
bool rv_from_brackets(rv_ctx *cx, rv_array *x, rv_subscripts *subscripts);
/* The string of record[name], or NULL if the subscripts are anything else. */
rv_array *rv_field_name_in(rv_subscripts subscripts);
/* A copy with `removed` subscripts at `index` replaced by `added` whole axes. */
rv_subscript *rv_splice_subscripts(rv_ctx *cx, rv_subscripts *subscripts, int index, int removed, int added);
