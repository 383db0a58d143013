/* WebAssembly, by Emscripten: one thread. */
#include "base/os.h"

#ifdef __wasm__ /* other systems' linters lack the headers */
#include <emscripten/stack.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rv_os_cores(void) { return 1; }
uint64_t rv_os_memory(void) { return (uint64_t)2 << 30; } /* as far as Emscripten lets it grow */

rv_stack_bounds rv_os_stack(void) {
    uintptr_t bottom = emscripten_stack_get_end() + 1; /* it may end at address 0, which would say "unknown" */
    return (rv_stack_bounds){bottom, emscripten_stack_get_base() - bottom};
}

void rv_os_yield(void) {}
bool rv_os_random(uint64_t *bits) { return getentropy(bits, sizeof *bits) == 0; }

void *rv_os_allocate_huge(size_t bytes) { return malloc(bytes); }
void rv_os_free_huge(void *memory) { free(memory); }

const char *rv_os_find(const char *text, size_t bytes, const char *sought, size_t sought_bytes) {
    return memmem(text, bytes, sought, sought_bytes);
}
#endif
