/* libravel-io from C: lifetimes, damaged files, and failures of the allocator, the disk and the reader. What each
 * format means is checked against its own library, in tests/python. */
#include "ledger.h"
#include "support.h"

#include "base/context.h"

#include <errno.h>
#include <ravel/io.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define MATRIX "[[1, 2, 3], [4, 5, 6]]"
#define TABLE "{\"a b\": [1.5, NaN], \"s\": [\"x,\\\"y\", \"é\"]}"

static const struct sample {
    const char *path, *value;
    const char *loaded; /* NULL if the format is lossy */
    bool any_length;    /* a part of such a file may be a whole one */
} samples[] = {
    {"a.npy", MATRIX, MATRIX, false}, {"b.npy", "[\"é\", \"bc\"]", "[\"é\", \"bc\"]", false},
    {"a.npz", TABLE, TABLE, false},   {"a.safetensors", MATRIX, "{\"arr_0\": " MATRIX "}", false},
    {"a.csv", TABLE, TABLE, true},    {"a.tsv", MATRIX, MATRIX, true},
    {"a.json", TABLE, TABLE, true},   {"a.png", MATRIX, MATRIX, false},
    {"a.jpg", MATRIX, NULL, false},   {"a.bin", "[true, false]", "[1, 0]", true},
};
static const struct sample *const samples_end = samples + sizeof samples / sizeof *samples;

static char folder[] = "/tmp/ravel-test-XXXXXX";

static int enter_folder(UNUSED void **state) { return !mkdtemp(folder) || chdir(folder) != 0; }

/* Fails if a temporary file was left behind. */
static int leave_folder(UNUSED void **state) {
    for (const struct sample *file = samples; file < samples_end; file++) unlink(file->path);
    return rmdir(folder);
}

static rv_array *bytes_of(const char *path) { return rv_load(cx, path, &(rv_io_options){.format = RV_FORMAT_RAW}); }

static rv_array *saved_bytes(const struct sample *file) {
    assert_int_equal(rv_save(cx, file->path, json(file->value), NULL), RV_OK);
    return bytes_of(file->path);
}

static void assert_unchanged(const char *path, rv_array *before) {
    rv_array *after = bytes_of(path);
    assert_int_equal(rv_length(after), rv_length(before));
    assert_memory_equal(rv_data(after), rv_data(before), (size_t)rv_length(before));
}

static void values_come_back(UNUSED void **state) {
    for (const struct sample *file = samples; file < samples_end; file++) {
        rv_array *bytes = saved_bytes(file);
        if (!file->loaded) continue;
        assert_json(rv_load(cx, file->path, NULL), file->loaded);
        assert_json(rv_load(cx, file->path, &(rv_io_options){.map_from = 1}), file->loaded);
        assert_json(rv_load_memory(cx, rv_data(bytes), (size_t)rv_length(bytes), NULL), file->loaded);
    }
}

static void a_shared_value_outlives_its_context(UNUSED void **state) {
    for (const struct sample *file = samples; file < samples_end; file++) {
        saved_bytes(file);
        rv_ctx *other = rv_ctx_new(NULL);
        rv_array *value = rv_share(rv_load(other, file->path, &(rv_io_options){.map_from = 1}));
        rv_ctx_free(other);
        if (file->loaded) assert_json(value, file->loaded);
        rv_release(value);
    }
}

static void a_loaded_value_does_not_follow_its_file(UNUSED void **state) {
    enum { COUNT = 1 << 19 };
    rv_save(cx, "a.npy", rv_arange(cx, NULL, rv_int(cx, COUNT), NULL), NULL);
    rv_array *loaded = rv_load(cx, "a.npy", NULL),
             *mapped = rv_load(cx, "a.npy", &(rv_io_options){.map_from = 1 << 20});
    FILE *file = fopen("a.npy", "r+");
    assert_non_null(file);
    fseek(file, -8, SEEK_END);
    fwrite(&(int64_t){7}, 8, 1, file);
    fclose(file);
    assert_json(rv_item(cx, mapped, -1), "7");
    assert_int_equal(truncate("a.npy", 0), 0);
    assert_int_equal(rv_to_int(cx, rv_sum(cx, loaded, 0)), (int64_t)COUNT * (COUNT - 1) / 2);
}

static void unaligned_tensors_are_aligned_as_they_are_read(UNUSED void **state) {
    static const char header[] =
        "{\"b\":{\"dtype\":\"F64\",\"shape\":[2],\"data_offsets\":[1,17]},\"__metadata__\":{\"k\":\"v\"},"
        "\"a\":{\"dtype\":\"F8_E4M3\",\"shape\":[],\"data_offsets\":[0,1]}}        ";
    for (uint64_t length = sizeof header - 9; length < sizeof header - 1; length++) {
        FILE *file = fopen("a.safetensors", "w");
        assert_non_null(file);
        fwrite(&length, 8, 1, file);
        fwrite(header, 1, length, file);
        fputc(0x38, file);
        fwrite((double[]){0.1, -2}, 8, 2, file);
        fclose(file);
        rv_array *record = rv_load(cx, "a.safetensors", &(rv_io_options){.with_metadata = true});
        assert_json(record, "{\"b\": [0.1, -2.0], \"__metadata__\": {\"k\": \"v\"}, \"a\": 1.0}");
        assert_int_equal((uintptr_t)rv_data(rv_field(cx, record, "b")) % 8, 0);
    }
}

/* Permissions are checked against the effective user, so root can try another's part. */
static void another_users_file_keeps_its_owner(UNUSED void **state) {
    enum { OWNER = 61234, WRITER = 61235 };
    if (geteuid() != 0) skip();
    rv_save(cx, "a.json", json("[1, 2, 3]"), NULL);
    if (chown("a.json", OWNER, OWNER) != 0) skip();
    assert_int_equal(chmod("a.json", 0666) | chmod(".", 01777), 0);
    static const char *const contents[] = {"4", "[5, 6, 7, 8, 9]", "[]"};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(seteuid(i < 2 ? WRITER : 0), 0);
        rv_save(cx, "a.json", json(contents[i]), NULL);
        assert_fails(rv_save(cx, "a.json", rv_builtin(cx, RV_ADD), NULL), RV_ERROR_TYPE, "function");
        assert_int_equal(seteuid(0), 0);
        struct stat status;
        assert_int_equal(stat("a.json", &status), 0);
        assert_true(status.st_uid == OWNER && status.st_gid == OWNER && (status.st_mode & 0777) == 0666);
        assert_json(rv_load(cx, "a.json", NULL), contents[i]);
    }
    assert_int_equal(chmod(".", 0700) | unlink("a.json"), 0);
}

static void errors_name_the_file(UNUSED void **state) {
    assert_fails(rv_load(cx, "none.npy", NULL), RV_ERROR_FILE, "load none.npy");
    assert_fails(rv_load_memory(cx, "[1,", 3, NULL), RV_ERROR_FILE, "memory line");
    assert_fails(rv_save(cx, "a.npy", json("[1, [2]]"), NULL), RV_ERROR_TYPE, "save a.npy ragged");
    assert_fails(rv_save(cx, "/dev/full", json("1"), &(rv_io_options){.format = RV_FORMAT_NPY}), RV_ERROR_FILE,
                 "space");
    assert_fails(rv_load(cx, NULL, NULL), RV_ERROR_VALUE, "NULL");
    assert_fails(rv_load(cx, "a.npy", &(rv_io_options){.format = 99}), RV_ERROR_VALUE, "format");
    assert_null(rv_load(NULL, "a.npy", NULL));
}

/* Loads memory that ends at a guard page, and uses every member. */
static rv_status use(const char *path, const char *memory, size_t bytes) {
    rv_begin(cx);
    rv_to_json(cx, rv_load_memory(cx, memory, bytes, &(rv_io_options){.format = rv_format_of(path)}));
    return rv_end(cx);
}

static void damaged_files_are_survived(UNUSED void **state) {
    for (const struct sample *file = samples; file < samples_end; file++) {
        rv_array *whole = saved_bytes(file);
        size_t size = (size_t)rv_length(whole);
        char *room = guarded(size);
        for (size_t bytes = 0; bytes < size; bytes++) {
            rv_status status = use(file->path, memcpy(room + size - bytes, rv_data(whole), bytes), bytes);
            bool lacks_only_end_marker = rv_format_of(file->path) == RV_FORMAT_JPEG && bytes >= size - 2;
            if (!file->any_length && !lacks_only_end_marker && status != RV_ERROR_FILE)
                fail_msg("%s cut to %zu bytes: %d", file->path, bytes, status);
        }
        for (int round = 0; round < 500; round++) {
            memcpy(room, rv_data(whole), size);
            room[random_bits() % size] = round % 2 ? room[random_bits() % size] : (char)random_bits();
            use(file->path, room, size);
        }
    }
}

static void any_text_is_a_table_or_an_error(UNUSED void **state) {
    static const char alphabet[] = "012,,,;;\t  \n\n\n\r\"#.-ab";
    char *room = guarded(40);
    for (int round = 0; round < 20000; round++) {
        size_t bytes = random_bits() % 41;
        for (size_t i = 40 - bytes; i < 40; i++) room[i] = alphabet[random_bits() % (sizeof alphabet - 1)];
        rv_status status = use("a.csv", room + 40 - bytes, bytes);
        if (status != RV_OK && !strstr(rv_message(cx), "line") && !strstr(rv_message(cx), "empty"))
            fail_msg("%.*s: %s", (int)bytes, room + 40 - bytes, rv_message(cx));
    }
}

static void a_full_disk_leaves_the_old_file(UNUSED void **state) {
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    rv_array *noise = rv_cast(cx, rv_mul(cx, rv_random(cx, RV_DIMS(150, 150), rv_int(cx, 1)), rv_int(cx, 256)), RV_U8);
    for (const struct sample *file = samples; file < samples_end; file++) {
        rv_save(cx, file->path, noise, NULL);
        rlim_t size = (rlim_t)rv_length(bytes_of(file->path));
        rv_array *old = saved_bytes(file);
        for (rlim_t missing = 1; missing < 2 * size; missing *= 2) {
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){missing < size ? size - missing : 0, before.rlim_max});
            rv_save(cx, file->path, noise, NULL);
            setrlimit(RLIMIT_FSIZE, &before);
            assert_fails(0, RV_ERROR_FILE, file->path);
            assert_unchanged(file->path, old);
        }
    }
}

static int next_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

typedef struct rewrite {
    const struct sample *file;
    rv_array *old;
    size_t map_from;
} rewrite;

/* Checks what loading a file and saving it again has left, and puts the old bytes back. */
static void check_rewritten(const rewrite *job, rv_status status) {
    rv_begin(cx);
    if (status != RV_OK) assert_unchanged(job->file->path, job->old);
    if (job->file->loaded) assert_json(rv_load(cx, job->file->path, NULL), job->file->loaded);
    assert_non_null(rv_load(cx, job->file->path, NULL));
    rv_save(cx, job->file->path, job->old, &(rv_io_options){.format = RV_FORMAT_RAW});
    assert_int_equal(rv_end(cx), RV_OK);
}

static rv_status load_and_save(rv_ctx *poor, const rewrite *job) {
    rv_array *value = rv_load(poor, job->file->path, &(rv_io_options){.map_from = job->map_from});
    return rv_save(poor, job->file->path, value, NULL);
}

static void rewrite_and_check(rv_ctx *poor, const void *job) { check_rewritten(job, load_and_save(poor, job)); }

static void every_allocation_may_fail(UNUSED void **state) {
    int descriptor = next_descriptor();
    for (const struct sample *file = samples; file < samples_end; file++)
        for (size_t map_from = 0; map_from < 2; map_from++)
            fail_each_allocation(file->path, rewrite_and_check, &(rewrite){file, saved_bytes(file), map_from}, 1);
    assert_int_equal(next_descriptor(), descriptor);
}

/* The formats' libraries call malloc, so it is replaced too, unless a sanitizer has done that. */
#if defined(__GLIBC__) && !defined(RV_SANITIZED)
void *__libc_malloc(size_t bytes), *__libc_calloc(size_t count, size_t bytes), *__libc_realloc(void *old, size_t bytes);
static _Thread_local long mallocs_left;

static bool refuses(void) { return mallocs_left > 0 && --mallocs_left == 0 && (errno = ENOMEM); }
RV_API void *malloc(size_t bytes) { return refuses() ? NULL : __libc_malloc(bytes); }
RV_API void *calloc(size_t count, size_t bytes) { return refuses() ? NULL : __libc_calloc(count, bytes); }
RV_API void *realloc(void *old, size_t bytes) { return refuses() ? NULL : __libc_realloc(old, bytes); }

static void so_may_those_of_other_libraries(UNUSED void **state) {
    int descriptor = next_descriptor();
    for (const struct sample *file = samples; file < samples_end; file++) {
        rewrite job = {file, saved_bytes(file), 0};
        for (long call = 1, unused = 0; !unused; call++) {
            rv_begin(cx);
            mallocs_left = call;
            load_and_save(cx, &job);
            unused = mallocs_left;
            mallocs_left = 0;
            rv_status status = rv_end(cx);
            if (status != RV_OK && (unused || status != RV_ERROR_MEMORY)) fail_msg("%s", rv_message(cx));
            check_rewritten(&job, status);
        }
    }
    assert_int_equal(next_descriptor(), descriptor);
}
#else
static void so_may_those_of_other_libraries(UNUSED void **state) { skip(); }
#endif

static void count_call(void *calls, UNUSED const char *task, UNUSED size_t done, UNUSED size_t total) {
    ++*(int *)calls;
}

/* A socket of packets gives each read just one of them. */
static void short_reads_are_joined(UNUSED void **state) {
    int standard_input = dup(STDIN_FILENO);
    for (const struct sample *file = samples; file < samples_end; file++) {
        rv_array *bytes = saved_bytes(file);
        int ends[2], calls = 0;
        assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
        for (int64_t at = 0, step = 1; at < rv_length(bytes); at += step++)
            assert_true(write(ends[1], (const char *)rv_data(bytes) + at, rv_lesser(step, rv_length(bytes) - at)) > 0);
        dup2(ends[0], STDIN_FILENO);
        close(ends[0]);
        close(ends[1]);
        rv_array *piped = rv_load(cx, "-", &(rv_io_options){.progress = count_call, .progress_user = &calls});
        assert_json(piped, rv_to_string(cx, rv_to_json(cx, rv_load(cx, file->path, NULL))));
        assert_true(calls > 2);
    }
    dup2(standard_input, STDIN_FILENO);
    close(standard_input);
}

static void a_member_past_the_limit_is_refused(UNUSED void **state) {
    rv_save(cx, "a.npz", rv_zeros(cx, RV_DIMS(4 << 20), RV_U8), NULL);
    rv_ctx *small = rv_ctx_new(&(rv_options){.memory_limit = 1 << 20});
    rv_array *archive = rv_load(small, "a.npz", &(rv_io_options){.map_from = 1});
    assert_non_null(archive);
    assert_null(rv_field(small, archive, "arr_0"));
    assert_int_equal(rv_error(small), RV_ERROR_MEMORY);
    assert_non_null(strstr(rv_message(small), "a.npz: member arr_0"));
    rv_ctx_free(small);
}

static rv_array *save_unfinished(rv_ctx *fused, rv_array *const *args, UNUSED int count, void *path) {
    rv_array *x = rv_bit_xor(fused, args[0], rv_int(fused, 1));
    bool is_named = rv_format_of(path) == RV_FORMAT_NPZ;
    rv_save(fused, path, is_named ? rv_record(fused, (const char *[]){"x"}, &x, 1) : x, NULL);
    return x;
}

static void a_fused_callback_saves_the_same_bytes(UNUSED void **state) {
    rv_array *x = rv_eval(cx, "cast(random([30, 40], 1) * 255, 'u8')", NULL, NULL);
    for (const struct sample *file = samples; file < samples_end; file++) {
        rv_array *both[2];
        save_unfinished(cx, &x, 1, (void *)file->path);
        both[0] = bytes_of(file->path);
        rv_fuse(cx, save_unfinished, &x, 1, (void *)file->path);
        both[1] = bytes_of(file->path);
        assert_true(rv_to_bool(cx, rv_equals_deep(cx, both, 2)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(values_come_back),
        TEST(a_fused_callback_saves_the_same_bytes),
        TEST(a_shared_value_outlives_its_context),
        TEST(a_loaded_value_does_not_follow_its_file),
        TEST(unaligned_tensors_are_aligned_as_they_are_read),
        TEST(another_users_file_keeps_its_owner),
        TEST(errors_name_the_file),
        TEST(damaged_files_are_survived),
        TEST(any_text_is_a_table_or_an_error),
        TEST(a_full_disk_leaves_the_old_file),
        TEST(every_allocation_may_fail),
        TEST(so_may_those_of_other_libraries),
        TEST(short_reads_are_joined),
        TEST(a_member_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, NULL) || leave_folder(NULL);
}
