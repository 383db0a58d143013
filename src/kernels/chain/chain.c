/* A group of up to 16 vectors goes through all the links before the next is loaded, which spreads the cost of
 * choosing each. A call first turns its links into steps, in which every operand looks alike: vectors found by a few
 * strides. So one body for each operation serves runs, single values and slots, and long rows and short ones. */
#include "kernels/chain.h"

#include "base/context.h"
#include "kernels/isa/chain.h"
#include "kernels/map/lift.h"

#include <stdlib.h>

/* The baseline is seldom used, and so is kept small. */
#if defined(RV_ISA_avx512)
enum { DOUBLINGS = 4, GROUP = 1 << DOUBLINGS };
#elif defined(RV_ISA_avx2) || defined(RV_ISA_neon)
enum { DOUBLINGS = 3, GROUP = 1 << DOUBLINGS };
#else
enum { DOUBLINGS = 2, GROUP = 1 << DOUBLINGS };
#endif

/* How a step's operand is held. A SINGLE one is the same vector for the whole group. */
typedef enum source { ABSENT, SINGLE, WHOLE, NARROW, SPACED, FROM_I16, FROM_U16, TRUTHS, SOURCES } source;

/* A step's code is an rv_link_op, on operands of the chain's own dtype, or one of these. */
enum {
    LOAD_FROM = RV_LINK_OPS,           /* plus a source */
    STAGE_FROM = LOAD_FROM + SOURCES,  /* plus a source: widens into the next step's place, and leaves x alone */
    ADD_NARROW = STAGE_FROM + SOURCES, /* these four spare the commonest operands their staging */
    SUB_NARROW,
    MUL_NARROW,
    ADD_NARROW_PRODUCT,
    ADD_SINGLE, /* and these spare them their loads, which bound a step's speed */
    SUB_SINGLE,
    SUB_FROM_SINGLE,
    MUL_SINGLE,
    MIN_SINGLE,
    MAX_SINGLE,
    MUL_HIGH_SINGLE,
    ADD_SCALED,
    ADD_NARROW_SCALED,
    ADD_SPACED_SCALED, /* these two only in 16 bits */
    SUB_SPACED,
    MUL_ADD, /* a multiplication, and the addition of a single value that follows it */
    MUL_ADD_SINGLES,
    STORE_NARROW,
    STORE_TRUTHS,
    STREAM,
    PREFETCH,
    UNSIGNED_MIN,
    UNSIGNED_MAX,
    UNSIGNED_LT,
    UNSIGNED_LE,
    UNSIGNED_GT,
    UNSIGNED_GE,
    UNSIGNED_SHIFT_RIGHT,
    UNSIGNED_STORE_NARROW,
    END,
    STRAIGHT, /* plus a code: the same, for vectors that lie end to end */
#define CODES_FOR(from) LOAD_##from = LOAD_FROM + from, STAGE_##from = STAGE_FROM + from
    CODES_FOR(NARROW),
    CODES_FOR(SPACED),
    CODES_FOR(FROM_I16),
    CODES_FOR(FROM_U16),
    CODES_FOR(TRUTHS)
#undef CODES_FOR
};

/* Vector k of a group lies past the first by the strides for the set bits of k. All are in bytes. A second operand is
 * the place of the step that follows, which is then skipped. */
typedef struct step {
    const void *label; /* that runs its code */
    char *data;
    union {
        int64_t row_step;
        rv_map_kernel *kernel; /* of a call */
    };
    u64 strides;         /* 16 bits each. They are read in one load, since scalar loads compete with the vectors'. */
    int32_t column_step; /* or the count of a shift */
    int32_t code;
} step;

INLINE step step_of(int code, void *data, int64_t row_step, int64_t column_step, const int64_t strides[DOUBLINGS]) {
    step made = {NULL, data, {row_step}, 0, (int32_t)column_step, code};
    FULLY_UNROLLED
    for (int k = 0; k < DOUBLINGS; k++) made.strides |= (u64)(u16)strides[k] << 16 * k;
    return made;
}

INLINE int64_t stride_in(u64 strides, int k) { return (i16)(strides >> 16 * k); }

/* A group doubles its columns `across` times, and then its rows. Where they run out it doubles onto itself, wholly or
 * in part, so it never passes an edge. */
typedef struct shape {
    int across;
    int64_t rows, columns;
    int64_t row_strides[DOUBLINGS], column_strides[DOUBLINGS]; /* in rows and elements */
} shape;

/* A value that is spread over a vector; or over one for each of a group's rows, if it has a row step. */
typedef struct single {
    char *const *data;
    int64_t row_step;
    vu8 *vectors;
    bool is_truth;
} single;

/* A step whose operand moves between runs. */
typedef struct mover {
    char *const *data;
    step *step;
} mover;

enum { STEPS_PER_LINK = 8, SPREAD_VECTORS = 2 * RV_CHAIN_LINKS, STAGES = 2, LINE = 64 };

typedef struct workspace {
    _Alignas(64) vu8 slots[RV_CHAIN_SLOTS + STAGES][GROUP];
    vu8 spread[SPREAD_VECTORS];
} workspace;

/* Its steps are followed by room for the other lists. */
typedef struct program {
    workspace *work;
    const rv_chain_link *links; /* only while it is being prepared */
    int link_count;
    rv_dtype dtype;
    int64_t rows, count;
    shape group;
    bool has_labels;
    int step_count, single_count, constant_count, mover_count, spread_count;
    single *singles, *constants;
    mover *movers;
    step steps[];
} program;

_Static_assert(sizeof(workspace) <= RV_CHAIN_WORK_BYTES && sizeof(program) + sizeof(step) <= 256 &&
                   STEPS_PER_LINK * sizeof(step) + 4 * sizeof(single) + 4 * sizeof(mover) <= 640,
               "the sizes in chain.h are too small");

INLINE vu8 spread_value(const single *operand, int64_t row, int width) {
    const char *value = *operand->data + row * operand->row_step;
    if (!operand->is_truth) return splat_element(value, width);
    return width == 2   ? (vu8)splat_u16(*value != 0)
           : width == 4 ? (vu8)splat_u32(*value != 0)
                        : (vu8)splat_u64(*value != 0);
}

INLINE void spread_constants(program *p, int width) {
    for (const single *s = p->constants; s < p->constants + p->constant_count; s++)
        *s->vectors = spread_value(s, 0, width);
}

INLINE void spread_singles(program *p, int64_t row, int width) {
    const int64_t *strides = p->group.row_strides + p->group.across;
    for (const single *s = p->singles; s < p->singles + p->single_count; s++)
        for (int k = 0; k < GROUP >> p->group.across; k++) {
            int64_t below = 0;
            for (int bit = 0; k >> bit; bit++) below += k >> bit & 1 ? strides[bit] : 0;
            s->vectors[k] = spread_value(s, row + below, width);
        }
}

/* The addresses of a group's vectors. */
typedef struct places {
    char *pairs[GROUP / 2];
    int64_t stride;
} places;

/* `known` is the bytes from each vector to the next in a straight step, and otherwise 0. */
INLINE places locate(const step *s, int64_t row, int64_t column, int known) {
    places group = {{s->data + row * s->row_step + column * s->column_step}, known ? known : stride_in(s->strides, 0)};
    FULLY_UNROLLED
    for (int k = 1; k < GROUP / 2; k++)
        group.pairs[k] = known ? group.pairs[0] + 2 * k * known
                               : group.pairs[k & (k - 1)] + stride_in(s->strides, 1 + __builtin_ctz(k));
    return group;
}

static bool is_straight(const step *s, int64_t lane_count) {
    const int64_t stride = s->column_step ? s->column_step * lane_count : VECTOR_BYTES;
    for (int k = 0; k < DOUBLINGS; k++)
        if (stride_in(s->strides, k) != stride << k) return false;
    return true;
}

INLINE char *place_of(places group, int k) { return group.pairs[k / 2] + (k % 2 ? group.stride : 0); }

/* Lanes of `width` bytes, saturated to one. Those of 8 must be truths. */
INLINE void store_bytes(places to, const vu8 *x, int width, bool straight) {
    const int part = VECTOR_BYTES / width;
    FULLY_UNROLLED
    for (int first = 0; first < GROUP; first += width) {
        vu8 wide[8];
        FULLY_UNROLLED
        for (int k = 0; k < width; k++) wide[k] = x[(first + k) % GROUP];
        const vu8 bytes = narrow_to_u8(wide, width);
        if (straight) *(vu8 *)place_of(to, first) = bytes;
        FULLY_UNROLLED
        for (int k = 0; k < (width < GROUP ? width : GROUP); k++)
            if (!straight) memcpy(place_of(to, first + k), (const char *)&bytes + k * part, part);
    }
}

#define T i16
#define UNSIGNED u16
#define HAS_STRAIGHT
#include "kernels/chain/type.inc"
#define T i32
#define UNSIGNED u32
#define HAS_CHECKS
#include "kernels/chain/type.inc"
#define T i64
#define UNSIGNED u64
#define HAS_CHECKS
#include "kernels/chain/type.inc"
#define T f32
#define HAS_STRAIGHT
#include "kernels/chain/type.inc"
#define T f64
#include "kernels/chain/type.inc"

#include "kernels/chain/steps.inc"

static bool run_prepared(void *prepared) {
    program *p = prepared;
    for (const mover *m = p->movers; m < p->movers + p->mover_count; m++) m->step->data = *m->data;
    if (rv_is_float(p->dtype)) return p->dtype == RV_F32 ? execute_f32(p) : execute_f64(p);
    return rv_width(p->dtype) == 2 ? execute_i16(p) : rv_width(p->dtype) == 4 ? execute_i32(p) : execute_i64(p);
}

static bool run_whole_vectors(rv_dtype dtype, const rv_chain_link *links, int length, int64_t rows, int64_t count) {
    workspace work;
    _Alignas(program) char prepared[256 + 640 * RV_CHAIN_LINKS];
    return prepare(prepared, &work, dtype, links, length, rows, count) && run_prepared(prepared);
}

/* Copies a short row to `padded`. The padding repeats its first element, and so adds no fault. */
static void pad_operand(rv_link_operand *operand, vu8 *padded, int64_t row, int64_t count, bool is_read) {
    if (!operand->data) return;
    char *from = (char *)operand->data + row * operand->row_step;
    const int width = (int)rv_width(operand->dtype), apart = operand->step;
    *operand = (rv_link_operand){apart ? (char *)padded : from, 0, operand->dtype, .step = apart != 0};
    if (!apart || !is_read) return;
    *padded = splat_element(from, width);
    if (apart == 1) *padded = load_first(from, count * width, *padded);
    for (int64_t i = 0; apart > 1 && i < count; i++) ((char *)padded)[i] = from[i * apart];
}

__attribute__((noinline)) static bool run_padded(rv_dtype dtype, const rv_chain_link *links, int length, int64_t row,
                                                 int64_t count) {
    rv_chain_link copies[RV_CHAIN_LINKS];
    memcpy(copies, links, (size_t)length * sizeof *links);
    vu8 padded[RV_CHAIN_LINKS][2];
    for (int i = 0; i < length; i++) {
        const int arity = rv_link_arity(links[i].op);
        if (arity > 0) pad_operand(&copies[i].a, &padded[i][0], row, count, links[i].op != RV_LINK_STORE);
        if (arity > 1) pad_operand(&copies[i].b, &padded[i][1], row, count, true);
    }
    bool faulted = run_whole_vectors(dtype, copies, length, 1, VECTOR_BYTES >> rv_width_index(dtype));
    for (int i = 0; i < length; i++) {
        const rv_link_operand *to = &links[i].a;
        if (links[i].op == RV_LINK_STORE && to->data)
            store_first((char *)to->data + row * to->row_step, count * rv_width(to->dtype), padded[i][0]);
    }
    return faulted;
}

static bool run(rv_dtype dtype, const rv_chain_link *links, int length, int64_t rows, int64_t count) {
    if (rows == 0 || count == 0 || length == 0) return false;
    if (count * rv_width(dtype) >= VECTOR_BYTES) return run_whole_vectors(dtype, links, length, rows, count);
#if VECTOR_BYTES > 16 && defined(__x86_64__)
    /* Narrower vectors may fit. */
    if (count * rv_width(dtype) >= 16)
        return (VECTOR_BYTES == 64 ? &rv_chain_avx2 : &rv_chain_baseline)->run(dtype, links, length, rows, count);
#endif
    bool faulted = false;
    for (int64_t row = 0; row < rows; row++) faulted |= run_padded(dtype, links, length, row, count);
    return faulted;
}

const rv_chain_kernels RV_KERNELS(chain) = {run, prepare, run_prepared};
