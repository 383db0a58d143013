/* Finding each variable's last use, after which its value may be freed or overwritten. */
#pragma once

#include "lang/program.h"

/* Sets `is_last` and `ends_path` in a body's steps. `bodies` and `variables` have those of the lambdas inside it. */
void rv_mark_last_uses(rv_ctx *cx, const rv_body *body, rv_stack_step *steps, const rv_body *bodies,
                       const rv_variable *variables, rv_array *const *constants);
