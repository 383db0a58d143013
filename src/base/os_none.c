/* No operating system: one thread, and only the C library. */
#include "base/os.h"

#include <stdlib.h>
#include <string.h>

int rv_os_cores(void) { return 1; }
uint64_t rv_os_memory(void) { return UINT64_MAX; }

/* The linker scripts of Arm's CMSIS define these. */
extern char stack_bottom[] __asm__("__StackLimit") __attribute__((weak));
extern char stack_top[] __asm__("__StackTop") __attribute__((weak));

rv_stack_bounds rv_os_stack(void) {
    return (rv_stack_bounds){(uintptr_t)stack_bottom, (uintptr_t)stack_top - (uintptr_t)stack_bottom};
}

void rv_os_yield(void) {}

bool rv_os_random(uint64_t *bits) {
    *bits = 0;
    return false;
}

void *rv_os_allocate_huge(size_t bytes) { return malloc(bytes); }
void rv_os_free_huge(void *memory) { free(memory); }

const char *rv_os_find(const char *text, size_t bytes, const char *sought, size_t sought_bytes) {
    return memmem(text, bytes, sought, sought_bytes);
}
