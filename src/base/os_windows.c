/* Windows 8 and later, with MinGW-w64's POSIX threads. */
#define _CRT_RAND_S // NOLINT(bugprone-reserved-identifier): it declares rand_s
#include "base/os.h"

#ifdef _WIN32 /* other systems' linters lack the header */
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int rv_os_cores(void) {
    DWORD_PTR allowed = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? __builtin_popcountll(allowed) : 1;
}

uint64_t rv_os_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : UINT64_MAX;
}

rv_stack_bounds rv_os_stack(void) {
    ULONG_PTR bottom, top;
    GetCurrentThreadStackLimits(&bottom, &top);
    return (rv_stack_bounds){bottom, top - bottom};
}

void rv_os_yield(void) { SwitchToThread(); }

bool rv_os_random(uint64_t *bits) {
    unsigned high, low;
    if (rand_s(&high) != 0 || rand_s(&low) != 0) return false;
    *bits = (uint64_t)high << 32 | low;
    return true;
}

/* Large pages need a privilege, so these are ordinary ones. */
void *rv_os_allocate_huge(size_t bytes) { return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }
void rv_os_free_huge(void *memory) { VirtualFree(memory, 0, MEM_RELEASE); }

int64_t rv_os_process(void) { return GetCurrentProcessId(); }

bool rv_os_start_worker(pthread_t *thread, void *(*serve)(void *), void *argument) {
    return pthread_create(thread, NULL, serve, argument) == 0;
}

const char *rv_os_find(const char *text, size_t bytes, const char *sought, size_t sought_bytes) {
    for (size_t i = 0; i + sought_bytes <= bytes; i++)
        if (text[i] == *sought && memcmp(text + i, sought, sought_bytes) == 0) return text + i;
    return NULL;
}
#endif
