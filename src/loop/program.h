/* The block program: a deferred chain as a list of kernel calls, run on one cache-sized block at a time. Each step's
 * result is named by its number, and the last step's is the program's. Only src/loop sees this. */
#pragma once

#include "kernels/convert.h"
#include "kernels/rule.h"
#include "kernels/sequence.h"
#include "loop/node.h"
#include "loop/reader.h"
#include "loop/stream.h"

typedef enum rv_step_kind {
    RV_STEP_LOAD,      /* from a stream, in place where it can be */
    RV_STEP_REPEAT,    /* from a short pattern that is laid out once: a scalar, or a broadcast row */
    RV_STEP_BAND,      /* from a transposed stream, several rows at a time */
    RV_STEP_PARAMETER, /* from a stepper's caller */
    RV_STEP_MAP,
    RV_STEP_CAST,
    RV_STEP_FIT
} rv_step_kind;

enum { RV_NO_STEP = -1 };

typedef struct rv_step {
    rv_step_kind kind;
    rv_dtype dtype;
    int in[3], arity;
    int guard; /* faults count only where this bool step is true */
    rv_op op;
    rv_map_kernel *kernel;
    const rv_stream *stream;
    char *pattern;
    int64_t span;          /* elements in the pattern or the band; the number of a parameter */
    const rv_array *value; /* what it computes, so that nothing is computed twice */
    int value_guard;       /* under which all of that was checked */
    const rv_node *node;   /* for messages */
    bool ends_sequence;    /* the sequence kernel can run it, with the absorbed steps that lead to it */
    bool absorbed, swapped;
    int links;
} rv_step;

/* A step's memory in one worker, and what is in it: a band's first position, or a repeated element's address. */
typedef struct rv_register {
    char *memory;
    intptr_t holds;
} rv_register;

/* The fault that unfused evaluation would meet first: the earliest element of the earliest step. */
typedef struct rv_fault {
    int step;
    int64_t position;
    uint64_t operands[2];
} rv_fault;

typedef struct rv_worker {
    _Alignas(RV_ALIGNMENT) const void **results;
    rv_register *registers;
    rv_fault fault;
} rv_worker;

struct rv_reader {
    const char *all; /* when there is nothing to run */
    rv_dtype dtype;
    int64_t size;
    int64_t row;   /* blocks that stay within rows this long are read in place */
    int64_t block; /* the most elements that a register holds */
    bool streams;  /* rv_read_into writes around the cache */
    const rv_convert_kernels *converts;
    rv_isa isa;
    const rv_move_kernels *moves;
    const rv_sequence_kernels *sequences;
    rv_step *steps;
    int step_count, worker_count;
    rv_worker *workers;
};

/* A reader of x broadcast to a shape. Only a stepper's may have parameters. */
rv_reader *rv_program_compile(rv_ctx *cx, rv_array *x, rv_dtype dtype, int rank, const int64_t *shape, int workers);
/* Runs one block, and returns its result, which is in `out` if that is given and the last step computes anything. */
const void *rv_program_run(const rv_reader *program, rv_worker *worker, int64_t start, int64_t count, void *out);
/* The best length for a block that begins at `start`. */
int64_t rv_program_block(const rv_reader *program, int64_t start, int64_t end);
/* Marks the sequences in a program, and describes the one that `step` ends for one block. */
void rv_program_link(rv_reader *program);
void rv_program_sequence(const rv_reader *program, rv_worker *worker, const rv_step *step, int64_t start, int64_t count,
                         rv_sequence *sequence);
/* Whether it is one sequence on long runs and scalars, so that no block waits in the cache for a later step. */
bool rv_program_is_one_pass(const rv_reader *program);
/* Called when a step has flagged a block, to note any fault that counts. */
void rv_program_find_fault(const rv_reader *program, rv_worker *worker, int step, int64_t start, int64_t count);
