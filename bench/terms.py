"""Equal terms for Ravel and its peers: the same cores, and memory that costs no page faults."""

import os
import sys

# The peers keep freed memory and use huge pages, as Ravel's pool does.
MALLOC = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000:glibc.malloc.arena_max=1"
)


def restart_on_equal_terms(threads: int = 1) -> None:
    """Libraries read these settings as they load, so the program sets them and starts again."""
    if os.environ.get("GLIBC_TUNABLES") == MALLOC:
        return
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    settings = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    settings |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAVEL_THREADS"), str(threads))
    os.execve(sys.executable, sys.orig_argv, settings | {"GLIBC_TUNABLES": MALLOC})
