/* Ravel's spelling for the names of NumPy, PyTorch and Python. Each function adds its advice to the current error, and
 * returns whether it had any. */
#pragma once

#include "lang/table.h"

/* For the name that `text` starts with, which may go on as in np.linalg.inv. */
bool rv_respell_function(rv_ctx *cx, const char *text);
/* For the name of an argument that a row does not take. */
bool rv_respell_argument(const rv_match *call, const char *name);
