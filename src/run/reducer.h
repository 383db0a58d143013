/* A reducer says how one associative fold runs on one dtype: its kernels, its first totals, and how totals end as
 * results. */
#pragma once

#include "graph/node.h"
#include "kernels/fold.h"

typedef enum rv_extra { RV_NO_EXTRA, RV_UNWANTED, RV_HIGH_WORD, RV_ESTIMATE, RV_POSITION } rv_extra;

/* One element of any dtype. */
typedef union rv_element {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} rv_element;

typedef struct rv_reducer {
    const rv_folder *folder; /* NULL for a float sum, which has kernels/sum.h */
    uint64_t flip;
    rv_isa isa;
    rv_dtype input, total, result;
    rv_extra extra;
    rv_element first_total, first_extra;
    bool ends_on_true;  /* nothing can change a total once it is true */
    bool ends_on_false; /* or false */
} rv_reducer;

/* For items of `dtype`. Only an integer sum that `may_overflow` needs 128 bits, unless its result is a float. `by_rows`
 * promises that only the folder's `rows` and `merge` will be called. */
rv_reducer rv_choose_reducer(rv_isa isa, rv_folding folding, rv_dtype dtype, rv_dtype result, bool may_overflow,
                             bool by_rows);
/* Its part for a minimum or maximum, from a table of folders by dtype. */
void rv_choose_extreme(rv_reducer *reducer, const rv_folder *const *folders, rv_dtype dtype, bool least);

void rv_begin_totals(const rv_reducer *reducer, rv_totals totals, int64_t count);
/* Spoils the totals. False if an integer does not fit. */
bool rv_finish_totals(const rv_reducer *reducer, void *out, rv_totals totals, int64_t count);

static inline rv_totals rv_totals_from(const rv_reducer *reducer, rv_totals totals, int64_t index) {
    return (rv_totals){(char *)totals.values + index * rv_width(reducer->total), totals.extras + index};
}
