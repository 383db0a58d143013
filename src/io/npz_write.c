/* Writing .npz through libzip, with members stored as np.savez stores them. */
#include "io/npy.h"

#include <errno.h>
#include <string.h>
#include <zip.h>

/* The output as libzip sees it: an archive that does not exist yet, and can be written. */
static zip_int64_t serve_zip(void *user, void *data, zip_uint64_t bytes, zip_source_cmd_t command) {
    rv_output *output = user;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE: return rv_output_write(output, data, bytes) ? (zip_int64_t)bytes : -1;
    case ZIP_SOURCE_SEEK_WRITE: return fseeko(output->file, seek->offset, seek->whence);
    case ZIP_SOURCE_TELL_WRITE: return ftello(output->file);
    case ZIP_SOURCE_ERROR: memcpy(data, (int[]){ZIP_ER_WRITE, errno}, 2 * sizeof(int)); return 2 * sizeof(int);
    default: return 0;
    }
}

static bool add_member(rv_output *output, zip_t *zip, const char *name, rv_array *value) {
    rv_ctx *cx = output->cx;
    if (rv_kind_of(value) == RV_RECORD) return rv_unwritable(cx, "member %s is itself a record; use .json", name);
    rv_npy_parts parts = {0};
    char *file_name = rv_io_scratch(cx, (int64_t)(strlen(name) + sizeof ".npy"), 1);
    if (!file_name || !rv_encode_npy(cx, value, &parts)) return false;
    stpcpy(stpcpy(file_name, name), ".npy");
    output->expected += parts.header_bytes + parts.data_bytes;
    zip_buffer_fragment_t fragments[] = {{(zip_uint8_t *)parts.header, parts.header_bytes},
                                         {(zip_uint8_t *)parts.data, parts.data_bytes}};
    zip_source_t *source = zip_source_buffer_fragment(zip, fragments, parts.data_bytes ? 2 : 1, 0);
    zip_int64_t index = source ? zip_file_add(zip, file_name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) zip_source_free(source);
    if (index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0) return true;
    return rv_bad_file(cx, "member %s: %s", name, zip_strerror(zip));
}

void rv_write_npz(rv_output *output, rv_array *value) {
    rv_members members;
    if (!rv_io_members(output->cx, value, &members)) return;
    if (members.count == 0) { /* libzip writes nothing for an empty archive, which is just its end record */
        rv_output_write(output, (char[22]){'P', 'K', 5, 6}, 22);
        return;
    }
    zip_source_t *target = zip_source_function_create(serve_zip, output, NULL);
    zip_t *zip = target ? zip_open_from_source(target, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    if (!zip) {
        zip_source_free(target);
        rv_raise(output->cx, RV_ERROR_MEMORY, "libzip is out of memory");
        return;
    }
    bool ok = true;
    for (int64_t i = 0; ok && i < members.count; i++) ok = add_member(output, zip, members.names[i], members.values[i]);
    if (ok && zip_close(zip) == 0) return;
    rv_bad_file(output->cx, "%s", zip_strerror(zip));
    zip_discard(zip);
}
