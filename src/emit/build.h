/* From C text to a loaded library, through the user's compiler and a cache on disk. */
#pragma once

#include "emit/page.h"

/* Fails unless there is a compiler, and a folder for the cache that only its owner can write. */
bool rv_can_build(rv_ctx *cx);
/* The address of a symbol in what the text builds, which stays loaded. NULL after an error. */
const void *rv_build_and_load(rv_ctx *cx, const char *text, const char *symbol);
