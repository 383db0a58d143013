/* Control groups' limits, read from made-up trees in the kernel's formats. */
#include "support.h"

#include "base/cgroup.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[32];

static int make_root(UNUSED void **state) {
    snprintf(root, sizeof root, "/tmp/ravel-cgroup-XXXXXX");
    return !mkdtemp(root);
}

static int remove_one(const char *path, UNUSED const struct stat *status, UNUSED int kind, UNUSED struct FTW *walk) {
    return remove(path);
}

static int remove_root(UNUSED void **state) { return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS); }

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void version_2(UNUSED void **state) {
    assert_int_equal(rv_cgroup_cores(root), UINT64_MAX);
    put("proc/self/cgroup", "0::/pod/app\n");
    put("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/pod/app/memory.max", "max\n");
    assert_int_equal(rv_cgroup_cores(root), UINT64_MAX);
    assert_int_equal(rv_cgroup_memory(root), UINT64_MAX);
    put("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    put("sys/fs/cgroup/memory.max", "1073741824\n");
    assert_int_equal(rv_cgroup_cores(root), 3);
    assert_int_equal(rv_cgroup_memory(root), 1 << 30);
    put("sys/fs/cgroup/pod/app/cpu.max", "10000 50000\n");
    assert_int_equal(rv_cgroup_cores(root), 1);
}

/* A container sees its own group at the top, under the host's name for it. */
static void version_1(UNUSED void **state) {
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(rv_cgroup_cores(root), UINT64_MAX);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
    assert_int_equal(rv_cgroup_cores(root), 2);
    assert_int_equal(rv_cgroup_memory(root), 4096);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(version_2, make_root, remove_root),
        cmocka_unit_test_setup_teardown(version_1, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
