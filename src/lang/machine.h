/* What the evaluator's files share. */
#pragma once

#include "array/scope.h"
#include "lang/program.h"

/* One run of a body. Its variables and its stack each hold a reference to their values. */
typedef struct rv_run {
    rv_ctx *cx;
    rv_fn *program;
    const rv_body *body;
    rv_array *outer;                /* the scope that its lambda was made in, or NULL */
    const rv_arguments *inputs;     /* of the top level; all are named */
    bool is_session;                /* its variables go on to later programs, as at a prompt */
    bool is_guarded;                /* it was called in a branch that an array selects from */
    rv_array **slots;               /* its variables, and then its stack */
    const rv_stack_step *guard_end; /* of the latest branch that an array selects from */
    rv_array *faults; /* under a guard, a chain of the values with open faults that its variables have had */
    rv_array *scope;  /* through which its lambdas read it; NULL until there is one */
    int boxed_levels; /* of the calls below it, that are not to try the short cut again */
} rv_run;

/* Whether a step is in a branch of its own body that an array selects from. */
static inline bool rv_runs_both_branches(const rv_run *run, const rv_stack_step *step) {
    return run->guard_end && step < run->guard_end;
}

/* Whether a fault at a step may turn out not to count. */
static inline bool rv_is_guarded(const rv_run *run, const rv_stack_step *step) {
    return run->is_guarded || rv_runs_both_branches(run, step);
}

/* A lambda is a body of a program, and the scope that it was made in. */
typedef struct rv_lambda {
    rv_fn_head head;
    int body;
} rv_lambda;
enum { RV_LAMBDA_PROGRAM, RV_LAMBDA_SCOPE, RV_LAMBDA_CELLS };

static inline bool rv_is_lambda(const rv_array *value) {
    return value->kind == RV_FUNCTION && rv_class_of(value)->is_lambda;
}

/* A run of a lambda that has not started. */
static inline rv_run rv_lambda_run(rv_ctx *cx, const rv_fn *lambda) {
    rv_fn *program = lambda->cells[RV_LAMBDA_PROGRAM];
    const rv_body *body = &rv_bodies(program)[((const rv_lambda *)lambda->data)->body];
    return (rv_run){.cx = cx, .program = program, .body = body, .outer = lambda->cells[RV_LAMBDA_SCOPE]};
}

/* run.c */

/* Runs a lambda's body on its arguments, or the top level if those are NULL. The result may be a node. A session gives
 * its `variables` back as a record. */
rv_array *rv_run_body(rv_run *run, const rv_arguments *arguments, rv_array **variables);

/* cover.c */

bool rv_has_open_faults(const rv_array *value);
/* Sees that the faults of a value count, even if the variable that it is about to be given to is never read. */
void rv_keep_faults(rv_run *run, rv_array *value);
/* A run's result, with those faults. Any that its elements cannot carry go on the chain `others`, unless that is NULL.
 */
rv_array *rv_with_kept_faults(const rv_run *run, rv_array *result, rv_array **others);
/* Sees that such a chain counts where the conditions around a call choose it. `place` is that of the call's result. */
void rv_cover_faults(rv_run *run, const rv_stack_step *call, rv_array *const *place, const rv_array *chain);

/* slots.c */

/* Fails unless it is one bool or number. */
bool rv_is_true(rv_ctx *cx, rv_array *condition);
/* Whether x or any of the values depends on an input that has no elements yet. */
bool rv_has_unknown(const rv_array *x, rv_array *const *values, int count);
/* Computes values, which may be NULL. */
bool rv_settle(rv_ctx *cx, rv_array *const *values, int count);
/* Gives a variable or a place on the stack its own reference to `value`, which may be NULL, dropping the old one. */
void rv_hold(rv_ctx *cx, rv_array **place, rv_array *value);

/* Computes the run's nodes that read x, and copies its views of parts of x, so that an assignment to x need not copy
 * all of it. */
void rv_unshare(const rv_run *run, const rv_array *x);
/* Computes the operands of an update and unshares x, unless there is no memory to update in place. */
bool rv_prepare_update(const rv_run *run, const rv_array *x, rv_array *const *operands, int count);

/* control.c */

/* How far a loop has come: `next` is the position of an item, or the number itself if the loop has only a range. */
typedef struct rv_cursor {
    int64_t next, step;
    uint64_t left;
} rv_cursor;

static inline rv_cursor *rv_cursor_of(const rv_array *value) { return (rv_cursor *)value->data; }

static inline void rv_advance(rv_cursor *cursor) {
    if (--cursor->left) cursor->next += cursor->step;
}

enum { RV_RANGE_TERMS = 3 };
/* A counted reference to the cursor for arange of these terms. NULL, with no error, if that would refuse them. */
rv_array *rv_begin_range(rv_ctx *cx, const int64_t *terms, int count);

/* Performs a step for which rv_is_control holds, and returns the next. */
const rv_stack_step *rv_control(rv_run *run, const rv_stack_step *step, rv_array ***top);
bool rv_end_round(rv_run *run);

/* shortcut.c */

/* Runs what it can from a step that `starts_round`, and returns the step for the machine to go on with. */
const rv_stack_step *rv_take_shortcut(rv_run *run, const rv_stack_step *step, rv_array ***top);
/* A call of a lambda, with all the calls that it makes. NULL if that is left to the machine, and then `depth` says how
 * far down it stopped. */
rv_array *rv_recurse_on_scalars(rv_run *run, const rv_fn *lambda, rv_array *const *args, int count, int *depth);

/* release.c */

/* After a step that `takes_part` has read holder[key], and nobody will read that from its variable again. */
void rv_release_part(const rv_run *run, const rv_stack_step *step, rv_array *holder, const rv_array *key);
/* The numeric array inside `holder` that an assignment to that path could overwrite a part of, or NULL. */
rv_array *rv_inner_target(const rv_array *holder, const char *path, rv_array *const *parts);
void rv_release_target(const rv_run *run, const rv_stack_step *step, rv_array **parts);

/* blame.c */

/* Adds a step's place to the current error. */
void rv_blame(rv_ctx *cx, const rv_fn *program, const rv_stack_step *step);
/* The same for a step that has just failed. If the error is in a lambda that it called, it adds that call. */
void rv_blame_step(const rv_run *run, const rv_stack_step *step);
/* Fails for the first name that nothing could give a value. `inputs` ends with NULL. */
bool rv_check_names(rv_ctx *cx, rv_fn *program, const rv_array *presets, const char *const *inputs);
/* Fails for a name that has no value, and suggests one that has. */
void *rv_unknown_name(const rv_run *run, int slot);

/* scope.c */

rv_array *rv_open_scope(rv_run *run);
/* The value that a variable's name has now, which may be an outer one's. NULL, with no error, if it has none. It lives
 * at least until the frame is left or the variable changes. */
rv_array *rv_variable_value(const rv_run *run, int slot);
/* Whether that keeps the name from meaning the table's function. */
bool rv_is_hidden(const rv_run *run, int slot);
/* One of the top level's inputs, as rv_variable_value gives it. */
rv_array *rv_find_input(const rv_run *run, const rv_array *name);
/* NULL at the top level, or if that run has ended. */
const rv_run *rv_enclosing_run(const rv_run *run);
/* `value`, with each function in it that reads this run's variables given a copy of them as they are now. */
rv_array *rv_detach(const rv_run *run, rv_array *value);
/* The same for the variables of enclosing runs too, for a value that is about to leave the language. */
rv_array *rv_detach_all(const rv_run *run, rv_array *value);
void rv_end_scope(rv_run *run);
/* A record of a session's variables, and the same with its functions reading this run's from now on. */
rv_array *rv_session_variables(const rv_run *run);
rv_array *rv_rejoin_session(rv_run *run, rv_array *variables);

/* lambda.c */

/* `scope` may be NULL. */
rv_fn *rv_new_lambda(rv_ctx *cx, rv_fn *program, int body, rv_array *scope);
rv_array *rv_call_lambda(rv_ctx *cx, rv_fn *lambda, const rv_arguments *arguments, int boxed_levels);
/* Fills the slots of a run's parameters. */
void rv_bind_arguments(rv_run *run, const rv_arguments *arguments);

/* traits.c */

rv_fn_traits rv_lambda_traits(rv_ctx *cx, rv_fn *lambda, int count);
/* Of a lambda, or of a row as a function value. */
rv_conduct rv_conduct_of(rv_ctx *cx, rv_fn *f);

/* call.c */

/* Calls any function. Arguments and result may be nodes. */
rv_array *rv_call_with(rv_ctx *cx, rv_fn *f, const rv_arguments *arguments);
rv_array *rv_call_step(rv_run *run, const rv_stack_step *step, rv_array **inputs);

/* access.c */

rv_array *rv_read_field(rv_ctx *cx, rv_array *record, const rv_array *name);
rv_array *rv_unpack_item(rv_ctx *cx, rv_array *list, int index, int count);
/* Later names replace earlier ones, in their positions. A NULL name spreads the record that is its value. */
rv_array *rv_merge_fields(rv_ctx *cx, rv_array *const *pairs, int64_t pair_count);
rv_array *rv_read_path(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts);
/* The same for a path of any number of fields and brackets. */
rv_array *rv_read_part(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts);
/* x may be overwritten if the caller has its only reference. */
rv_array *rv_update_path(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts, rv_array *value);

/* language.c */

rv_array *rv_call_program(rv_ctx *cx, rv_fn *program, const rv_arguments *arguments);
