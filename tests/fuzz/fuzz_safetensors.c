/* Any bytes as a safetensors file. */
#include "properties.h"

#include <stdlib.h>
#include <string.h>

static void load(const void *file, size_t size) {
    const rv_io_options options = {.format = RV_FORMAT_SAFETENSORS};
    rv_ctx *cx = small_context();
    rv_array *value = rv_load_memory(cx, file, size, &options);
    /* Printing reads every member, and one of an unknown dtype fails only then. */
    if (succeeded(cx, value) && succeeded(cx, rv_to_json(cx, value)))
        require_round_trip(cx, value, rv_write_safetensors, &options);
    finish(cx);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t length = 0;
    load(data, size);
    /* Most changes to a header spoil its length, so try again with that mended. */
    const uint8_t *end = size > sizeof length ? memmem(data + sizeof length, size - sizeof length, "}}", 2) : NULL;
    if (!end) return 0;
    length = (uint64_t)(end + 2 - data) - sizeof length;
    char *mended = copy_of(data, size, 0);
    memcpy(mended, &length, sizeof length);
    load(mended, size);
    free(mended);
    return 0;
}
