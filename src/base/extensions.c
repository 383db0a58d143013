#include "base/extensions.h"

#if defined(__linux__) && defined(__aarch64__)
#include <sys/auxv.h>

bool rv_has_byte_dots(void) { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
#else
bool rv_has_byte_dots(void) { return true; } /* a build for Arm has the kernels only if its target does */
#endif
