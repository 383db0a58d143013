/* Reading and writing the cells of a dense array that lists of indices pick out. */
#pragma once

#include "ops/select/mask.h"

/* One axis of a selection. Its k-th position is indices[k], the k-th true of `mask`, or else k. */
typedef struct rv_track {
    int64_t length;
    int64_t stride;    /* the bytes from one position to the next */
    int64_t extent;    /* how many positions `indices` choose among */
    rv_array *indices; /* integers of any shape, not yet checked */
    const rv_bits *mask;
} rv_track;

/* The cells at every combination of the tracks' positions, in row-major order. */
typedef struct rv_selection {
    char *data;
    int64_t cell; /* in bytes */
    int track_count;
    rv_track tracks[RV_MAX_RANK];
} rv_selection;

static inline bool rv_is_picked(const rv_track *track) { return track->indices || track->mask; }

/* Merges neighbouring tracks that step evenly. The selection is not empty, and keeps at least one track. */
void rv_merge_tracks(rv_selection *selection);

/* A dense integer array from integers or whole floats. Bools count as 0 and 1. */
rv_array *rv_as_indices(rv_ctx *cx, rv_array *value, const char *what);
/* Counts a negative index from the end, or fails if it is out of range. */
bool rv_resolve_index(rv_ctx *cx, int64_t *index, int64_t extent);
bool rv_check_selection(rv_ctx *cx, const rv_selection *selection);

/* For these two, neither the selection nor its array is empty. They check the indices as they go. */

/* Copies the cells to `out`. */
bool rv_gather_cells(rv_ctx *cx, void *out, const rv_selection *from);
/* Writes a cell of `values` over each, or with `repeated` the first over all. The last duplicate wins. */
bool rv_scatter_cells(rv_ctx *cx, const rv_selection *to, const char *values, bool repeated);
