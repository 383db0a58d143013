/* Each line of /proc/self/cgroup is "number:controllers:group", with no controllers in version 2. A group is bound by
 * its own limit and by that of each group above it. */
#include "base/cgroup.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_BYTES = 1024 };

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_BYTES];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_BYTES ? fopen(path, "re") : NULL;
}

/* A setting's first or second number. 0 for "max", -1 or no file. */
static uint64_t setting(const char *folder, const char *name, bool second) {
    char text[64], *rest = NULL;
    FILE *file = open_in(folder, name);
    if (!file) return 0;
    long long number = fgets(text, sizeof text, file) ? strtoll(text, &rest, 10) : 0;
    fclose(file);
    if (rest && second) number = strtoll(rest, NULL, 10);
    return number > 0 ? (uint64_t)number : 0;
}

/* One group's own limit, or 0. */
typedef uint64_t limit_reader(const char *folder, bool version2);

static uint64_t memory_in(const char *folder, bool version2) {
    return setting(folder, version2 ? "memory.max" : "memory.limit_in_bytes", false);
}

static uint64_t cores_in(const char *folder, bool version2) {
    uint64_t quota = setting(folder, version2 ? "cpu.max" : "cpu.cfs_quota_us", false);
    uint64_t period = quota ? setting(folder, version2 ? "cpu.max" : "cpu.cfs_period_us", version2) : 0;
    return period ? (quota + period - 1) / period : 0;
}

static bool names_controller(char *controllers, const char *controller) {
    for (char *rest = NULL, *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        if (strcmp(name, controller) == 0) return true;
    return false;
}

static uint64_t least_limit(const char *root, const char *controller, limit_reader *limit_in) {
    uint64_t least = UINT64_MAX;
    FILE *groups = open_in(root, "proc/self/cgroup");
    for (char line[PATH_BYTES / 2]; groups && fgets(line, sizeof line, groups);) {
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = '\0';
        bool version2 = !*controllers;
        if (!version2 && !names_controller(controllers, controller)) continue;
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            *end = '\0';
            char folder[PATH_BYTES];
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, version2 ? "" : controller, group);
            uint64_t limit = limit_in(folder, version2);
            if (limit && limit < least) least = limit;
        }
    }
    if (groups) fclose(groups);
    return least;
}

uint64_t rv_cgroup_cores(const char *root) { return least_limit(root, "cpu", cores_in); }
uint64_t rv_cgroup_memory(const char *root) { return least_limit(root, "memory", memory_in); }
