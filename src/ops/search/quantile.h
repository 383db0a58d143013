#pragma once

#include <math.h>

/* The point that far from `low` to `high`. Exact at both ends, and right even if the gap is infinite or overflows. */
static inline double rv_between(double low, double high, double fraction) {
    if (fraction == 0 || low == high) return low;
    double gap = high - low;
    if (isinf(gap)) return low * (1 - fraction) + high * fraction;
    return fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction);
}
