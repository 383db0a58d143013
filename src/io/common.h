/* What readers and writers share: errors, memory, and the form in which formats hold values. */
#pragma once

#include <ravel/io.h>
#include <ravel/ravel.h>

enum {
    RV_IO_STEP = 1 << 20, /* bytes between reports of progress */
    RV_IO_NAME_BYTES = 512
};

/* These raise an error and return NULL: for a bad file, and for a value that a format cannot hold. A format's
 * library may call a file bad when malloc has failed, so if errno says that, it is the error. */
__attribute__((format(printf, 2, 3), cold)) void *rv_bad_file(rv_ctx *cx, const char *format, ...);
__attribute__((format(printf, 2, 3), cold)) void *rv_unwritable(rv_ctx *cx, const char *format, ...);

/* Reports progress. False after an error or an interrupt. */
bool rv_io_report(rv_ctx *cx, const rv_io_options *options, const char *task, size_t done, size_t total);
void rv_io_report_end(const rv_io_options *options);

/* Uninitialised memory that lives until the frame is left. */
void *rv_io_scratch(rv_ctx *cx, int64_t count, size_t item_bytes);
/* An array in the memory of `owner`, which it keeps alive. NULL strides are row-major. */
rv_array *rv_io_view(rv_ctx *cx, rv_array *owner, const void *first, rv_dtype dtype, const rv_dims *shape,
                     const int64_t *strides);
/* rv_release, as a release callback. */
void rv_io_release(void *value);

/* The bytes in an array of that shape, or -1 if an i64 cannot count them. */
int64_t rv_io_bytes(const rv_dims *shape, int64_t item_bytes);
/* "f32 [2, 3]", "a record" and so on, living until the frame is left. */
const char *rv_io_describe(rv_ctx *cx, rv_array *value);

/* For a format that has no complex numbers: fails if the value is a complex array. */
bool rv_io_check_real(rv_ctx *cx, rv_array *value);

/* The array of an archive that has only one, unless that could be a named column. Otherwise the value itself. */
rv_array *rv_io_unwrap(rv_ctx *cx, rv_array *value);
/* The matrix of a record's columns, if one dtype holds them exactly. Otherwise the value itself. */
rv_array *rv_io_matrix(rv_ctx *cx, rv_array *value);

/* Numbers as a file stores them: row-major, with bools as 0 and 1. */
typedef struct rv_packed {
    rv_dtype dtype;
    rv_dims shape;
    const void *data;
    size_t bytes;
} rv_packed;
/* Takes a numeric array or a table of numbers. The error for anything else says which formats can hold it. */
bool rv_io_pack(rv_ctx *cx, rv_array *value, rv_packed *packed);

/* The names and values of a record. Any other value is one member, arr_0. */
typedef struct rv_members {
    int64_t count;
    const char **names;
    rv_array **values;
} rv_members;
bool rv_io_members(rv_ctx *cx, rv_array *value, rv_members *members);
