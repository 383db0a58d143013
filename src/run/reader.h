/* How an algorithm reads an array. A reader yields any run of its elements, in row-major order and in the dtype asked
 * for, whatever the strides. Contiguous data of that dtype is read in place. */
#pragma once

#include "array/value.h"
#include "base/threads.h"

/* The most elements in one read. */
enum { RV_BLOCK = 1024 };

typedef struct rv_reader rv_reader;

/* `x` is numeric, and is converted as by rv_cast. The reader lives until the frame is left. */
rv_reader *rv_reader_open(rv_ctx *cx, rv_array *x, rv_dtype dtype, int workers);

/* Elements [start, start + count), valid until this worker's next read. Safe inside an rv_task. */
const void *rv_read(rv_reader *reader, int worker, int64_t start, int64_t count);
/* The same for any count, into the caller's memory. */
void rv_read_into(rv_reader *reader, int worker, int64_t start, int64_t count, void *out);
/* All the elements if they are read in place, so that a kernel can take longer runs. Otherwise NULL. */
const void *rv_read_all(const rv_reader *reader);
