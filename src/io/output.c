#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool system_fault(const rv_output *output) { return rv_bad_file(output->cx, "%s", strerror(errno)); }

/* Not mkstemp, whose files are private: a new file should get the permissions that the umask gives. */
static int create_temporary(rv_output *output) {
    static atomic_uint serial;
    const char *slash = strrchr(output->target, '/');
    int folder = slash ? (int)(slash + 1 - output->target) : 0, descriptor;
    do {
        snprintf(output->temporary, 2 * PATH_MAX, "%.*s.ravel-%ld-%u.tmp", folder, output->target, (long)getpid(),
                 serial++);
        descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

bool rv_output_open(rv_output *output, const char *path) {
    struct stat old;
    output->replaces = stat(path, &old) == 0;
    if (!output->replaces && errno != ENOENT) return system_fault(output);
    if (output->replaces && !S_ISREG(old.st_mode)) return (output->file = fopen(path, "wbe")) || system_fault(output);

    output->target = rv_io_scratch(output->cx, PATH_MAX, 1);
    output->temporary = rv_io_scratch(output->cx, PATH_MAX, 2);
    if (!output->temporary) return false;
    snprintf(output->target, PATH_MAX, "%s", path);
    /* Write through a symbolic link, and leave a read-only file alone, as opening it would. */
    if (output->replaces && (access(path, W_OK) != 0 || !realpath(path, output->target))) return system_fault(output);
    int descriptor = create_temporary(output);
    if (descriptor < 0) return system_fault(output);
    if (output->replaces) fchmod(descriptor, old.st_mode & 0777);
    if ((output->file = fdopen(descriptor, "wb"))) return true;
    system_fault(output);
    close(descriptor);
    unlink(output->temporary);
    return false;
}

bool rv_output_write(void *user, const char *data, size_t bytes) {
    rv_output *output = user;
    for (size_t step; bytes > 0; data += step, bytes -= step) {
        step = bytes < RV_IO_STEP ? bytes : RV_IO_STEP;
        if (fwrite(data, 1, step, output->file) != step) return system_fault(output);
        output->written += step;
        if (output->written - output->reported < RV_IO_STEP) continue;
        output->reported = output->written;
        if (!rv_io_report(output->cx, &output->options, output->name, output->written, output->expected)) return false;
    }
    return true;
}

void rv_output_close(rv_output *output) {
    /* The new bytes must be on the disk before they take the place of old ones. */
    bool must_sync = output->temporary && output->replaces && rv_error(output->cx) == RV_OK;
    if (must_sync && (fflush(output->file) != 0 || fsync(fileno(output->file)) != 0)) system_fault(output);
    if (fclose(output->file) != 0) system_fault(output);
    if (!output->temporary) return;
    if (rv_may_continue(output->cx) && rename(output->temporary, output->target) != 0) system_fault(output);
    if (rv_error(output->cx) != RV_OK) unlink(output->temporary);
}
