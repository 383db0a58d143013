/* Ravel: typed tensors and an array algebra for C.
 *
 * Calls nest like expressions. The first error sticks, later calls return NULL at once, and one check at the end sees
 * it. A scope owns every result made in it, so nothing is freed by hand:
 *
 *     rv_ctx *cx = rv_ctx_new(NULL);
 *     rv_begin(cx);
 *     rv_array *scores = rv_softmax(cx, rv_wrap(cx, logits, RV_F32, RV_DIMS(1000)), -1);
 *     int64_t label = rv_to_int(cx, rv_argmax(cx, scores, 0));
 *     if (rv_end(cx) != RV_OK) puts(rv_message(cx));
 *     rv_ctx_free(cx);
 *
 * No call changes its arguments. An optional operand is NULL when left out, and the zero value of an options struct
 * means the defaults. Axes and indices count from 0, negative ones from the end. */
#ifndef RAVEL_RAVEL_H
#define RAVEL_RAVEL_H

#include <ravel/arena.h>
#include <ravel/arrange.h>
#include <ravel/array.h>
#include <ravel/arrow.h>
#include <ravel/buffer.h>
#include <ravel/complex_numbers.h>
#include <ravel/context.h>
#include <ravel/dlpack.h>
#include <ravel/elements.h>
#include <ravel/elementwise.h>
#include <ravel/extend.h>
#include <ravel/fold.h>
#include <ravel/function.h>
#include <ravel/fuse.h>
#include <ravel/image.h>
#include <ravel/language.h>
#include <ravel/linalg.h>
#include <ravel/map.h>
#include <ravel/model.h>
#include <ravel/product.h>
#include <ravel/ragged.h>
#include <ravel/search.h>
#include <ravel/select.h>
#include <ravel/signal.h>
#include <ravel/text.h>

#endif
