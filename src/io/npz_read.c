/* Reading .npz through libzip. A member is inflated, and its checksum verified, when it is first used. Its header is
 * read before anything is allocated, so one that is too large or contradicts itself is refused at once. */
#include "io/archive.h"
#include "io/npy.h"

#include <errno.h>
#include <string.h>
#include <zip.h>

enum { HEADER_ROOM = 1 << 17 };

typedef struct inflation {
    zip_file_t *file;
    const rv_io_options *options;
    const char *task;
} inflation;

static bool inflate_into(rv_ctx *cx, const inflation *from, char *out, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes;) {
        zip_int64_t count = zip_fread(from->file, out + done, bytes - done < RV_IO_STEP ? bytes - done : RV_IO_STEP);
        if (count <= 0) return rv_bad_file(cx, "%s", count ? zip_file_strerror(from->file) : "it is truncated");
        done += (uint64_t)count;
        if (!rv_io_report(cx, from->options, from->task, done, bytes)) return false;
    }
    return true;
}

static rv_array *read_member(rv_ctx *cx, const inflation *from, uint64_t total) {
    rv_input input = {.cx = cx, .size = total < HEADER_ROOM ? total : HEADER_ROOM};
    char *start = rv_io_scratch(cx, (int64_t)input.size, 1), extra;
    input.data = start;
    rv_npy_header header;
    if (!start || !inflate_into(cx, from, start, input.size) || !rv_read_npy_header(&input, total, &header))
        return NULL;
    void *memory;
    rv_array *whole = rv_blank(cx, RV_U8, RV_DIMS((int64_t)total), &memory);
    if (!whole || !inflate_into(cx, from, mempcpy(memory, start, input.size), total - input.size)) return NULL;
    /* libzip checks the checksum on reaching the end. */
    zip_int64_t beyond = zip_fread(from->file, &extra, 1);
    if (beyond)
        return rv_bad_file(cx, "%s", beyond < 0 ? zip_file_strerror(from->file) : "it is longer than the archive says");
    rv_input_hold(&input, whole);
    return rv_read_npy(&input);
}

static rv_array *load_member(rv_ctx *cx, const rv_archive_source *source, int64_t index, const char *task) {
    zip_t *zip = source->state;
    errno = 0; /* for rv_bad_file */
    zip_stat_t status;
    zip_uint64_t place = (zip_uint64_t)index;
    zip_file_t *file = zip_stat_index(zip, place, 0, &status) == 0 ? zip_fopen_index(zip, place, 0) : NULL;
    if (!file) return rv_bad_file(cx, "%s", zip_strerror(zip));
    rv_array *value = read_member(cx, &(inflation){file, &source->options, task}, status.size);
    zip_fclose(file);
    rv_io_report_end(&source->options);
    return value;
}

static void close_zip(void *zip) { zip_discard(zip); }

static rv_array *list_members(const rv_input *input, zip_t *zip) {
    rv_ctx *cx = input->cx;
    int64_t entries = zip_get_num_entries(zip, 0), count = 0, arrays = 0;
    rv_archive *npz = rv_archive_open(input, entries, (rv_archive_source){load_member, close_zip, zip, input->options});
    const char **names = rv_io_scratch(cx, entries, sizeof *names);
    rv_array **values = rv_io_scratch(cx, entries, sizeof *values);
    for (int64_t i = 0; i < entries && rv_may_continue(cx); i++) {
        const char *name = zip_get_name(zip, (zip_uint64_t)i, 0);
        if (!name) return rv_bad_file(cx, "member %lld: %s", (long long)i, zip_strerror(zip));
        size_t length = strlen(name);
        if (length > 0 && name[length - 1] == '/') continue;
        if (length >= 4 && strcmp(name + length - 4, ".npy") == 0) length -= 4, arrays++;
        names[count] = rv_to_string(cx, rv_string_sized(cx, name, length));
        values[count++] = rv_archive_member(cx, npz, i, name);
    }
    if (count > 0 && arrays == 0 && input->options.format != RV_FORMAT_NPZ)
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
    return zip ? list_members(input, zip) : NULL;
}
