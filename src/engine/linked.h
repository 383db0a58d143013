/* The linker chooses the engine. Every file whose public functions need the planner, or can make a value that is not
 * numeric, is compiled with needs_planner.h, and so draws planned.c from the archive. That file's rv_linked_engine then
 * displaces the weak one. cmake/engines.cmake lists the files that go without, which may call none of the others. */
#pragma once

#include "run/engine.h"

const rv_engine *rv_linked_engine(void);
