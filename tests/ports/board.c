/* Starts a program on qemu's mps2-an500 board. newlib does the rest, and reaches the host's files by semihosting. */
#include <stddef.h>
#include <stdint.h>

extern char stack_top[] __asm__("__StackTop");
void start_newlib(void) __asm__("_start");
void *grow_heap(ptrdiff_t bytes) __asm__("_sbrk");

/* The heap is enough for newlib's files and numbers, and too small for a context to lean on. */
void *grow_heap(ptrdiff_t bytes) {
    static _Alignas(8) char heap[16 << 10];
    static ptrdiff_t used;
    if (bytes > (ptrdiff_t)sizeof heap - used) return (void *)-1; // NOLINT(performance-no-int-to-ptr)
    return heap + (used += bytes) - bytes;
}

/* newlib calls this weak hook after it has moved the stack to where the debugger suggests. */
__asm__(".global _stack_init\n.thumb_func\n_stack_init: ldr r3, =__StackTop\nmov sp, r3\nbx lr\n.ltorg");

static void reset(void) {
    *(volatile uint32_t *)0xe000ed88 |= 0xfU << 20; // NOLINT(performance-no-int-to-ptr): turns the FPU on
    __asm__ volatile("dsb\nisb");
    start_newlib();
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void);
} vectors = {stack_top, reset};
