#include "base/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *rv_isa_name(rv_isa isa) { return (const char *const[]){"baseline", "avx2", "avx512", "neon"}[isa]; }

bool rv_isa_runs(rv_isa isa) {
#if defined(__x86_64__)
    if (isa == RV_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    /* The first CPUs with AVX-512 lack VBMI2, and slow their clocks for wide vectors. */
    if (isa == RV_ISA_AVX512)
        return rv_isa_runs(RV_ISA_AVX2) && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
               __builtin_cpu_supports("avx512vbmi2");
#elif defined(__aarch64__)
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
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

/* A control group is bound by its own limit and by that of each group above it. */
static uint64_t group_limit(const char *root, char *group, const char *setting, uint64_t limit) {
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char text[1024];
        snprintf(text, sizeof text, "%s%s/%s", root, group, setting);
        FILE *file = fopen(text, "re");
        if (!file) continue;
        uint64_t bytes = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0; /* "max" reads as 0 */
        fclose(file);
        if (bytes && bytes < limit) limit = bytes;
    }
    return limit;
}

size_t rv_machine_memory(void) {
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[512]; groups && fgets(line, sizeof line, groups);) {
        char *version1 = strstr(line, ":memory:");
        if (version1) limit = group_limit("/sys/fs/cgroup/memory", version1 + 8, "memory.limit_in_bytes", limit);
        if (strncmp(line, "0::", 3) == 0) limit = group_limit("/sys/fs/cgroup", line + 3, "memory.max", limit);
    }
    if (groups) fclose(groups);
    return limit < SIZE_MAX ? (size_t)limit : SIZE_MAX;
}

typedef struct stack_end {
    uintptr_t bottom, reserve;
} stack_end;

__attribute__((cold, noinline)) static stack_end find_stack_end(void) {
    enum { RESERVE = 128 << 10 }; /* enough for any work between two checks */
    void *bottom = NULL;
    size_t bytes = 0;
#if defined(__APPLE__)
    bytes = pthread_get_stacksize_np(pthread_self());
    bottom = (char *)pthread_get_stackaddr_np(pthread_self()) - bytes;
#else
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return (stack_end){1, 0};
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
#endif
    return (stack_end){(uintptr_t)bottom, bytes / 2 < RESERVE ? bytes / 2 : RESERVE};
}

bool rv_stack_is_low(void) {
    static _Thread_local stack_end end;
    if (!end.bottom) end = find_stack_end();
    return (uintptr_t)__builtin_frame_address(0) - end.bottom < end.reserve;
}
