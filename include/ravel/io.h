/* Files: .npy, .npz, .safetensors, CSV and TSV, JSON, PNG, JPEG, sound and raw bytes. Link with libravel-io.
 *
 *     rv_array *weights = rv_field(cx, rv_load(cx, "model.safetensors", NULL), "fc.weight");
 *     rv_save(cx, "weights.png", weights, NULL);
 *
 * An error names the file, the place and the cause. A file that is missing, malformed or cannot be written is
 * RV_ERROR_FILE, and a value that its format cannot hold is RV_ERROR_TYPE. */
#ifndef RAVEL_IO_H
#define RAVEL_IO_H

#include <ravel/array.h>

typedef enum rv_format {
    RV_FORMAT_AUTO, /* by the extension, in any letter case; failing that, a file being read is told by its content */
    RV_FORMAT_NPY,
    RV_FORMAT_NPZ,
    RV_FORMAT_SAFETENSORS,
    RV_FORMAT_CSV,
    RV_FORMAT_TSV,
    RV_FORMAT_JSON,
    RV_FORMAT_PNG,
    RV_FORMAT_JPEG,
    RV_FORMAT_RAW,
    RV_FORMAT_TXT,  /* as CSV, but one column of text is a list of lines */
    RV_FORMAT_WAV,  /* the record {samples, rate} */
    RV_FORMAT_FLAC, /* these three are only read */
    RV_FORMAT_OGG,
    RV_FORMAT_MP3
} rv_format;

/* RV_DETECT goes by the file, and fails if the file could be read either way. */
typedef enum rv_choice { RV_DETECT, RV_YES, RV_NO } rv_choice;

typedef struct rv_io_options {
    rv_format format;
    const char *encoding;      /* of a table or JSON, as iconv names it; NULL is UTF-8 */
    char separator;            /* of a table being read; ' ' is any run of spaces, and 0 goes by the file */
    rv_choice header;          /* whether a table's first row names its columns */
    rv_choice decimal_comma;   /* whether 1,5 in a table is one and a half */
    rv_choice keep_empty_rows; /* whether a row of separators alone is a row of missing values */
    /* 0 reads every file, so that a loaded value never changes. Otherwise files of this many bytes or more are mapped,
     * and arrays may be views of them: they show later writes, and reading a part that was cut off raises SIGBUS. */
    size_t map_from;
    /* Called every megabyte or so, and at the end with a NULL `task`; likewise later, when an archive's member is
     * read. `total` is 0 if unknown, and a file may be gone through more than once. */
    void (*progress)(void *user, const char *task, size_t done, size_t total);
    void *progress_user;
    size_t skip_lines;     /* above a table */
    bool row_names;        /* a table's header has no cell for the first column, as R writes it */
    rv_choice keep_totals; /* whether a table's last row is data, if it starts with a word like Total */
    bool as_stored;        /* a picture is not turned upright, and keeps its CMYK inks or its palette's indices */
    bool with_metadata;    /* a safetensors file's __metadata__ is loaded too, as a field, which rv_save writes back */
} rv_io_options;

/* The path "-" is standard input. An archive loads as a record, whose members are read, and fail, only when used. */
RV_API rv_array *rv_load(rv_ctx *cx, const char *path, const rv_io_options *options);
/* The same from a file's bytes. The result may borrow them, as with rv_wrap. */
RV_API rv_array *rv_load_memory(rv_ctx *cx, const void *memory, size_t bytes, const rv_io_options *options);

/* Writes a temporary file and renames it, so that a failure leaves the old file whole, and `value` may come from it. */
RV_API rv_status rv_save(rv_ctx *cx, const char *path, rv_array *value, const rv_io_options *options);

/* The format of a path's extension, or RV_FORMAT_AUTO if it has none that is known. */
RV_API rv_format rv_format_of(const char *path);

#endif
