/* PNG through libpng, with samples as stored: no gamma, and no alpha that the pixels or the palette lack. libpng
 * reports an error by jumping, which goes no further than this file. */
#include "io/orientation.h"
#include "io/picture.h"

#include <errno.h>
#include <png.h>
#include <string.h>

enum { LITTLE_ENDIAN_HOST = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

typedef struct source {
    rv_input *input;
    size_t offset;
} source;

static void ignore_warning(png_structp png, png_const_charp message) { (void)png, (void)message; }

static void fail_reading(png_structp png, png_const_charp message) {
    const source *file = png_get_error_ptr(png);
    rv_bad_file(file->input->cx, "byte %zu: %s", file->offset, message);
    png_longjmp(png, 1);
}

/* libpng only warns when it drops a chunk that is damaged, or that it has no memory for. The values depend on the
 * orientation and on a palette's transparency. */
static void warn_reading(png_structp png, png_const_charp message) {
    const source *file = png_get_error_ptr(png);
    bool is_needed = strcmp(message, "eXIf: CRC error") == 0 || strcmp(message, "tRNS: CRC error") == 0;
    if (errno == ENOMEM || (is_needed && !file->input->options.as_stored)) fail_reading(png, message);
}

static void read_bytes(png_structp png, png_bytep out, size_t bytes) {
    source *file = png_get_io_ptr(png);
    if (bytes > file->input->size - file->offset) png_error(png, "the image is truncated");
    memcpy(out, file->input->data + file->offset, bytes);
    file->offset += bytes;
    if (file->offset - file->input->passed >= RV_IO_STEP && !rv_input_reached(file->input, file->offset))
        png_longjmp(png, 1);
}

static rv_array *decode(rv_ctx *cx, png_structp png, png_infop info) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    int depth = png_get_bit_depth(png, info);
    bool indexed = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE, bilevel = depth == 1 && !indexed;
    const source *file = png_get_io_ptr(png);
    bool as_stored = file->input->options.as_stored, looks_up = indexed && !as_stored;
    int channels = !looks_up ? png_get_channels(png, info) : png_get_valid(png, info, PNG_INFO_tRNS) ? 4 : 3;
    int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    /* Deflate packs at most 1032 bytes into one, so a small file cannot make libpng allocate huge rows. */
    if (png_get_rowbytes(png, info) > file->input->size * 1032 / (size_t)height)
        return rv_bad_file(cx, "the image is truncated: %zu bytes cannot hold %lld by %lld pixels", file->input->size,
                           (long long)width, (long long)height);
    void *pixels;
    rv_array *image = rv_blank(cx,
                               depth == 16 ? RV_U16
                               : bilevel   ? RV_BOOL
                                           : RV_U8,
                               rv_picture_shape(height, width, channels), &pixels);
    if (!image) return NULL;

    if (looks_up) png_set_palette_to_rgb(png);
    if (bilevel || (indexed && as_stored)) png_set_packing(png);
    if (depth < 8 && !indexed && !bilevel) png_set_expand_gray_1_2_4_to_8(png);
    if (depth == 16 && LITTLE_ENDIAN_HOST) png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_bytes = png_get_rowbytes(png, info);
    if (row_bytes != (size_t)(width * channels) * (depth == 16 ? 2 : 1))
        png_error(png, "the pixels have an unexpected layout");
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < height; y++) png_read_row(png, (png_bytep)pixels + (size_t)y * row_bytes, NULL);
    png_read_end(png, info); /* some programs put eXIf after the pixels */
    png_bytep exif = NULL;
    png_uint_32 exif_bytes = 0;
    if (as_stored || !png_get_eXIf_1(png, info, &exif_bytes, &exif)) return image;
    return rv_upright(cx, image, rv_exif_orientation(cx, exif, exif_bytes));
}

static rv_array *try_decoding(rv_ctx *cx, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png))) return NULL;
    return decode(cx, png, info);
}

rv_array *rv_read_png(rv_input *input) {
    source file = {input, 0};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &file, fail_reading, warn_reading);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, read_bytes);
    if (!info) rv_raise(input->cx, RV_ERROR_MEMORY, "libpng is out of memory");
    rv_array *image = info ? try_decoding(input->cx, png, info) : NULL;
    png_destroy_read_struct(&png, &info, NULL);
    return image;
}

static void fail_writing(png_structp png, png_const_charp message) {
    rv_bad_file(png_get_error_ptr(png), "%s", message);
    png_longjmp(png, 1);
}

static void write_bytes(png_structp png, png_bytep data, size_t bytes) {
    if (!rv_output_write(png_get_io_ptr(png), (const char *)data, bytes)) png_longjmp(png, 1);
}

static void skip_flush(png_structp png) { (void)png; }

static void encode(png_structp png, png_infop info, const rv_picture *picture) {
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGBA};
    if (setjmp(png_jmpbuf(png))) return;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height,
                 picture->dtype == RV_U16 ? 16 : 8, colours[picture->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (LITTLE_ENDIAN_HOST) png_set_swap(png);
    for (int y = 0; y < picture->height; y++) png_write_row(png, picture->pixels + (size_t)y * picture->row_bytes);
    png_write_end(png, NULL);
}

void rv_write_png(rv_output *output, rv_array *value) {
    rv_picture picture;
    if (!rv_picture_of(output->cx, value, &picture)) return;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, output->cx, fail_writing, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, output, write_bytes, skip_flush);
    if (info)
        encode(png, info, &picture);
    else
        rv_raise(output->cx, RV_ERROR_MEMORY, "libpng is out of memory");
    png_destroy_write_struct(&png, &info);
}
