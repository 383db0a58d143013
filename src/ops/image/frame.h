/* A stored camera frame through the colour kernel, whole or a row at a time. It gives the bits of yuv.c's graph. */
#pragma once

#include "run/job.h"

/* An rv_shortcut. The arguments are y, u and v, the last two equally wide, and the bytes of an rv_colouring. */
rv_array *rv_convert_frame(rv_ctx *cx, rv_array *const *arguments);

/* Whether x is a node with that shortcut, or a rectangle of one. */
bool rv_is_frame_crop(const rv_array *x);

typedef struct rv_frame_crop rv_frame_crop;
rv_frame_crop *rv_open_frame_crop(rv_ctx *cx, const rv_array *x, rv_job work);
/* `room` is for a pixel more than the row. Safe inside an rv_task. */
const uint8_t *rv_frame_row(const rv_frame_crop *crop, int worker, int64_t row, uint8_t *room);
