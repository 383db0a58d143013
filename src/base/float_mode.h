/* The thread's floating-point mode: rounding, flushing to zero and traps. Ravel computes in the default one, whatever
 * its caller has set. The registers are read directly, since fegetenv costs more than a whole small call. */
#pragma once

#include <stdint.h>

/* The bits that differ from the default mode, which is therefore 0. The top bit is never set. */
typedef uint32_t rv_float_mode;

#if defined(__x86_64__)

/* The low half is MXCSR's control bits. The high half is the x87's rounding, which the C library's strtod follows. */
enum { RV_SSE_CONTROL = 0xffc0, RV_SSE_DEFAULT = 0x1f80, RV_X87_ROUNDING = 0x0c00 };

static inline rv_float_mode rv_get_float_mode(void) {
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    return ((sse & RV_SSE_CONTROL) ^ RV_SSE_DEFAULT) | (uint32_t)(x87 & RV_X87_ROUNDING) << 16;
}

static inline void rv_set_float_mode(rv_float_mode mode) {
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    sse = (sse & ~(uint32_t)RV_SSE_CONTROL) | ((mode & RV_SSE_CONTROL) ^ RV_SSE_DEFAULT);
    x87 = (uint16_t)((x87 & ~RV_X87_ROUNDING) | mode >> 16);
    __asm__ volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(sse), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

static inline rv_float_mode rv_get_float_mode(void) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (rv_float_mode)control;
}

static inline void rv_set_float_mode(rv_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

#elif defined(__arm__) && defined(__ARM_FP)

enum { RV_FPSCR_CONTROL = 0x07c09f00 }; /* the rest are flags */

static inline rv_float_mode rv_get_float_mode(void) {
    uint32_t status;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(status));
    return status & RV_FPSCR_CONTROL;
}

static inline void rv_set_float_mode(rv_float_mode mode) {
    uint32_t status;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(status));
    __asm__ volatile("vmsr fpscr, %0" : : "r"((status & ~(uint32_t)RV_FPSCR_CONTROL) | mode) : "memory");
}

#else /* Standard C knows only of rounding. */

#include <fenv.h>

static inline rv_float_mode rv_get_float_mode(void) { return (rv_float_mode)(fegetround() ^ FE_TONEAREST); }
static inline void rv_set_float_mode(rv_float_mode mode) { fesetround((int)mode ^ FE_TONEAREST); }

#endif

/* Returns the mode that it replaced. */
static inline rv_float_mode rv_use_default_float_mode(void) {
    rv_float_mode before = rv_get_float_mode();
    if (__builtin_expect(before != 0, 0)) rv_set_float_mode(0);
    return before;
}

static inline void rv_restore_float_mode(rv_float_mode before) {
    if (__builtin_expect(before != 0, 0)) rv_set_float_mode(before);
}
