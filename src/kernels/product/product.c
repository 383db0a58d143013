/* The product kernel, specialised by inlining on each pair of fold and term. Integers and bools run as floats, when
 * ops/product/pair.c can prove that exact. */
#include "kernels/product.h"

#include "kernels/isa/product.h"

#include <math.h>

/* A tile of sums stays in registers: three quarters of them for multiply-adds, and half for the terms that need
 * temporaries. */
enum { TILE_VECTORS = VECTOR_REGISTERS / 8, TALL_TILE = 6, SHORT_TILE = 4, PANEL_BYTES = TILE_VECTORS * VECTOR_BYTES };

/* How many rows of a matrix are read at once against a vector. */
enum { STREAMS = 4 };
/* How many bytes ahead each of those is fetched, and how many rows ahead a matrix that is being packed. */
enum { FETCH_AHEAD = 1024, PACK_AHEAD = 4, CACHE_LINE = 64 };
/* The depth from which a lone dot product is worth a loop of its own. */
enum { LONG_DOT = 256 };
/* How many short rows are swept at a time, so that they stay in L1. */
enum { SHORT_ROWS = 64 };

#define UNROLLED _Pragma("GCC unroll 16")

#define PAIRS(X)                                                                                                       \
    X(ADD, MUL)                                                                                                        \
    X(ADD, DISTANCE)                                                                                                   \
    X(ADD, SQUARED_DISTANCE)                                                                                           \
    X(ADD, EQ)                                                                                                         \
    X(ADD, NE)                                                                                                         \
    X(MIN, ADD)                                                                                                        \
    X(MIN, MAX)                                                                                                        \
    X(MIN, EQ)                                                                                                         \
    X(MAX, ADD)                                                                                                        \
    X(MAX, MUL)                                                                                                        \
    X(MAX, MIN)                                                                                                        \
    X(MAX, DISTANCE)

typedef struct pair {
    rv_term_fold fold;
    rv_term term;
    bool keeps_nan, is_ordinary;
} pair;

/* The ordinary matrix product, which alone is worth the code for every unrolling. */
INLINE bool multiplies(pair how) { return how.is_ordinary; }

/* Where size matters more, the other pairs share one copy of each form, which tests `how` as it goes. */
#ifdef RV_SELDOM_RUN
#define SHARES_CODE(how) (!multiplies(how))
#else
#define SHARES_CODE(how) false
#endif
#define DEFINE_SHARED(form)                                                                                            \
    __attribute__((noinline)) UNUSED static void TYPED(shared_##form)(pair how, const rv_product_block *block) {       \
        how.is_ordinary = false; /* so that the compiler knows */                                                      \
        TYPED(form)(how, block);                                                                                       \
    }

#define PAIR(fold, term, keeps_nan)                                                                                    \
    ((pair){RV_TERMS_##fold, RV_TERM_##term, keeps_nan,                                                                \
            RV_TERMS_##fold == RV_TERMS_ADD && RV_TERM_##term == RV_TERM_MUL})

#define DEFINE_FORM(form, how, name)                                                                                   \
    static void TYPED(name)(const rv_product_block *block) {                                                           \
        SHARES_CODE(how) ? TYPED(shared_##form)(how, block) : TYPED(form)(how, block);                                 \
    }
#define DEFINE_DOTS(how, name, group)                                                                                  \
    static void TYPED(group)(const rv_product_block *block, T *out, const T *x, const T *y, int64_t gap) {             \
        TYPED(dot_group)(how, block, out, x, y, gap);                                                                  \
    }                                                                                                                  \
    static void TYPED(name)(const rv_product_block *block) {                                                           \
        if (multiplies(how))                                                                                           \
            TYPED(dots)(how, block);                                                                                   \
        else if (SHARES_CODE(how))                                                                                     \
            TYPED(shared_dots)(how, block);                                                                            \
        else                                                                                                           \
            TYPED(dots_by)((how).fold, TYPED(group), block);                                                           \
    }
#define DEFINE_FORMS(fold, term)                                                                                       \
    DEFINE_FORM(tiles, PAIR(fold, term, false), tiles_##fold##_##term)                                                 \
    DEFINE_FORM(sweep, PAIR(fold, term, true), sweep_##fold##_##term)                                                  \
    DEFINE_DOTS(PAIR(fold, term, true), dots_##fold##_##term, group_##fold##_##term)

#define T f32
#include "kernels/product/forms.inc"
#undef T
#define T f64
#include "kernels/product/forms.inc"
#undef T
#include "kernels/product/narrow.inc"

static void pack(void *to, int64_t depth, const void *from, int64_t row_step, int64_t rows, int64_t row_bytes) {
    for (int64_t row = 0; row < rows; row++) {
        char *panel = (char *)to + row * PANEL_BYTES;
        const char *source = (const char *)from + row * row_step;
        int64_t left = row_bytes;
        for (; left >= PANEL_BYTES; left -= PANEL_BYTES, source += PANEL_BYTES, panel += depth * PANEL_BYTES) {
            UNROLLED for (int at = 0; at < PANEL_BYTES; at += CACHE_LINE)
                __builtin_prefetch(source + PACK_AHEAD * row_step + at);
            UNROLLED for (int v = 0; v < TILE_VECTORS; v++)((vu8 *)panel)[v] = ((const vu8 *)source)[v];
        }
        if (left == 0) continue;
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++)((vu8 *)panel)[v] = (vu8){0};
        UNROLLED for (int size = PANEL_BYTES / 2, done = 0; size >= (int)sizeof(f32); size /= 2) {
            if (left & size) memcpy(panel + done, source + done, size);
            done += (int)left & size;
        }
    }
}

#define FORMS_OF(fold, term, type)                                                                                     \
    [RV_TERMS_##fold][RV_TERM_##term] = {tiles_##fold##_##term##_##type, sweep_##fold##_##term##_##type,               \
                                         dots_##fold##_##term##_##type},
#define F32_FORMS(fold, term) FORMS_OF(fold, term, f32)
#define F64_FORMS(fold, term) FORMS_OF(fold, term, f64)

const rv_product_kernels RV_KERNELS(product) = {
    {{PAIRS(F32_FORMS)}, {PAIRS(F64_FORMS)}}, {NARROW_DTYPES(NARROW_FORMS)}, VECTOR_BYTES, PANEL_BYTES, pack};
