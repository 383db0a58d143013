#include "io/orientation.h"

#include <errno.h>
#include <libexif/exif-data.h>
#include <string.h>

/* libexif has made a SHORT of any other integer. */
static int tag_in(ExifData *exif) {
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->components != 1) return 0;
    return exif_get_short(entry->data, exif_data_get_byte_order(exif));
}

/* libexif reads only as much as a JPEG could hold, and a PNG's first directory may lie past that. */
static void bring_directory_forward(unsigned char *tiff, size_t bytes) {
    enum { OFFSET_AT = 4, HEADER_BYTES = 8 };
    ExifByteOrder order = *tiff == 'M' ? EXIF_BYTE_ORDER_MOTOROLA : EXIF_BYTE_ORDER_INTEL;
    size_t offset = exif_get_long(tiff + OFFSET_AT, order);
    if (offset < HEADER_BYTES || offset >= bytes) return;
    memmove(tiff + HEADER_BYTES, tiff + offset, bytes - offset);
    exif_set_long(tiff + OFFSET_AT, order, HEADER_BYTES);
}

int rv_exif_orientation(rv_ctx *cx, const void *tiff, size_t bytes) {
    size_t total = sizeof RV_EXIF_MAGIC + bytes;
    unsigned char *block = rv_io_scratch(cx, (int64_t)total, 1);
    if (!block) return 1;
    memcpy(mempcpy(block, RV_EXIF_MAGIC, sizeof RV_EXIF_MAGIC), tiff, bytes);
    if (total >= UINT16_MAX) bring_directory_forward(block + sizeof RV_EXIF_MAGIC, bytes);
    errno = 0;
    ExifData *exif = exif_data_new_from_data(block, (unsigned)total);
    int tag = exif ? tag_in(exif) : 0;
    /* libexif leaves out in silence what it has no memory for. */
    if (!tag && errno == ENOMEM) rv_raise(cx, RV_ERROR_MEMORY, "libexif is out of memory");
    exif_data_unref(exif);
    return tag >= 1 && tag <= 8 ? tag : 1;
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
