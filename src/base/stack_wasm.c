/* WebAssembly has two stacks. C's, in memory, has only the variables whose addresses are taken. The rest is on the
 * engine's, which a program cannot see, and whose end is an exception that no C code survives. So a deep recursion
 * sends a scout ahead now and then, under a `try`, and stops if that does not come back. */
#include "base/stack_wasm.h"

#ifdef __wasm__ /* other systems' linters lack the headers */
#include <emscripten/em_js.h>
#include <emscripten/em_macros.h>
#include <emscripten/stack.h>
#include <stdint.h>

enum {
    SHALLOW = 48 << 10, /* bytes of C's stack that need no scout */
    STRIDE = 12 << 10,  /* those between two scouts */
    ROOM = 160 << 10,   /* of the engine's: for a stride, and for any work between two checks */
    HELD = 64
};

/* Values that outlive a call have to be on the stack, however the engine compiles this. */
EMSCRIPTEN_KEEPALIVE void rv_scout(int bytes) { // NOLINT(misc-no-recursion)
    static volatile uint64_t source[HELD];
    uint64_t held[HELD];
#pragma clang loop unroll(full)
    for (int i = 0; i < HELD; i++) held[i] = source[i];
    if (bytes > 0) rv_scout(bytes - (int)sizeof held);
#pragma clang loop unroll(full)
    for (int i = 0; i < HELD; i++) source[i] = held[i];
}

// clang-format off
EM_JS(bool, rv_scout_returns, (int bytes), {
    try { _rv_scout(bytes); } catch { return false; }
    return true;
})
// clang-format on

bool rv_engine_stack_is_low(void) {
    static uintptr_t shallowest; /* since the last scout */
    uintptr_t depth = emscripten_stack_get_base() - emscripten_stack_get_current();
    if (depth > SHALLOW && depth > shallowest + STRIDE) {
        if (!rv_scout_returns(ROOM)) return true;
        shallowest = depth;
    }
    if (depth < shallowest) shallowest = depth;
    return false;
}
#endif
