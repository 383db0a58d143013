/* An entry of the cache is a shared library, named by a hash of its source and of the command and compiler that built
 * it, and followed by a hash of its own bytes. It is built under another name and renamed, so that processes need no
 * lock. One that does not match its hash is built again. */
#include "emit/build.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef RV_AVX2_FLAGS
#define RV_AVX2_FLAGS ""
#define RV_AVX512_FLAGS ""
#endif

enum { MOST_WORDS = 128, MOST_BYTES = 64 << 20, NAME_DIGITS = 32, ABANDONED_SECONDS = 24 * 3600, SHOWN_BYTES = 600 };

typedef struct digest {
    uint64_t words[2];
} digest;

/* Nobody else can write to the folder, so it need only tell accidents apart. */
static digest digest_of(const char *text, int64_t bytes) {
    digest d = {{0x243f6a8885a308d3, (uint64_t)bytes}};
    for (int64_t i = 0; i < bytes; i++) {
        d.words[0] = (d.words[0] ^ (unsigned char)text[i]) * 0x9e3779b97f4a7c15;
        d.words[0] ^= d.words[0] >> 32;
        d.words[1] = (d.words[1] + d.words[0]) * 0xd6e8feb86659fd93;
    }
    return d;
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && value[strspn(value, " \t")] ? value : NULL;
}

/* The compiler. */

typedef struct compiler {
    char *words[MOST_WORDS];
    int count;
    rv_page identity;
} compiler;

static const char *find_program(rv_ctx *cx, const char *name, struct stat *about) {
    const char *folders = strchr(name, '/') ? "" : setting("PATH") ? setting("PATH") : "/usr/bin:/bin";
    for (;; folders++) {
        int bytes = (int)strcspn(folders, ":");
        const char *path = rv_printed(cx, "%.*s%s%s", bytes, folders, bytes ? "/" : "", name);
        if (access(path, X_OK) == 0 && stat(path, about) == 0 && S_ISREG(about->st_mode)) return path;
        if (!*(folders += bytes)) return NULL;
    }
}

/* The flags name the instruction set, so an entry suits every CPU that would ask for it. */
static bool find_compiler(rv_ctx *cx, compiler *cc) {
    const char *chosen = setting("CC") ? setting("CC") : "cc";
    const char *target = cx->isa == RV_ISA_AVX512 ? RV_AVX512_FLAGS : cx->isa == RV_ISA_AVX2 ? RV_AVX2_FLAGS : "";
    rv_page line = {.cx = cx};
    rv_print(&line, "%s -O3 -std=c11 -fPIC -shared -pipe -fno-math-errno -fno-trapping-math -ffp-contract=off %s",
             chosen, target);
    *cc = (compiler){.identity = {.cx = cx}};
    if (rv_failed(cx)) return false;
    char *rest = NULL;
    for (char *word = strtok_r(line.data, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (cc->count == MOST_WORDS - 8) return rv_fail(cx, RV_ERROR_VALUE, "$CC has too many words");
        struct stat about;
        const char *path = *word == '-' ? NULL : find_program(cx, word, &about);
        if (!path && !cc->count)
            return rv_fail(cx, RV_ERROR_VALUE,
                           "native passes need a C compiler, but %s was not found; install one, or set CC", word);
        cc->words[cc->count++] = word;
        rv_print(&cc->identity, "%s\n", path ? path : word);
        if (path) rv_print(&cc->identity, "%lld %lld\n", (long long)about.st_size, (long long)about.st_mtime);
    }
    return !rv_failed(cx);
}

/* The folder. */

static void make_folders(char *path) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    mkdir(path, 0700);
}

/* Whoever can write to it, or rename a folder above it, could have their own code loaded. */
static bool is_private(rv_ctx *cx, const char *folder) {
    for (int bytes = (int)strlen(folder); bytes > 0 && !rv_failed(cx); bytes--) {
        if (folder[bytes] && folder[bytes] != '/') continue;
        const char *path = rv_printed(cx, "%.*s", bytes, folder);
        struct stat about;
        if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode))
            return rv_fail(cx, RV_ERROR_VALUE, "the cache of native passes needs a folder, which %s is not", path);
        bool is_above = folder[bytes], is_own = about.st_uid == geteuid() || (is_above && about.st_uid == 0);
        mode_t others = is_above && about.st_gid == getegid() ? S_IWOTH : S_IWOTH | S_IWGRP;
        if (!is_own || (about.st_mode & others && !(is_above && about.st_mode & S_ISVTX)))
            return rv_fail(cx, RV_ERROR_VALUE,
                           "others can write to %s, so native passes are not cached there; use chmod go-w, or set "
                           "RAVEL_CACHE to a folder of your own",
                           path);
    }
    return !rv_failed(cx);
}

static const char *find_folder(rv_ctx *cx) {
    rv_page path = {.cx = cx};
    if (setting("RAVEL_CACHE"))
        rv_print(&path, "%s", setting("RAVEL_CACHE"));
    else if (setting("XDG_CACHE_HOME") && *setting("XDG_CACHE_HOME") == '/')
        rv_print(&path, "%s/ravel", setting("XDG_CACHE_HOME"));
    else if (setting("HOME"))
        rv_print(&path, "%s/.cache/ravel", setting("HOME"));
    else
        rv_fail(cx, RV_ERROR_VALUE, "native passes need a folder to be cached in; set HOME or RAVEL_CACHE");
    char *real = rv_scratch(cx, PATH_MAX, 1);
    if (!real) return NULL;
    make_folders(path.data);
    if (!realpath(path.data, real) || access(real, W_OK) != 0)
        return rv_fail(cx, RV_ERROR_VALUE, "cannot cache native passes in %s: %s; set RAVEL_CACHE", path.data,
                       strerror(errno));
    return is_private(cx, real) ? real : NULL;
}

bool rv_can_build(rv_ctx *cx) {
    compiler cc;
    return find_compiler(cx, &cc) && find_folder(cx);
}

/* Removes the entries that were used longest ago, and what a killed build has left. It touches no other name. */
static void trim_cache(const char *folder) {
    for (int64_t total = MOST_BYTES + 1; total > MOST_BYTES;) {
        DIR *list = opendir(folder);
        if (!list) return;
        char oldest[NAME_MAX + 1] = "";
        time_t oldest_use = 0;
        total = 0;
        for (struct dirent *entry; (entry = readdir(list));) {
            const char *name = entry->d_name, *ending = name + strspn(name, "0123456789abcdef");
            struct stat about;
            if (ending != name + NAME_DIGITS || strncmp(ending, ".ravel", 6) != 0 ||
                fstatat(dirfd(list), name, &about, 0) != 0)
                continue;
            if (ending[6] && about.st_mtime < time(NULL) - ABANDONED_SECONDS) unlinkat(dirfd(list), name, 0);
            if (ending[6]) continue;
            total += about.st_size;
            if (*oldest && about.st_mtime >= oldest_use) continue;
            snprintf(oldest, sizeof oldest, "%s", name);
            oldest_use = about.st_mtime;
        }
        if (total > MOST_BYTES && unlinkat(dirfd(list), oldest, 0) != 0) total = 0;
        closedir(list);
    }
}

/* Entries. */

/* Empty if it cannot be read, or if others could have written it. */
static rv_page read_own_file(rv_ctx *cx, const char *path) {
    rv_page page = {.cx = cx};
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return page;
    if (fstat(file, &about) == 0 && about.st_uid == geteuid() && !(about.st_mode & (S_IWGRP | S_IWOTH))) {
        char buffer[1 << 12];
        for (ssize_t bytes; (bytes = read(file, buffer, sizeof buffer)) > 0;) rv_add_bytes(&page, buffer, bytes);
    }
    close(file);
    return page;
}

static bool append_to_file(rv_ctx *cx, const char *path, const void *data, int64_t bytes) {
    FILE *file = fopen(path, "abe");
    bool is_written = file && fwrite(data, 1, (size_t)bytes, file) == (size_t)bytes;
    if (file && fclose(file) != 0) is_written = false;
    return is_written || rv_fail(cx, RV_ERROR_VALUE, "cannot write %s: %s", path, strerror(errno));
}

static bool is_whole(rv_ctx *cx, const char *path) {
    rv_page entry = read_own_file(cx, path);
    int64_t bytes = entry.bytes - (int64_t)sizeof(digest);
    digest expected = digest_of(entry.data, bytes);
    return bytes > 0 && memcmp(&expected, entry.data + bytes, sizeof expected) == 0;
}

static bool run_compiler(rv_ctx *cx, compiler *cc, const char *source, const char *output, const char *log) {
    const char *last[] = {"-o", output, source, "-lm", NULL};
    memcpy(cc->words + cc->count, last, sizeof last);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    extern char **environ; // NOLINT(readability-redundant-declaration): not every unistd.h has it
    pid_t child;
    int status = 0, error = posix_spawnp(&child, cc->words[0], &files, NULL, cc->words, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error) return rv_fail(cx, RV_ERROR_VALUE, "cannot start the C compiler %s: %s", cc->words[0], strerror(error));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (status == 0 && chmod(output, 0700) == 0) return true;
    rv_page said = read_own_file(cx, log);
    return rv_proceed(cx) && rv_fail(cx, RV_ERROR_VALUE, "the C compiler %s could not build a native pass\n%.*s",
                                     cc->words[0], SHOWN_BYTES, rv_page_text(&said));
}

static bool build(rv_ctx *cx, compiler *cc, const char *text, const char *path) {
    rv_page unique = {.cx = cx};
    rv_print(&unique, "%s-XXXXXX", path);
    int file = unique.data ? mkstemp(unique.data) : -1;
    if (file < 0) return rv_fail(cx, RV_ERROR_VALUE, "cannot write %s: %s", path, strerror(errno));
    close(file);
    const char *log = unique.data, *source = rv_printed(cx, "%s.c", log), *output = rv_printed(cx, "%s.so", log);
    if (!rv_failed(cx) && append_to_file(cx, source, text, (int64_t)strlen(text)) &&
        run_compiler(cx, cc, source, output, log)) {
        rv_page library = read_own_file(cx, output);
        digest d = digest_of(library.data, library.bytes);
        if (!rv_failed(cx) && append_to_file(cx, output, &d, sizeof d) && rename(output, path) != 0)
            rv_fail(cx, RV_ERROR_VALUE, "cannot write %s: %s", path, strerror(errno));
    }
    unlink(output), unlink(source), unlink(log);
    return !rv_failed(cx);
}

const void *rv_build_and_load(rv_ctx *cx, const char *text, const char *symbol) {
    compiler cc;
    const char *folder = find_compiler(cx, &cc) ? find_folder(cx) : NULL;
    rv_print(&cc.identity, "%s\n%s", rv_isa_name(cx->isa), text);
    if (!folder || rv_failed(cx)) return NULL;
    digest d = digest_of(cc.identity.data, cc.identity.bytes);
    const char *path = rv_printed(cx, "%s/%016llx%016llx.ravel", folder, (unsigned long long)d.words[0],
                                  (unsigned long long)d.words[1]);
    bool is_known = is_whole(cx, path);
    if (!is_known && !build(cx, &cc, text, path)) return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const void *address = library ? dlsym(library, symbol) : NULL;
    if (!address) return rv_fail(cx, RV_ERROR_VALUE, "cannot load a native pass: %s", dlerror());
    if (is_known)
        utimensat(AT_FDCWD, path, NULL, 0);
    else
        trim_cache(folder);
    return address;
}
