#include "io/output.h"
#include "io/attributes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool system_fault(const rv_output *output) { return rv_bad_file(output->cx, "%s", strerror(errno)); }

/* Not mkstemp, whose files are private: a new file should get the permissions that the umask gives. One that replaces
 * another is private until it has that one's. */
static int create_temporary(rv_output *output) {
    static atomic_uint serial;
    const char *slash = strrchr(output->target, '/');
    int folder = slash ? (int)(slash + 1 - output->target) : 0, descriptor;
    do {
        snprintf(output->temporary, 2 * PATH_MAX, "%.*s.ravel-%ld-%u.tmp", folder, output->target, (long)getpid(),
                 serial++);
        descriptor = open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, output->replaces ? 0600 : 0666);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

/* Turns a path into that of the file which opening it would write, whether or not that exists. */
static bool follow_links(char path[PATH_MAX]) {
    enum { MOST_LINKS = 40 };
    char link[PATH_MAX];
    for (int i = 0; i <= MOST_LINKS; i++) {
        ssize_t bytes = readlink(path, link, sizeof link);
        if (bytes < 0) return errno == EINVAL || errno == ENOENT;
        const char *slash = strrchr(path, '/');
        ptrdiff_t folder = slash && link[0] != '/' ? slash + 1 - path : 0;
        if (folder + bytes >= PATH_MAX) return errno = ENAMETOOLONG, false;
        *(char *)mempcpy(path + folder, link, (size_t)bytes) = '\0';
    }
    return errno = ELOOP, false;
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
    /* Leave a read-only file alone, as opening it would. */
    if ((output->replaces && access(path, W_OK) != 0) || !follow_links(output->target)) return system_fault(output);
    int descriptor = create_temporary(output);
    if (descriptor < 0) return system_fault(output);
    output->overwrites = output->replaces && !rv_copy_attributes(output->cx, output->target, &old, descriptor);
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

static bool copy_bytes(int from, int to, off_t bytes) {
    char block[1 << 14];
    for (off_t done = 0; done < bytes;) {
        ssize_t count = pread(from, block, sizeof block, done);
        if (count > 0) count = pwrite(to, block, (size_t)count, done);
        if (count == 0) errno = EIO;
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            return false;
    }
    return ftruncate(to, bytes) == 0 && fsync(to) == 0;
}

/* Reserves the room first, so that a full disk leaves the old file whole. */
static bool make_room(int descriptor, off_t bytes) {
    off_t before = lseek(descriptor, 0, SEEK_END);
    int error = bytes > before ? posix_fallocate(descriptor, before, bytes - before) : 0;
    if (error) (void)!ftruncate(descriptor, before);
    errno = error;
    return !error;
}

/* Returns false if it has failed halfway, so that the temporary file is the only whole one. */
static bool overwrite(rv_output *output) {
    int from = fileno(output->file), to = open(output->target, O_WRONLY | O_CLOEXEC);
    off_t bytes = lseek(from, 0, SEEK_END);
    bool is_whole = true;
    if (to < 0 || !make_room(to, bytes))
        system_fault(output);
    else if (!(is_whole = copy_bytes(from, to, bytes)))
        rv_bad_file(output->cx, "%s; it is damaged, and its new content is in %s", strerror(errno), output->temporary);
    if (to >= 0) close(to);
    return is_whole;
}

void rv_output_close(rv_output *output) {
    /* The new bytes must be on the disk before they take the place of old ones. */
    bool must_sync = output->temporary && output->replaces && rv_error(output->cx) == RV_OK;
    if (must_sync && (fflush(output->file) != 0 || fsync(fileno(output->file)) != 0)) system_fault(output);
    bool is_spare = !output->overwrites || !rv_may_continue(output->cx) || overwrite(output);
    if (fclose(output->file) != 0) system_fault(output);
    if (!output->temporary) return;
    if (!output->overwrites && rv_may_continue(output->cx)) {
        if (rename(output->temporary, output->target) == 0) return;
        system_fault(output);
    }
    if (is_spare) unlink(output->temporary);
}
