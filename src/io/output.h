/* A file being written: a temporary one beside the target, which it replaces only once it is whole. */
#pragma once

#include "io/common.h"

#include <stdio.h>

typedef struct rv_output {
    rv_ctx *cx;
    const char *name; /* what errors start with */
    rv_io_options options;
    FILE *file;
    char *target, *temporary; /* no temporary if the target is a device or a pipe */
    bool replaces;
    bool overwrites; /* the temporary file cannot get the target's owner or rights, so it will be copied into it */
    size_t written, reported;
    size_t expected; /* a writer sets this if it knows, for the sake of progress */
} rv_output;

bool rv_output_open(rv_output *output, const char *path);
/* An rv_sink. */
bool rv_output_write(void *output, const char *data, size_t bytes);
/* Puts the file in place, or removes it if there is an error. */
void rv_output_close(rv_output *output);
