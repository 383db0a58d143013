/* The functions of prelude/, which are written in the language. cmake/prelude.cmake makes their rows. */
#pragma once

#include "lang/table.h"

/* A row's lambda, which the context holds. It is compiled when the context first needs it. */
rv_fn *rv_prelude_lambda(rv_ctx *cx, const rv_row *row);
rv_fn_traits rv_prelude_traits(rv_ctx *cx, const rv_row *row, int count);
/* The result may be a node. */
rv_array *rv_call_prelude(rv_match *call);
