/* A compiled program: steps for a stack machine, which never change once they are made.
 *
 * The top level and each lambda is a body. Every name that a body or a lambda inside it mentions has a slot in it. A
 * name means the first filled slot on the way outward from there, or else its preset, or else the table's function. */
#pragma once

#include "lang/table.h"

/* Each step takes `inputs` values off the stack, and leaves one unless it says otherwise. */
typedef enum rv_opcode {
    RV_DO_CONSTANT,      /* constant `operand` */
    RV_DO_NOTHING,       /* NULL, for a part that is left out */
    RV_DO_LOAD,          /* variable `operand` */
    RV_DO_LOAD_A,        /* the same for the A of A.f(x), or NULL while there is no such variable */
    RV_DO_STORE,         /* assigns variable `operand`, and leaves nothing */
    RV_DO_DUPLICATE,     /* the top of the stack again */
    RV_DO_DROP,          /* leaves nothing */
    RV_DO_SKIP_IF_FALSE, /* if the condition, `detail` below the top, is one such atom, */
    RV_DO_SKIP_IF_TRUE,  /* these leave NULL for a branch and go to step `operand` */
    RV_DO_CHOOSE,        /* ?: */
    RV_DO_BOTH,          /* && */
    RV_DO_EITHER,        /* || */
    RV_DO_BUILTIN,       /* the rv_op `operand` */
    RV_DO_CALL,          /* calls its first input. The last `named` have names, from constant `detail` on. */
    RV_DO_CALL_NAME,     /* calls variable `operand` */
    RV_DO_CALL_METHOD,   /* the same, written after its first input and a dot */
    RV_DO_LAMBDA,        /* body `operand` as a function */
    RV_DO_LIST,
    RV_DO_RECORD,  /* from pairs of a name and a value; a NULL name spreads a record */
    RV_DO_FIELD,   /* the field that constant `operand` names */
    RV_DO_ITEM,    /* item `operand` of a list that must have `detail` of them */
    RV_DO_INDEX,   /* its first input at the path in constant `detail` */
    RV_DO_PART,    /* variable `operand` at that path, whose `named` parts stay on the stack */
    RV_DO_RELEASE, /* lets go of variable `operand`, or its part at the inputs, for the next step's call to replace.
                      `detail` says whether it is in a loop. */
    RV_DO_UPDATE,  /* assigns its first input to that path in variable `operand`, and leaves nothing */

    /* These decide which step is next. A loop over items keeps them, and an rv_cursor, on the stack. */
    RV_DO_BEGIN,   /* the cursor for the items on top */
    RV_DO_NEXT,    /* the next item, or else it goes to step `operand` */
    RV_DO_RANGE,   /* if the next step calls arange on integers, begins a loop that counts, and goes to `operand` */
    RV_DO_JUMP,    /* goes forward to step `operand` */
    RV_DO_UNLESS,  /* the same if its input is false */
    RV_DO_DEFAULT, /* the same if parameter `detail` was given */
    RV_DO_REPEAT,  /* goes back to step `operand` */
    RV_DO_RETURN   /* ends the run with its input */
} rv_opcode;

static inline bool rv_jumps(rv_opcode opcode) {
    return opcode == RV_DO_NEXT || opcode == RV_DO_RANGE || opcode == RV_DO_JUMP || opcode == RV_DO_UNLESS ||
           opcode == RV_DO_DEFAULT || opcode == RV_DO_REPEAT;
}

static inline bool rv_is_control(rv_opcode opcode) {
    return opcode == RV_DO_BEGIN || opcode == RV_DO_RETURN || rv_jumps(opcode);
}

static inline bool rv_is_skip(rv_opcode opcode) {
    return opcode == RV_DO_SKIP_IF_FALSE || opcode == RV_DO_SKIP_IF_TRUE;
}

static inline bool rv_calls_variable(rv_opcode opcode) {
    return opcode == RV_DO_CALL_NAME || opcode == RV_DO_CALL_METHOD;
}

static inline bool rv_reads_variable(rv_opcode opcode) {
    return opcode == RV_DO_LOAD || opcode == RV_DO_LOAD_A || opcode == RV_DO_PART || opcode == RV_DO_UPDATE ||
           rv_calls_variable(opcode);
}

static inline bool rv_leaves_value(rv_opcode opcode) {
    if (rv_is_control(opcode)) return opcode == RV_DO_BEGIN || opcode == RV_DO_NEXT;
    return opcode != RV_DO_STORE && opcode != RV_DO_DROP && opcode != RV_DO_UPDATE && opcode != RV_DO_RELEASE &&
           !rv_is_skip(opcode);
}

/* A path such as .a[i, 1:] is a string of these, and its parts are on the stack. */
enum {
    RV_PATH_FIELD = '.', /* a name */
    RV_PATH_AT = 'i',    /* one value */
    RV_PATH_SLICE = ':', /* three, which may be NULL */
    RV_PATH_NEW_AXIS = 'n',
    RV_PATH_ELLIPSIS = 'e',
    RV_PATH_CLOSE = ']' /* ends the subscripts of one bracket */
};

enum { RV_NO_SLOT = -1 };

#define RV_NO_EFFECT "this statement assigns nothing and is not the last, so it has no effect"

typedef struct rv_stack_step {
    rv_opcode opcode;
    int inputs, operand, detail, named;
    int offset;        /* in the source */
    int receiver;      /* of a method that follows a bare name, or of a step that `takes_part`: that variable */
    int target;        /* of a statement like set(x, ...): that variable */
    bool is_statement; /* a call that assigns `target` or `receiver`, if it turns out to be set */
    bool must_assign;  /* such a call that is not the last statement */
    bool is_compound;  /* it ends a compound assignment: an update's value is then its last input */
    bool starts_round; /* it is in a loop, and starts a statement or a test there */
    bool takes_part; /* it reads a fixed field or item of a variable: `is_last` and `ends_path` are then about that part
                      */
    bool is_local;   /* variable `operand` has been assigned in this body */
    bool is_last;    /* nothing in this body reads variable `operand` after this */
    bool ends_path;  /* the same, unless an array has both branches of a ?: run */
} rv_stack_step;

static inline bool rv_is_binary(const rv_stack_step *step) {
    return step->opcode == RV_DO_BUILTIN && step->inputs == 2;
}

typedef struct rv_variable {
    int name;          /* a constant */
    int outer;         /* its slot in the enclosing body, if it is free */
    int preset;        /* the constant that the host or the language gives that name, or 0 */
    const rv_row *row; /* the table's function of that name, or NULL */
    bool is_free;      /* it may be read before this body assigns it */
    bool is_assigned;  /* by a statement */
    bool is_stored;    /* by one that needs no earlier value */
    bool is_captured;  /* a lambda inside reads it */
} rv_variable;

typedef struct rv_body {
    int parent;
    int first_step, step_count;
    int first_variable, variable_count;
    int parameter_count; /* they come first */
    int stack_size;
} rv_body;

/* The data of a program, which is a function value whose cells are its constants, starting with the source. */
typedef struct rv_program {
    rv_fn_head head;
    int variable_count, body_count;
    bool is_prelude;         /* errors are placed in the program that called it */
    rv_variable variables[]; /* then the bodies, starting with the top level, and then the steps */
} rv_program;

extern const rv_fn_class rv_program_class;

/* `is_incomplete`, if given, is set when the error is one that more text could mend. */
rv_fn *rv_parse(rv_ctx *cx, const char *source, bool *is_incomplete);
/* The same, with a record of presets, which may be NULL. */
rv_fn *rv_parse_with(rv_ctx *cx, const char *source, rv_array *presets);

/* What rv_compile_with makes of the program, once it is parsed. */
rv_fn *rv_prepare(rv_ctx *cx, rv_fn *program, const rv_array *presets, const char *const *inputs);

/* Runs it on inputs that are all named. A function that it ends in is the result, and is not called. */
rv_array *rv_eval_parsed(rv_ctx *cx, rv_fn *program, const rv_arguments *inputs);

static inline rv_program *rv_program_of(const rv_fn *program) { return (rv_program *)program->data; }

static inline rv_body *rv_bodies(const rv_fn *program) {
    return (rv_body *)(rv_program_of(program)->variables + rv_program_of(program)->variable_count);
}

static inline rv_stack_step *rv_steps(const rv_fn *program, const rv_body *body) {
    return (rv_stack_step *)(rv_bodies(program) + rv_program_of(program)->body_count) + body->first_step;
}

static inline const rv_variable *rv_variables(const rv_fn *program, const rv_body *body) {
    return rv_program_of(program)->variables + body->first_variable;
}

static inline rv_array *rv_variable_name(const rv_fn *program, const rv_body *body, int slot) {
    return program->cells[rv_variables(program, body)[slot].name];
}
