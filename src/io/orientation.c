#include "io/orientation.h"

#include <errno.h>
#include <libexif/exif-data.h>
#include <string.h>

static int64_t tag_in(ExifData *exif) {
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || !entry->data || entry->components != 1) return 0;
    ExifByteOrder order = exif_data_get_byte_order(exif);
    if (entry->format == EXIF_FORMAT_SHORT) return exif_get_short(entry->data, order);
    return entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order) : 0;
}

int rv_exif_orientation(rv_ctx *cx, const void *tiff, size_t bytes) {
    size_t total = sizeof RV_EXIF_MAGIC + bytes;
    unsigned char *block = rv_io_scratch(cx, (int64_t)total, 1);
    if (!block) return 1;
    memcpy(mempcpy(block, RV_EXIF_MAGIC, sizeof RV_EXIF_MAGIC), tiff, bytes);
    errno = 0;
    ExifData *exif = exif_data_new_from_data(block, (unsigned)total);
    int64_t tag = exif ? tag_in(exif) : 0;
    /* libexif leaves out in silence what it has no memory for. */
    if (!tag && errno == ENOMEM) rv_raise(cx, RV_ERROR_MEMORY, "libexif is out of memory");
    exif_data_unref(exif);
    return tag >= 1 && tag <= 8 ? (int)tag : 1;
}

rv_array *rv_upright(rv_ctx *cx, rv_array *image, int orientation) {
    static const struct {
        bool swaps_axes, then_flips, then_mirrors;
    } turns[] = {
        [1] = {false, false, false}, [2] = {false, false, true}, [3] = {false, true, true}, [4] = {false, true, false},
        [5] = {true, false, false},  [6] = {true, false, true},  [7] = {true, true, true},  [8] = {true, true, false}};
    if (turns[orientation].swaps_axes) image = rv_transpose(cx, image, (const int[]){1, 0, 2}, rv_dims_of(image).rank);
    if (turns[orientation].then_flips) image = rv_reverse_axis(cx, image, (const int[]){0}, 1);
    if (turns[orientation].then_mirrors) image = rv_reverse_axis(cx, image, (const int[]){1}, 1);
    return rv_contiguous(cx, image);
}
