/* The limits of this process's control group on Linux, in either version. UINT64_MAX where there is none. `root` is
 * what comes before /proc and /sys: "" for the real ones. */
#pragma once

#include <stdint.h>

/* Its quota of CPU time, rounded up to whole cores. */
uint64_t rv_cgroup_cores(const char *root);
uint64_t rv_cgroup_memory(const char *root);
