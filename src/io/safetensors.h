/* safetensors: a u64 length, a JSON header, then the tensors' bytes with no holes. */
#pragma once

#include "io/formats.h"

#define RV_SAFETENSORS_METADATA "__metadata__"
enum { RV_SAFETENSORS_LENGTH_BYTES = 8, RV_SAFETENSORS_MOST_HEADER_BYTES = 100000000 };

static inline const char *rv_safetensors_dtype(rv_dtype dtype) {
    static const char *const names[] = {"BOOL", "I8",  "U8",  "I16",  "U16", "I32", "U32",
                                        "I64",  "U64", "F16", "BF16", "F32", "F64"};
    return names[dtype];
}
