/* Linux, Android, macOS and iOS. */
#include "base/cgroup.h"
#include "base/os.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/auxv.h>
#endif

static int allowed_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

int rv_os_cores(void) {
    int cores = allowed_cores();
    uint64_t quota = rv_cgroup_cores("");
    return quota < (uint64_t)cores ? (int)quota : cores;
}

uint64_t rv_os_memory(void) {
    uint64_t all = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE), quota = rv_cgroup_memory("");
    return quota < all ? quota : all;
}

rv_stack_bounds rv_os_stack(void) {
#ifdef __APPLE__
    size_t bytes = pthread_get_stacksize_np(pthread_self());
    return (rv_stack_bounds){(uintptr_t)pthread_get_stackaddr_np(pthread_self()) - bytes, bytes};
#else
    void *bottom = NULL;
    size_t bytes = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return (rv_stack_bounds){0, 0};
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
#if defined(__linux__) && !defined(__GLIBC__) && !defined(__ANDROID__)
    /* Of the main thread's stack, musl gives only what is mapped so far. The program's name is at that stack's top. */
    enum { USUAL_LIMIT = 8 << 20, NAME_BYTES = 8 << 10 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0) {
        size_t most = limit.rlim_cur < USUAL_LIMIT ? (size_t)limit.rlim_cur : USUAL_LIMIT;
        uintptr_t top = getauxval(AT_EXECFN) + NAME_BYTES;
        if (top - (uintptr_t)__builtin_frame_address(0) < most) return (rv_stack_bounds){top - most, most};
    }
#endif
    return (rv_stack_bounds){(uintptr_t)bottom, bytes};
#endif
}

void rv_os_yield(void) { sched_yield(); }

bool rv_os_random(uint64_t *bits) {
#if defined(__APPLE__) || defined(__ANDROID__) /* iOS and Android before API 28 do not offer getentropy */
    arc4random_buf(bits, sizeof *bits);
    return true;
#else
    return getentropy(bits, sizeof *bits) == 0;
#endif
}

void *rv_os_allocate_huge(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, RV_HUGE_PAGE, bytes) != 0) return NULL;
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void rv_os_free_huge(void *memory) { free(memory); }

int64_t rv_os_process(void) { return getpid(); }

bool rv_os_start_worker(pthread_t *thread, void *(*serve)(void *), void *argument) {
    enum { LEAST_STACK = 1 << 20 }; /* musl's default is 128 KB */
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    size_t bytes = 0;
    pthread_attr_getstacksize(&attributes, &bytes);
    if (bytes < LEAST_STACK) pthread_attr_setstacksize(&attributes, LEAST_STACK);

    /* Workers inherit a mask that leaves signals to the program's own threads, but for their own bad reads. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, serve, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

const char *rv_os_find(const char *text, size_t bytes, const char *sought, size_t sought_bytes) {
    return memmem(text, bytes, sought, sought_bytes);
}
