/* Each format's reader and writer. A writer reports failure through the context. */
#pragma once

#include "io/input.h"
#include "io/output.h"

#define RV_NPY_MAGIC "\x93NUMPY"
#define RV_PNG_MAGIC "\x89PNG\r\n\x1a\n"
#define RV_JPEG_MAGIC "\xff\xd8\xff"

rv_array *rv_read_npy(rv_input *input);
rv_array *rv_read_npz(rv_input *input);
rv_array *rv_read_safetensors(rv_input *input);
rv_array *rv_read_table(rv_input *input);
rv_array *rv_read_png(rv_input *input);
rv_array *rv_read_jpeg(rv_input *input);
rv_array *rv_read_sound(rv_input *input);

void rv_write_npy(rv_output *output, rv_array *value);
void rv_write_npz(rv_output *output, rv_array *value);
void rv_write_safetensors(rv_output *output, rv_array *value);
void rv_write_table(rv_output *output, rv_array *value);
void rv_write_wav(rv_output *output, rv_array *value);
void rv_write_png(rv_output *output, rv_array *value);
void rv_write_jpeg(rv_output *output, rv_array *value);
