/* A file's bytes in memory. Every reader works on these, so it reads files, pipes and memory alike. */
#pragma once

#include "io/common.h"

typedef struct rv_input {
    rv_ctx *cx;
    const char *name; /* what errors start with */
    rv_io_options options;
    rv_array *owner; /* keeps the bytes alive */
    const char *data;
    size_t size;
    bool mapped;
    bool writable; /* the bytes are a copy that nobody else has seen */
    size_t passed; /* the offset last given to rv_input_reached */
} rv_input;

/* Reads a file, or maps it if the options ask. */
bool rv_input_open(rv_input *input, const char *path);
/* Makes the input the bytes of a u8 vector. False if that is NULL. */
bool rv_input_hold(rv_input *input, rv_array *bytes);
/* Converts from the encoding in the options, if there is one, checks that the text is UTF-8, and skips a byte-order
 * mark. */
bool rv_input_decode(rv_input *input);
/* A reader that copies calls this as it goes. It reports progress and lets go of a mapping's pages, so that they do
 * not add to the memory in use. False after an error or an interrupt. */
bool rv_input_reached(rv_input *input, size_t offset);
/* The number of the line that `at` is in, from 1. */
long long rv_input_line(const rv_input *input, const char *at);
bool rv_input_starts_with(const rv_input *input, const char *magic);
