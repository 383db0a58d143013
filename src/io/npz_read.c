/* Reading .npz through libzip. A member is inflated, and its checksum verified, when it is first used. Its header is
 * read before anything is allocated, so one that is too large or contradicts itself is refused at once. */
#include "io/npy.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <zip.h>

enum {
    HEADER_ROOM = 1 << 17,
    CACHE_BYTES = 1 << 29 /* members stay loaded for their next use, until they add up to this */
};

typedef struct member {
    struct archive *archive;
    zip_uint64_t index;
    rv_array *loaded;
} member;

/* Lives as long as any of its members' functions, on whatever threads those reach. */
typedef struct archive {
    rv_array *self, *bytes; /* the memory that this is in, and the file's */
    pthread_mutex_t lock;
    zip_t *zip;
    int64_t users, count;
    uint64_t cached_bytes;
    rv_io_options options;
    char name[RV_IO_NAME_BYTES];
    member members[];
} archive;

static void forget_members(archive *npz) {
    for (int64_t i = 0; i < npz->count; i++) {
        rv_release(npz->members[i].loaded);
        npz->members[i].loaded = NULL;
    }
    npz->cached_bytes = 0;
}

static void add_users(archive *npz, int count) {
    pthread_mutex_lock(&npz->lock);
    bool unused = (npz->users += count) == 0;
    pthread_mutex_unlock(&npz->lock);
    if (!unused) return;
    forget_members(npz);
    zip_discard(npz->zip);
    pthread_mutex_destroy(&npz->lock);
    rv_release(npz->bytes);
    rv_release(npz->self);
}

static void release_member(void *user) { add_users(((member *)user)->archive, -1); }

static bool inflate_into(rv_ctx *cx, const archive *npz, zip_file_t *file, char *out, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes;) {
        zip_int64_t count = zip_fread(file, out + done, bytes - done < RV_IO_STEP ? bytes - done : RV_IO_STEP);
        if (count <= 0) return rv_bad_file(cx, "%s", count ? zip_file_strerror(file) : "it is truncated");
        done += (uint64_t)count;
        if (!rv_io_report(cx, &npz->options, npz->name, done, bytes)) return false;
    }
    return true;
}

static rv_array *read_member(rv_ctx *cx, const archive *npz, zip_file_t *file, uint64_t total) {
    rv_input input = {.cx = cx, .size = total < HEADER_ROOM ? total : HEADER_ROOM};
    char *start = rv_io_scratch(cx, (int64_t)input.size, 1), extra;
    input.data = start;
    rv_npy_header header;
    if (!start || !inflate_into(cx, npz, file, start, input.size) || !rv_read_npy_header(&input, total, &header))
        return NULL;
    void *memory;
    rv_array *whole = rv_blank(cx, RV_U8, RV_DIMS((int64_t)total), &memory);
    if (!whole || !inflate_into(cx, npz, file, mempcpy(memory, start, input.size), total - input.size)) return NULL;
    /* libzip checks the checksum on reaching the end. */
    zip_int64_t beyond = zip_fread(file, &extra, 1);
    if (beyond)
        return rv_bad_file(cx, "%s", beyond < 0 ? zip_file_strerror(file) : "it is longer than the archive says");
    rv_input_hold(&input, whole);
    return rv_read_npy(&input);
}

static rv_array *load_member(rv_ctx *cx, void *user) {
    member *wanted = user;
    archive *npz = wanted->archive;
    if (npz->cached_bytes > CACHE_BYTES) forget_members(npz);
    errno = 0; /* for rv_bad_file */
    zip_stat_t status;
    zip_file_t *file =
        zip_stat_index(npz->zip, wanted->index, 0, &status) == 0 ? zip_fopen_index(npz->zip, wanted->index, 0) : NULL;
    if (!file) return rv_bad_file(cx, "%s", zip_strerror(npz->zip));
    rv_array *value = read_member(cx, npz, file, status.size);
    zip_fclose(file);
    rv_io_report_end(&npz->options);
    if (!value) return NULL;
    wanted->loaded = rv_share(value);
    npz->cached_bytes += status.size;
    return value;
}

static rv_array *use_member(rv_ctx *cx, rv_array *const *args, int count, void *user) {
    (void)args, (void)count;
    member *wanted = user;
    archive *npz = wanted->archive;
    pthread_mutex_lock(&npz->lock);
    char name[2 * RV_IO_NAME_BYTES];
    snprintf(name, sizeof name, "%s: member %s", npz->name, zip_get_name(npz->zip, wanted->index, 0));
    rv_array *value =
        wanted->loaded ? rv_hand_over(cx, rv_share(wanted->loaded)) : rv_framed(cx, name, load_member, wanted);
    pthread_mutex_unlock(&npz->lock);
    return value;
}

static rv_array *list_members(rv_ctx *cx, archive *npz) {
    const char **names = rv_io_scratch(cx, npz->count, sizeof *names);
    rv_array **values = rv_io_scratch(cx, npz->count, sizeof *values);
    int64_t count = 0, arrays = 0;
    for (int64_t i = 0; i < npz->count && rv_may_continue(cx); i++) {
        const char *name = zip_get_name(npz->zip, (zip_uint64_t)i, 0);
        if (!name) return rv_bad_file(cx, "member %lld: %s", (long long)i, zip_strerror(npz->zip));
        size_t length = strlen(name);
        if (length > 0 && name[length - 1] == '/') continue;
        if (length >= 4 && strcmp(name + length - 4, ".npy") == 0) length -= 4, arrays++;
        names[count] = rv_to_string(cx, rv_string_sized(cx, name, length));
        add_users(npz, 1);
        values[count++] = rv_lazy(cx, rv_callback(cx, use_member, &npz->members[i], release_member));
    }
    if (count > 0 && arrays == 0 && npz->options.format != RV_FORMAT_NPZ)
        return rv_bad_file(cx,
                           "it is a zip archive with no .npy member; save a PyTorch checkpoint as .safetensors, and "
                           "a spreadsheet as .csv");
    return rv_record(cx, names, values, count);
}

static zip_t *open_zip(const rv_input *input) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(input->data, input->size, 0, &error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!zip) {
        rv_bad_file(input->cx, "it is truncated or damaged: reading the directory before byte %zu: %s", input->size,
                    zip_error_strerror(&error));
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return zip;
}

rv_array *rv_read_npz(rv_input *input) {
    if (input->size == 0) return rv_bad_file(input->cx, "it is empty, which no zip archive is");
    zip_t *zip = open_zip(input);
    if (!zip) return NULL;
    int64_t count = zip_get_num_entries(zip, 0);
    void *memory;
    rv_array *self =
        rv_blank(input->cx, RV_U8, RV_DIMS((int64_t)sizeof(archive) + count * (int64_t)sizeof(member)), &memory);
    if (!self) {
        zip_discard(zip);
        return NULL;
    }
    archive *npz = memory;
    *npz = (archive){.self = rv_share(self), .bytes = rv_share(input->owner), .zip = zip, .users = 1, .count = count};
    npz->options = input->options;
    pthread_mutex_init(&npz->lock, NULL);
    snprintf(npz->name, sizeof npz->name, "%s", input->name);
    for (int64_t i = 0; i < count; i++) npz->members[i] = (member){npz, (zip_uint64_t)i, NULL};
    rv_array *record = list_members(input->cx, npz);
    add_users(npz, -1);
    return record;
}
