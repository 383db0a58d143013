/* A chain takes a running value through a list of links while it stays in registers, so that a formula costs one pass
 * over its operands. It begins with a load. Stores may come anywhere, and a store to a slot keeps a value for later
 * links, so a whole expression of one dtype is a single chain. Results have the bits of the map kernels. */
#pragma once

#include "kernels/rule.h"

/* A build for size does each map by itself. */
#ifdef RV_FOR_SIZE
#define RV_HAS_CHAINS 0
#else
#define RV_HAS_CHAINS 1
#endif

enum { RV_CHAIN_LINKS = 48, RV_CHAIN_SLOTS = 8, RV_CHAIN_WORK_BYTES = 16 << 10 };

static inline int64_t rv_prepared_chain_bytes(int length) { return 256 + 640 * (int64_t)length; }

/* What a link makes of the running value x, given its operands a and b. Integers wrap unless the link is checked.
 *
 * A comparison gives a truth, which is the integer 0 or 1 even among floats. So does an operand of dtype bool. */
typedef enum rv_link_op {
    RV_LINK_LOAD,  /* a */
    RV_LINK_STORE, /* x, which it also writes to a */
    RV_LINK_ADD,
    RV_LINK_SUB,
    RV_LINK_SUB_FROM, /* a - x */
    RV_LINK_MUL,
    RV_LINK_ADD_PRODUCT, /* x + a * b, rounded twice */
    RV_LINK_SUB_PRODUCT, /* x - a * b */
    RV_LINK_MIN,
    RV_LINK_MAX,
    RV_LINK_SQUARE,
    RV_LINK_NEG,
    RV_LINK_ABS,
    RV_LINK_EQ,
    RV_LINK_NE,
    RV_LINK_LT, /* x < a */
    RV_LINK_LE,
    RV_LINK_GT,
    RV_LINK_GE,
    RV_LINK_CHOOSE, /* x ? a : b, where x is a truth */
    RV_LINK_AND,    /* of the bits of integers or truths */
    RV_LINK_OR,
    RV_LINK_XOR,
    /* For floats. */
    RV_LINK_DIV,
    RV_LINK_DIV_INTO, /* a / x */
    RV_LINK_SQRT,
    RV_LINK_CALL, /* `kernel` on x */
    /* For integers, unchecked, by one value for all rows. */
    RV_LINK_SHIFT_LEFT,
    RV_LINK_SHIFT_RIGHT,
    /* For u16 and u32. */
    RV_LINK_MUL_HIGH,
    /* For i32 and i64. */
    RV_LINK_CHECKED_ADD,
    RV_LINK_CHECKED_SUB,
    RV_LINK_CHECKED_SUB_FROM,
    RV_LINK_CHECKED_MUL,
    RV_LINK_CHECKED_NEG,
    RV_LINK_CHECKED_ABS,
    RV_LINK_OPS
} rv_link_op;

typedef struct rv_link_operand {
    void *data;       /* NULL for a slot */
    int64_t row_step; /* in bytes */
    rv_dtype dtype;   /* see rv_chain_reads and rv_chain_writes */
    uint8_t step; /* in elements: 1 for a run, 0 for a single value in each row, or 3 or 4 for a channel of pixels */
    uint8_t slot;
    bool far;     /* it is part of a run too long for the nearer caches, and is prefetched */
    bool streams; /* whole lines are stored around the cache, so the task must end with the move kernels' `fence` */
    char *const *moves; /* NULL, or where `data` is to be found each time that a prepared chain runs */
} rv_link_operand;

typedef struct rv_chain_link {
    rv_link_op op;
    rv_link_operand a, b;
    rv_map_kernel *kernel;
} rv_chain_link;

typedef struct rv_chain_kernels {
    /* Runs up to RV_CHAIN_LINKS links on `rows` rows of `count` elements, and returns whether a checked one faulted.
     * Some elements are computed twice, so what a link stores to must overlap no other operand. Rows of under 64
     * bytes of `dtype` may be slow. */
    bool (*run)(rv_dtype dtype, const rv_chain_link *links, int length, int64_t rows, int64_t count);
    /* The same in two parts, for a chain that runs on one tile after another. `prepared` has room for
     * rv_prepared_chain_bytes, and `work` for RV_CHAIN_WORK_BYTES, aligned to 64, which chains may share. Shifts must
     * not move. False if the rows are too short to be worth it. */
    bool (*prepare)(void *prepared, void *work, rv_dtype dtype, const rv_chain_link *links, int length, int64_t rows,
                    int64_t count);
    bool (*run_prepared)(void *prepared);
} rv_chain_kernels;
RV_DECLARE_KERNELS(chain)

static inline int rv_link_arity(rv_link_op op) {
    switch (op) {
    case RV_LINK_SQUARE:
    case RV_LINK_NEG:
    case RV_LINK_ABS:
    case RV_LINK_SQRT:
    case RV_LINK_CALL:
    case RV_LINK_CHECKED_NEG:
    case RV_LINK_CHECKED_ABS: return 0;
    case RV_LINK_ADD_PRODUCT:
    case RV_LINK_SUB_PRODUCT:
    case RV_LINK_CHOOSE: return 2;
    default: return 1;
    }
}

/* Chains work in f32, f64 and the integers of 16 bits or more. */
static inline bool rv_chain_has(rv_dtype dtype, rv_link_op op) {
    const bool floats = dtype == RV_F32 || dtype == RV_F64, integers = rv_is_integer(dtype) && rv_width(dtype) > 1;
    switch (op) {
    case RV_LINK_DIV:
    case RV_LINK_DIV_INTO:
    case RV_LINK_CALL:
    case RV_LINK_SQRT: return floats;
    case RV_LINK_SHIFT_LEFT:
    case RV_LINK_SHIFT_RIGHT: return integers;
    case RV_LINK_MUL_HIGH: return dtype == RV_U16 || dtype == RV_U32;
    case RV_LINK_CHECKED_ADD:
    case RV_LINK_CHECKED_SUB:
    case RV_LINK_CHECKED_SUB_FROM:
    case RV_LINK_CHECKED_MUL:
    case RV_LINK_CHECKED_NEG:
    case RV_LINK_CHECKED_ABS: return dtype == RV_I32 || dtype == RV_I64;
    default: return floats || integers;
    }
}

/* Whether a chain in `dtype` takes such an operand. Narrower runs are widened as they are loaded. */
static inline bool rv_chain_reads(rv_dtype dtype, rv_dtype from, int step) {
    if (from == dtype || from == RV_BOOL) return step == 0 || step == 1;
    if (from == RV_U8) return rv_width(dtype) < 8 && (step == 1 || step == 3 || step == 4);
    if (step != 1) return false;
    if (from == RV_I16 || from == RV_U16) return rv_width(dtype) == 4 && rv_holds(dtype, from);
    return (from == RV_F32 && dtype == RV_F64) || (from == RV_I32 && dtype == RV_I64);
}

/* Whether it stores to such a run. Numbers are narrowed as by rv_cast, and only a truth may be stored as a bool. */
static inline bool rv_chain_writes(rv_dtype dtype, rv_dtype to) {
    return to == dtype || to == RV_BOOL || (to == RV_U8 && rv_width(dtype) < 8) || (to == RV_F32 && dtype == RV_F64);
}
