/* Programs for the tests that try everything. They are read from the project's root, and last until the TEST ends. */
#pragma once

#include "support.h"

/* The function table's examples, and tests/cases. Ends with NULL. */
const char *const *examples(void);

/* Each element-wise built-in, and tests/c/workloads.txt. Ends with NULL. */
const char *const *workloads(void);
/* The record of variables that they read, around a matrix of that size and dtype. */
rv_array *workload_inputs(int64_t height, int64_t width, rv_dtype dtype);
/* A record with each field changed. */
rv_array *map_fields(rv_array *record, rv_array *(*change)(rv_array *field, const void *how), const void *how);

/* What a program gave: a value with all its elements computed and in row-major order, or an error. */
typedef struct outcome {
    rv_array *value;
    rv_status status;
} outcome;

/* Clears the error. */
outcome run(rv_ctx *context, const char *program, rv_array *inputs);
/* A `tolerance` of 0 asks for the same bits. */
bool same_outcome(outcome a, outcome b, double tolerance);
