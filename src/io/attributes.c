#include "io/attributes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>

/* These vouch for the old bytes, and the kernel drops or remakes them when a file is written. */
static bool goes_with_content(const char *name) {
    return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
           strcmp(name, "security.evm") == 0;
}

static bool copy_extended(rv_ctx *cx, const char *path, int descriptor) {
    /* The new file may have inherited a list from its folder. */
    if (fremovexattr(descriptor, "system.posix_acl_access") != 0 && errno != ENODATA && errno != ENOTSUP) return false;
    char *names = rv_io_scratch(cx, XATTR_LIST_MAX, 1), *value = rv_io_scratch(cx, XATTR_SIZE_MAX, 1);
    if (!value) return false;
    ssize_t listed = listxattr(path, names, XATTR_LIST_MAX);
    if (listed < 0) return errno == ENOTSUP;
    for (const char *name = names; name < names + listed; name += strlen(name) + 1) {
        if (goes_with_content(name)) continue;
        ssize_t bytes = getxattr(path, name, value, XATTR_SIZE_MAX);
        if (bytes < 0 || fsetxattr(descriptor, name, value, (size_t)bytes, 0) != 0) return false;
    }
    return true;
}
#else
static bool copy_extended(rv_ctx *cx, const char *path, int descriptor) {
    (void)cx, (void)path, (void)descriptor;
    return true;
}
#endif

/* Some file systems refuse any change of owner or mode, so neither is asked for needlessly. */
bool rv_copy_attributes(rv_ctx *cx, const char *path, const struct stat *old, int descriptor) {
    struct stat now;
    if (fstat(descriptor, &now) != 0) return false;
    bool same_owner = now.st_uid == old->st_uid && now.st_gid == old->st_gid;
    return (same_owner || fchown(descriptor, old->st_uid, old->st_gid) == 0) && copy_extended(cx, path, descriptor) &&
           ((now.st_mode & 0777) == (old->st_mode & 0777) || fchmod(descriptor, old->st_mode & 0777) == 0);
}
