/* Any bytes as a sound file. libsndfile is not instrumented, so this mostly tries the checks around it. */
#include "properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const rv_io_options options = {.format = RV_FORMAT_WAV};
    rv_ctx *cx = small_context();
    rv_array *sound = rv_load_memory(cx, data, size, &options);
    if (succeeded(cx, sound)) require_round_trip(cx, sound, rv_write_wav, &options);
    finish(cx);
    return 0;
}
