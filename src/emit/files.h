/* The two kinds of file that a program can be written as. */
#pragma once

#include "emit/emit.h"
#include "emit/excerpts.h"

/* An input or an output of a function that stands alone. */
typedef struct rv_port {
    const char *given; /* the user's name for it */
    const char *name;  /* in the code, where it cannot clash */
    const char *shown; /* in the header */
    rv_array *value;
    rv_array *root; /* the node that is stored in an output, or NULL if that is empty */
} rv_port;

typedef struct rv_files {
    rv_ctx *cx;
    const rv_emitting *job;
    const char *source; /* the copy that nodes' places point into */
    rv_excerpts *excerpts;
    rv_page helpers, code; /* after the excerpts */
    rv_page header;        /* inside its guards */
    rv_port *ports;        /* the inputs first */
    int port_count;
} rv_files;

/* standalone.c */
void rv_write_standalone(rv_files *files);
/* linked.c */
void rv_write_linked(rv_files *files, rv_fn *f);

/* names.c */
/* Fails unless the name is free for a function of the user's. */
bool rv_check_function_name(rv_ctx *cx, const char *name, const rv_excerpts *excerpts);
/* Gives the last port its names. */
void rv_name_port(rv_files *files, const char *prefix);
const char *rv_in_capitals(rv_ctx *cx, const char *name);
/* "f32 [2, 3]" */
const char *rv_type_text(rv_ctx *cx, rv_dtype dtype, int rank, const int64_t *shape);
