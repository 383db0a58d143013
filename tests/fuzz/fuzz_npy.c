/* Any bytes as a .npy file. */
#include "properties.h"

#include <stdlib.h>
#include <string.h>

static void load(const void *file, size_t size) {
    const rv_io_options options = {.format = RV_FORMAT_NPY};
    rv_ctx *cx = small_context();
    rv_array *value = rv_load_memory(cx, file, size, &options);
    if (succeeded(cx, value)) require_round_trip(cx, value, rv_write_npy, &options);
    finish(cx);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { LENGTH_AT = 8, HEADER_AT = 10 };
    load(data, size);
    /* Most changes to a header spoil its length, so try again with that mended. */
    const uint8_t *newline = size > HEADER_AT ? memchr(data + HEADER_AT, '\n', size - HEADER_AT) : NULL;
    if (!newline) return 0;
    char *mended = copy_of(data, size, 0);
    memcpy(mended + LENGTH_AT, &(uint16_t){(uint16_t)(newline + 1 - data - HEADER_AT)}, sizeof(uint16_t));
    load(mended, size);
    free(mended);
    return 0;
}
