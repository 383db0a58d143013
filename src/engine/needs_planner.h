/* The build includes this: see linked.h. */
#pragma once

extern const char rv_planner_is_linked;
__attribute__((used)) static const char *const rv_needs_planner = &rv_planner_is_linked;
