/* The ordinary product of i8 or u8 matrices, in i32, by the CPU's dot products. Sums wrap, so a result is exact if it
 * fits. */
#pragma once

#include "kernels/product.h"

enum {
    RV_BYTE_TILE_DEPTH = 576, /* the most for `tiles` */
    RV_BYTE_DOT_DEPTH = 8256, /* and for `dots` */
    RV_BYTE_DEPTH_STEP = 64,  /* a panel's depth is rounded up to this */
    RV_BYTE_TILE_ROWS = 96    /* a multiple of the rows in every tile */
};

typedef struct rv_byte_mode {
    bool a_is_signed, b_is_signed;
} rv_byte_mode;

typedef void rv_byte_kernel(const rv_product_block *block, rv_byte_mode mode);

/* All NULL in an instruction set that multiplies floats as fast. The others need rv_has_byte_dots. */
typedef struct rv_byte_product_kernels {
    /* As in product.h, but they write only the block's own columns, and take any depth up to their limit. */
    rv_byte_kernel *tiles, *dots;
    /* Packs `rows` rows of b into panels of `depth` rows, at `out` in the first. Only the last call for a block may
     * have a number of rows that is no multiple of 4. */
    rv_byte_kernel *pack;
    int64_t panel_columns, panel_bytes; /* of one row */
} rv_byte_product_kernels;
RV_DECLARE_KERNELS(byte_product)
