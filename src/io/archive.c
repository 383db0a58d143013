#include "io/archive.h"

#include <pthread.h>
#include <stdio.h>

enum { CACHE_BYTES = 1 << 29 }; /* members stay loaded until they add up to this */

typedef struct member {
    rv_archive *archive;
    rv_array *task; /* the string that its errors start with */
    rv_array *loaded;
} member;

struct rv_archive {
    rv_array *self, *bytes; /* the memory that this is in, and the file's */
    rv_array *handle;       /* shared by the members; its release closes the archive */
    pthread_mutex_t lock;
    rv_archive_source source;
    int64_t count, cached_bytes;
    char name[RV_IO_NAME_BYTES];
    member members[];
};

static void forget_members(rv_archive *archive) {
    for (int64_t i = 0; i < archive->count; i++) {
        rv_release(archive->members[i].loaded);
        archive->members[i].loaded = NULL;
    }
    archive->cached_bytes = 0;
}

static void close_archive(void *user) {
    rv_archive *archive = user;
    forget_members(archive);
    archive->source.close(archive->source.state);
    pthread_mutex_destroy(&archive->lock);
    rv_release(archive->bytes);
    rv_release(archive->self);
}

rv_archive *rv_archive_open(const rv_input *input, int64_t count, rv_archive_source source) {
    void *memory;
    rv_array *self =
        rv_blank(input->cx, RV_U8, RV_DIMS((int64_t)sizeof(rv_archive) + count * (int64_t)sizeof(member)), &memory);
    if (!self) {
        source.close(source.state);
        return NULL;
    }
    rv_archive *archive = memory;
    *archive = (rv_archive){.self = rv_share(self), .bytes = rv_share(input->owner), .source = source, .count = count};
    pthread_mutex_init(&archive->lock, NULL);
    snprintf(archive->name, sizeof archive->name, "%s", input->name);
    for (int64_t i = 0; i < count; i++) archive->members[i] = (member){.archive = archive};
    rv_wrap_options closing = {.release = close_archive, .user = archive};
    rv_array *handle = rv_wrap_with(input->cx, archive, RV_U8, RV_DIMS(0), &closing);
    if (!handle) return NULL;
    archive->handle = handle;
    return archive;
}

static rv_array *load_member(rv_ctx *cx, void *user) {
    enum { STRING_BYTES = 128 }; /* a guess, for an item of a list */
    member *wanted = user;
    rv_archive *archive = wanted->archive;
    if (archive->cached_bytes > CACHE_BYTES) forget_members(archive);
    rv_array *value =
        archive->source.load(cx, &archive->source, wanted - archive->members, rv_to_string(cx, wanted->task));
    if (!value) return NULL;
    wanted->loaded = rv_share(value);
    rv_dims shape = rv_dims_of(value);
    int64_t item_bytes = (int64_t)rv_dtype_size(rv_dtype_of(value));
    archive->cached_bytes += rv_io_bytes(&shape, item_bytes ? item_bytes : STRING_BYTES);
    return value;
}

static rv_array *use_member(rv_ctx *cx, rv_array *const *args, int count, void *user) {
    (void)args, (void)count;
    member *wanted = user;
    pthread_mutex_lock(&wanted->archive->lock);
    rv_array *value = wanted->loaded ? rv_hand_over(cx, rv_share(wanted->loaded))
                                     : rv_framed(cx, rv_to_string(cx, wanted->task), load_member, wanted);
    pthread_mutex_unlock(&wanted->archive->lock);
    return value;
}

static void release_member(void *user) {
    const member *gone = user;
    rv_release(gone->task);
    rv_release(gone->archive->handle);
}

rv_array *rv_archive_member(rv_ctx *cx, rv_archive *archive, int64_t index, const char *name) {
    if (!archive || !name) return NULL;
    char task[2 * RV_IO_NAME_BYTES];
    snprintf(task, sizeof task, "%s: member %s", archive->name, name);
    archive->members[index].task = rv_share(rv_string(cx, task));
    rv_share(archive->handle);
    return rv_lazy(cx, rv_callback(cx, use_member, &archive->members[index], release_member));
}
