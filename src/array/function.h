/* The interface of a function value. Built-ins, callbacks and lambdas each implement it. */
#pragma once

#include "array/value.h"

#include <ravel/function.h>

enum { RV_MAX_CALL_DEPTH = 1000 };

typedef enum rv_fn_style {
    RV_OPAQUE,      /* call it item by item */
    RV_ELEMENTWISE, /* calling it on whole numeric arrays is the same, but the result may need broadcasting */
    RV_BUILTIN      /* the same, and it is `op` on its arguments in order */
} rv_fn_style;

typedef struct rv_fn_traits {
    rv_fn_style style;
    rv_op op;
    /* Of two arguments: it is opaque, but applies only element-wise functions to them. Its other operands may be
     * arrays, which would broadcast against the wrong axes of anything but one item at a time. */
    bool broadcasts;
} rv_fn_traits;

typedef struct rv_conduct {
    bool is_pure; /* it gives the same result each time, and does nothing else */
    bool loops;
} rv_conduct;

typedef struct rv_fn_class {
    /* The arguments and the result may be nodes. */
    rv_array *(*call)(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count);
    /* How it behaves with `count` arguments. NULL is opaque. */
    rv_fn_traits (*traits)(rv_ctx *cx, rv_fn *self, int count);
    /* NULL, or a `call` that may take over its arguments: see rv_call_giving. */
    rv_array *(*call_taking)(rv_ctx *cx, rv_fn *self, rv_array **args, int count);
    /* NULL if it may have an effect. */
    rv_conduct (*conduct)(rv_ctx *cx, rv_fn *self);
    bool is_lambda; /* of the language */
} rv_fn_class;

/* A function's data starts with this, and holds no pointer into itself: rv_keep may copy it. */
typedef struct rv_fn_head {
    const rv_fn_class *class_of;
    int64_t data_bytes;
} rv_fn_head;

/* `data_bytes` includes the head, which this fills in. */
rv_fn *rv_new_function(rv_ctx *cx, const rv_fn_class *class_of, int64_t cell_count, int64_t data_bytes);

static inline const rv_fn_class *rv_class_of(const rv_fn *f) { return ((const rv_fn_head *)f->data)->class_of; }

/* As rv_present, and fails unless it is a function. */
bool rv_check_function(rv_ctx *cx, const rv_array *f);
rv_fn_traits rv_traits(rv_ctx *cx, rv_fn *f, int count);

/* Whether one more call can start: it is within the limits on depth, and the user has not interrupted. */
bool rv_may_call(rv_ctx *cx);

/* Calls f in a frame of its own. */
rv_array *rv_apply(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count);
/* The same, but the result may be a node. */
rv_array *rv_apply_recorded(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count);
/* rv_apply, where each args[i] is a counted reference that the caller is about to drop. The callee may take it, leaving
 * NULL, and so update the value in place. A packed result gets no cells, so that the next call can too. */
rv_array *rv_call_giving(rv_ctx *cx, rv_fn *f, rv_array **args, int count);

static inline rv_array *rv_apply2(rv_ctx *cx, rv_fn *f, rv_array *a, rv_array *b) {
    return rv_apply(cx, f, (rv_array *[]){a, b}, 2);
}
