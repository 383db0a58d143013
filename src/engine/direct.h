/* The engine that does each operation at once, a block at a time, with the planned engine's bits and errors. */
#pragma once

#include "run/engine.h"

extern const rv_engine rv_direct_engine;
