#include "base/cpu.h"
#include "base/os.h"
#include "base/stack_wasm.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

const char *rv_isa_name(rv_isa isa) { return (const char *const[]){"baseline", "avx2", "avx512", "neon"}[isa]; }

bool rv_isa_runs(rv_isa isa) {
#if defined(__x86_64__) && !defined(RV_ONLY_BASELINE)
    /* Each -m flag that cmake/core.cmake gives the kernels is checked here, and VNNI, which they use in assembly. */
    __builtin_cpu_init(); /* a program's constructors may run before the compiler's own */
    if (isa == RV_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
               __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#ifndef RV_WITHOUT_AVX512
    /* The first CPUs with AVX-512 lack VBMI2, and slow their clocks for wide vectors. */
    if (isa == RV_ISA_AVX512)
        return rv_isa_runs(RV_ISA_AVX2) && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
               __builtin_cpu_supports("avx512vnni");
#endif
#elif defined(__aarch64__) && !defined(RV_ONLY_BASELINE)
    if (isa == RV_ISA_NEON) return true;
#endif
    return isa == RV_ISA_BASELINE;
}

rv_isa rv_isa_choose(void) {
    const char *cap = getenv("RAVEL_ISA");
    int isa = RV_ISA_COUNT - 1;
    while (cap && *cap && strcmp(cap, rv_isa_name(isa)) != 0)
        if (--isa < 0) return RV_ISA_COUNT;
    while (!rv_isa_runs(isa)) isa--;
    return isa;
}

int rv_machine_threads(void) {
    const char *asked = getenv("RAVEL_THREADS");
    if (asked && *asked) {
        char *end = NULL;
        long count = strtol(asked, &end, 10);
        return *end || count < 1 || count > INT32_MAX ? 0 : (int)count;
    }
    return rv_os_cores();
}

size_t rv_machine_memory(void) {
    uint64_t limit = rv_os_memory();
    return limit < SIZE_MAX ? (size_t)limit : SIZE_MAX;
}

typedef struct stack_end {
    uintptr_t bottom, reserve;
} stack_end;

__attribute__((cold, noinline)) static stack_end find_stack_end(void) {
    enum { RESERVE = 128 << 10 }; /* enough for any work between two checks */
    rv_stack_bounds stack = rv_os_stack();
    if (!stack.bottom) return (stack_end){1, 0};
    return (stack_end){stack.bottom, stack.bytes / 2 < RESERVE ? stack.bytes / 2 : RESERVE};
}

bool rv_stack_is_low(void) {
    static RV_THREAD_LOCAL stack_end end;
    if (!end.bottom) end = find_stack_end();
#ifdef __wasm__
    if (rv_engine_stack_is_low()) return true;
#endif
    return (uintptr_t)__builtin_frame_address(0) - end.bottom < end.reserve;
}
