/* EXIF's orientation tag, which says how a viewer turns the stored pixels. */
#pragma once

#include "io/common.h"

#define RV_EXIF_MAGIC "Exif\0" /* and the literal's own NUL */

/* From 1 to 8, given the TIFF structure that follows the magic. As in viewers, a missing or senseless tag is 1. */
int rv_exif_orientation(rv_ctx *cx, const void *tiff, size_t bytes);
/* A row-major image, as a viewer shows it. */
rv_array *rv_upright(rv_ctx *cx, rv_array *image, int orientation);
