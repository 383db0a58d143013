/* The context's insides, and how errors are recorded. */
#pragma once

#include "base/cpu.h"
#include "base/float_mode.h"
#include "base/pool.h"

#include <ravel/array.h>

#define RV_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { RV_MESSAGE_BYTES = 1024 };

/* A reference that a scope holds. */
typedef struct rv_owned {
    rv_array *value;
    int scope;
} rv_owned;

/* How the layers before run/ have a recorded value computed. */
typedef struct rv_evaluator {
    bool (*compute)(rv_ctx *cx, rv_array *value);
    /* Decides whether a function's result, which may be NULL, goes on being recorded. */
    void (*conclude)(rv_ctx *cx, rv_array *result, bool is_recorded, bool is_outermost);
} rv_evaluator;

/* A call of rv_fuse that is under way, in which the user's own code holds nodes. */
typedef struct rv_fusion {
    struct rv_fusion *outer;
    void (*reveal)(rv_ctx *cx, rv_array *value);  /* computes it, or with NULL looks for the faults so far */
    void (*secure)(rv_ctx *cx, rv_array *result); /* ends each of the user's calls. The result may be NULL. */
    bool has_written;                             /* to a buffer */
} rv_fusion;

/* The start of an rv_plan_observer (run/observer.h). */
typedef struct rv_observer {
    void (*see_result)(rv_ctx *cx, const rv_array *result); /* of cx->function, if that has been computed */
} rv_observer;

/* The variables and the stack of a program's body, while it runs. Any of them may be NULL. */
typedef struct rv_running {
    const struct rv_running *outer;
    rv_array *const *values;
    int count;
} rv_running;

struct rv_ctx {
    rv_status status;
    rv_isa isa;
    const char *function;            /* the name that errors start with */
    const char *place, *error_place; /* in a program's source, or NULL: what is running, and what has failed */

    rv_owned *owned;
    size_t owned_count, owned_capacity;
    int scope, error_scope;

    bool computing; /* a frame has set the default floating-point mode, and no code of the user's is running */
    bool recording; /* the code that is running takes nodes as results: see array/scope.h */
    bool guarded;   /* it is in a branch that an array selects from: see graph/faults.h */
    bool real_only; /* it refuses complex numbers: see array/scope.h */
    int call_depth;
    const rv_running *running; /* the innermost, or NULL */

    const struct rv_engine *engine; /* see run/engine.h */
    const rv_evaluator *evaluator;  /* the engine's */
    int64_t eager_limit;            /* work on no more elements is done at once */
    uint64_t walks;
    int64_t nodes_made, plans_made;
    rv_array **unchecked; /* nodes whose faults are still to be looked for */
    int unchecked_count, unchecked_capacity;
    struct rv_plan_cache *plans;
    rv_array *tables;                   /* NULL, or a list: see run/tables.h */
    const struct rv_supplier *supplier; /* of compiled passes, or NULL: see run/supplier.h */
    rv_fusion *fusion;                  /* or NULL */
    rv_observer *observer;              /* or NULL */

    int threads;
    struct rv_crew *crew; /* the worker threads, once started */
    bool (*interrupted)(void *user);
    void *interrupted_user;
    void (*show)(rv_ctx *cx, rv_array *value, const char *label, void *user);
    void *show_user;
    rv_array *prelude; /* NULL, or a list with a cell for each of its functions, filled as they are needed */

    rv_pool pool;
    char message[RV_MESSAGE_BYTES];
};

static inline bool rv_failed(const rv_ctx *cx) { return !cx || cx->status != RV_OK; }

/* Records the first error as "function: text". Returns NULL, to be returned in turn. Allocates nothing. */
__attribute__((format(printf, 3, 4), cold)) void *rv_fail(rv_ctx *cx, rv_status status, const char *format, ...);
/* Appends to the current error's message, such as the place in a program or file. */
__attribute__((format(printf, 2, 3), cold)) void rv_elaborate(rv_ctx *cx, const char *format, ...);

/* False once there is an error, the user has interrupted or the stack is nearly used up. Long loops outside rv_parallel
 * ask now and then, and recursions at each level. */
bool rv_proceed(rv_ctx *cx);

/* Ends a call of the user's code, which may have changed the floating-point mode. If that code can use the context,
 * start the call with rv_call_out, so that its own calls check the mode again. */
static inline void rv_call_returned(rv_ctx *cx) {
    rv_use_default_float_mode();
    cx->computing = true;
}
static inline void rv_call_out(rv_ctx *cx) { cx->computing = false; }

/* Before the user's code learns whether there is an error, or changes who will hear of one. */
static inline void rv_catch_up(const rv_ctx *cx) {
    if (cx && cx->fusion && !cx->computing) cx->fusion->reveal((rv_ctx *)cx, NULL);
}

/* Memory from the pool, 64-byte aligned; NULL with an error. Values and rv_scratch are built on it. */
void *rv_allocate(rv_ctx *cx, size_t bytes);
/* For work that builds its result piece by piece: fails now if `count` items of that size could not be allocated. */
bool rv_check_room(rv_ctx *cx, int64_t count, int64_t item_bytes);
/* The parts of rv_ctx_new and rv_ctx_free that know nothing of values. */
rv_ctx *rv_ctx_create(const rv_options *options);
void rv_ctx_destroy(rv_ctx *cx);

static inline int64_t rv_lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t rv_greater(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t rv_divide_up(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t rv_common_divisor(int64_t a, int64_t b) { return b ? rv_common_divisor(b, a % b) : a; }
static inline int64_t rv_round_up(int64_t a, int64_t multiple) { return rv_divide_up(a, multiple) * multiple; }
