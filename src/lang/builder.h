/* Building a program for the parser: its constants, variables, steps and bodies. After an error, all of these do
 * nothing. */
#pragma once

#include "lang/names.h"
#include "lang/program.h"

typedef struct rv_loop {
    int start;      /* the step that each round begins with */
    int last_break; /* or RV_NO_SLOT. Each break's operand is the one before, until the loop ends. */
    int height;     /* of the stack between its statements */
} rv_loop;

/* A body that is still being parsed. */
typedef struct rv_draft {
    rv_body body; /* its steps and variables are at the ends of the open lists */
    int index;
    int height;                     /* of the stack */
    struct rv_loop *loop;           /* the innermost */
    const struct rv_token *closing; /* the brace that ends a lambda's statements */
    bool has_left;                  /* nothing leads to the next step: a return, break or continue came before it */
} rv_draft;

typedef struct rv_builder {
    rv_ctx *cx;
    rv_draft draft;
    rv_vector constants, bodies, steps, variables; /* of the finished program */
    rv_vector open_steps, open_variables;          /* of the drafts, innermost last */
    rv_array *presets;                             /* a record, or NULL */
    rv_names names;
    rv_vector symbols; /* by the number of a name */
} rv_builder;

int rv_add_constant(rv_builder *out, rv_array *value);

/* The slot of a name in the current body. */
int rv_slot_for(rv_builder *out, const char *name, size_t bytes);
void rv_note_assignment(rv_builder *out, int slot);

/* Returns the step's index in its body. */
int rv_emit(rv_builder *out, rv_stack_step step);
/* Removes the latest step, to emit it again after others. There must be no error. */
rv_stack_step rv_take_back(rv_builder *out);
int rv_next_step(const rv_builder *out);
/* There must be no error. */
rv_stack_step *rv_step_at(const rv_builder *out, int index);

/* Makes a jump go to the next step. */
void rv_land_jump(rv_builder *out, int jump);
/* Notes that the steps from `first` on may not have run, so that what they assign may still have no value. */
void rv_end_optional(rv_builder *out, int first);

/* Returns the enclosing draft, for rv_end_body to go back to. That returns the finished body's index. */
rv_draft rv_begin_body(rv_builder *out);
int rv_end_body(rv_builder *out, rv_draft enclosing);

rv_fn *rv_finish_program(rv_builder *out, const rv_fn_class *class_of);
