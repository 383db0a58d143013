/* What a file has besides its bytes. */
#pragma once

#include "io/common.h"

#include <sys/stat.h>

/* Gives an open file the owner, group, permissions and extended attributes of the one at `path`, whose status is `old`.
 * Those include its access control list. False if the system does not allow all of that. */
bool rv_copy_attributes(rv_ctx *cx, const char *path, const struct stat *old, int descriptor);
