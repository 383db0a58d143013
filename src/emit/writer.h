/* A plan as C. Each nest is a function, in which each instruction is a line. Sizes are all constants.
 *
 * One loop of a nest, or a few, run in lanes: their positions are taken a tile at a time, by plain loops over `k` that
 * a compiler turns into vector code. Every tile is whole, since the last steps back over the one before it. A tile
 * takes several such loops, its segments, if it has inner loops or steps that compilers do not put in vectors. Values
 * pass between segments in arrays.
 *
 *   manners.c        how each loop is run      values.c   positions, loads and stores
 *   loops.c          questions about loops     maps.c     calls of rules
 *   nest.c           loops and segments        casts.c    conversions
 *   order.c          which loops go inside     folds.c    totals, scans and carries
 *   passes.c         memory, and kept rows     pairs.c    one kind of gather
 *   instructions.c   which file writes each    tiles.c    loads that x86 is helped with */
#pragma once

#include "emit/excerpts.h"
#include "run/compiled.h"

typedef struct rv_stage_note {
    const char *name;
    bool is_number; /* its one element is written into the code */
    bool is_table;  /* it is a constant array of the file's */
    int channel_of; /* one more than the stage whose memory it is read through, or 0 */
    int64_t first;  /* where the element at position 0 is in either */
    bool is_in_work;
    int64_t offset; /* of its rows or elements there */
} rv_stage_note;

typedef struct rv_writer {
    rv_ctx *cx;
    const rv_bound_plan *bound;
    rv_excerpts *excerpts;
    rv_page *code, *helpers;
    const char *prefix; /* of the names in a file with several plans */
    const char *source; /* for comments, or NULL */
    bool is_hosted;     /* the library runs it, and shares each pass among threads */
    int x86_bytes;      /* in a vector, if it is built here and now for AVX2 or AVX-512; or else 0 */
    rv_stage_note *stages;
    int64_t work_bytes, zeroed_bytes;
} rv_writer;

typedef enum rv_manner { RV_PLAIN_LOOP, RV_LANE_LOOP, RV_UNROLLED_LOOP, RV_KEY_LOOP } rv_manner;

typedef struct rv_loop_note {
    rv_manner manner; /* an unrolled loop is inside a segment. A key is a parameter, and no loop. */
    int64_t extent;
    int tile;
    bool is_read;
    bool widens; /* its bytes are widened apart, so a tile is one vector of them */
    bool skips;  /* some step must not take a position twice */
} rv_loop_note;

/* A nest is written twice. The first time finds out how each value is used, and that text is thrown away. */
typedef struct rv_value_note {
    rv_element number;
    bool is_number, takes_vectors;
    bool is_used, is_kept; /* in an array, for other segments */
    int block, level, segment, scope;
    const char *stand_in;   /* to be written for it, or NULL */
    const char *fault_type; /* of the variable that its faults gather in, or NULL */
} rv_value_note;

typedef struct rv_nest_writer {
    rv_writer *w;
    rv_ctx *cx;
    rv_page *page;
    const rv_plan *plan;
    const int64_t *sizes;
    const rv_nest *nest;
    const rv_loop *loops;
    const rv_instruction *instructions;
    rv_loop_note loop_notes[RV_MOST_LOOPS];
    rv_value_note *values;
    bool *reads; /* by stage */
    int split;   /* the loop that threads share, or RV_NONE */
    int segment; /* being written, or 0 */
    int block;   /* the run of statements, between loops, that it is in */
    int scope;   /* the segment or plain loop */
    int next_number;
    uint64_t left_out;  /* loops that positions are written without */
    bool at_first_lane; /* positions are those of the start of the tile */
} rv_nest_writer;

#define LONG(x) ((long long)(x))

/* order.c: the plan, or a copy that serves for this nest alone. The frame owns it. */
const rv_plan *rv_with_loops_in_order(rv_ctx *cx, const rv_plan *plan, const rv_nest *nest);

/* manners.c */
void rv_choose_manners(rv_nest_writer *n);
void rv_choose_tiles(rv_nest_writer *n);

/* loops.c */
/* The loop of lanes among these, or RV_NONE. */
int rv_lanes_among(const rv_nest_writer *n, uint64_t loops);
int64_t rv_step_along(const rv_nest_writer *n, rv_position position, int loop);
/* Whether no computed value is part of it. */
bool rv_is_direct(const rv_nest_writer *n, rv_position at);
/* The loops that those values depend on. */
uint64_t rv_indirect_loops(const rv_nest_writer *n, rv_position at);
bool rv_unrolls_all_inside(const rv_nest_writer *n, int loop);
bool rv_gathers_along(const rv_nest_writer *n, const rv_instruction *load, int loop);
/* Whether it runs through an array that is too large for the nearer caches, directly in this loop. */
bool rv_streams_along(const rv_nest_writer *n, const rv_instruction *access, int loop);
/* Whether a fold's own steps must come one after another. */
bool rv_folds_in_order(const rv_instruction *fold);

/* instructions.c */
/* Fills in what is known before anything is written. */
void rv_study_values(rv_nest_writer *n);
void rv_write_instruction(rv_nest_writer *n, int value);

/* values.c */
static inline bool rv_takes_vectors(const rv_nest_writer *n, const rv_instruction *instruction) {
    return n->values[instruction - n->instructions].takes_vectors;
}
/* Whether it is written wherever it is used, with no line of its own. */
bool rv_is_written_in_place(const rv_nest_writer *n, int value);
const char *rv_value_text(rv_nest_writer *n, int value);
const char *rv_load_text(rv_nest_writer *n, const rv_instruction *load);
/* The element of the first lane of the tile. */
const char *rv_first_load_text(rv_nest_writer *n, const rv_instruction *load);
const char *rv_loop_text(rv_nest_writer *n, int loop);
const char *rv_position_text(rv_nest_writer *n, rv_position position);
/* The variable for an instruction's faults. An unsigned one has them in its top bit, and an int in any. */
const char *rv_fault_text(rv_nest_writer *n, int value, const char *type);
void rv_note_place(rv_nest_writer *n, int value);
void rv_define(rv_nest_writer *n, int value, const char *expression);
void rv_write_fetch(rv_nest_writer *n, int value);
void rv_write_store(rv_nest_writer *n, const rv_instruction *store);
/* Asks for the memory that later tiles of a loop will read or write. */
void rv_write_look_ahead(rv_nest_writer *n, int loop);

/* casts.c */
void rv_write_cast(rv_nest_writer *n, int value);
const char *rv_cast_text(rv_nest_writer *n, const char *x, rv_dtype from, rv_dtype to);
const char *rv_limit_text(rv_ctx *cx, rv_dtype dtype, bool is_greatest);
const char *rv_float_text(rv_ctx *cx, double value, rv_dtype dtype);

/* maps.c */
void rv_write_map(rv_nest_writer *n, int value);
bool rv_rule_takes_vectors(const rv_nest_writer *n, const rv_instruction *map);
/* A rule that takes vectors, on a whole tile. */
void rv_write_on_tile(rv_nest_writer *n, int value);
/* Defines the constant factors that the compiler is not to see. */
void rv_write_factors(rv_nest_writer *n);

/* pairs.c: a load that takes each element twice, for a whole tile. It declares its own array. */
bool rv_reads_pairs(const rv_nest_writer *n, const rv_instruction *load);
void rv_write_pairs(rv_nest_writer *n, int value);

/* tiles.c: arrays that stand in for some loads, at the start of each tile of a loop. */
void rv_choose_widening(rv_nest_writer *n);
void rv_write_tile_loads(rv_nest_writer *n, int loop);

/* folds.c, in the order in which they come. */
void rv_declare_fold(rv_nest_writer *n, int value);
void rv_begin_fold(rv_nest_writer *n, int value);
void rv_write_fold_step(rv_nest_writer *n, int value);
void rv_end_tile_of_fold(rv_nest_writer *n, int value);
void rv_finish_fold(rv_nest_writer *n, int value);
/* The bytes that it keeps for each lane of a loop. */
int64_t rv_fold_bytes(const rv_nest_writer *n, int value, int loop);

/* nest.c. Threads may share its positions in `parts` of `step`, of which the last runs on to `end`. */
typedef struct rv_sharing {
    int64_t parts, step, end;
} rv_sharing;
rv_sharing rv_write_nest(rv_writer *w, int nest);
const char *rv_nest_name(const rv_writer *w, int nest);

/* passes.c */
/* Gives names to the stages that have none, and places in the work memory. */
void rv_lay_out(rv_writer *w);
static inline bool rv_is_in_state(const rv_writer *w, int stage) {
    return w->bound->plan->stages[stage].keeping != RV_UNKEPT && !w->stages[stage].is_number &&
           !w->stages[stage].is_table && !w->stages[stage].channel_of;
}
/* The type that holds the arrays of a plan. */
void rv_write_state_type(rv_writer *w);
/* Points the state `s` at what is in `work`. */
void rv_write_work_pointers(rv_writer *w);
/* The functions that fetch the rows that a pass reads. */
void rv_write_rows(rv_writer *w, int pass);
/* False if it has a sum that is too long for the C that would be written. */
bool rv_can_write(const rv_bound_plan *bound);
