"""How time and peak memory grow: each job at its usual size and at ten times that, on awkward data too.

usage: growth.py [WORD...]

Runs the jobs in growth.txt whose lines have one of the words, or all of them. Time is the CPU time of one thread, with
the pool warm. Memory is the most that the job had from the allocator at once, beside its inputs. The library is
$RAVEL_LIBRARY, or build/libravel.so. Exits with 1 if either grows faster than the job needs.
"""

import ctypes
import os
import statistics
import sys
import time
from collections.abc import Iterator
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
# Ten times the input may take this much longer, since it leaves a cache or meets a logarithm. Quadratic work takes 100.
MOST_TIME, MOST_MEMORY = 35, 20

Allocate = CFUNCTYPE(c_void_p, c_void_p, c_size_t)
Free = CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)


class Options(ctypes.Structure):
    _fields_ = (
        ("threads", c_int),
        ("memory_limit", c_size_t),
        ("pool_limit", c_size_t),
        ("allocate", Allocate),
        ("free", Free),
        ("unused", c_void_p * 3),
    )


libc = ctypes.CDLL(None)
libc.malloc.restype = c_void_p
ravel = ctypes.CDLL(os.environ.get("RAVEL_LIBRARY", str(HERE.parent / "build/libravel.so")))
ravel.rv_ctx_new.restype = ravel.rv_eval.restype = ravel.rv_contiguous.restype = c_void_p
ravel.rv_message.restype = c_char_p


class Context:
    """A context that, if `counted`, keeps its allocator's peak."""

    def __init__(self, counted: bool = False) -> None:
        self.bytes = self.peak = 0
        self.options = Options(memory_limit=4 << 30, pool_limit=1 << 20 if counted else 0)
        if counted:
            self.options.allocate, self.options.free = Allocate(self.allocate), Free(self.free)
        self.cx = c_void_p(ravel.rv_ctx_new(byref(self.options)))

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, *error: object) -> None:
        ravel.rv_ctx_free(self.cx)

    def allocate(self, user: int, size: int) -> int:
        self.bytes += size
        self.peak = max(self.peak, self.bytes)
        return int(libc.malloc(c_size_t(size)))

    def free(self, user: int, memory: int, size: int) -> None:
        self.bytes -= size
        libc.free(c_void_p(memory))

    def evaluate(self, program: str, inputs: c_void_p | None, assigned: c_void_p | None = None) -> None:
        out = None if assigned is None else byref(assigned)
        result = c_void_p(ravel.rv_eval(self.cx, program.encode(), inputs, out))
        if not result or (ravel.rv_kind_of(result) == 0 and not ravel.rv_contiguous(self.cx, result)):
            sys.exit(ravel.rv_message(self.cx).decode())

    def seconds(self, program: str, inputs: c_void_p) -> float:
        start = time.thread_time()
        ravel.rv_begin(self.cx)
        self.evaluate(program, inputs)
        ravel.rv_end(self.cx)
        return time.thread_time() - start


class Job(NamedTuple):
    data: str
    size: int
    setup: str
    program: str


def jobs() -> Iterator[Job]:
    data: list[list[str]] = []
    after_job = False
    for line in (HERE / "growth.txt").read_text().splitlines():
        if line.startswith("  "):
            after_job = True
            yield from (Job(name, int(float(size)), setup, line.strip()) for name, size, setup in data)
        elif line and not line.startswith("#"):
            data = [*([] if after_job else data), [part.strip() for part in line.split("|", 2)]]
            after_job = False


def measure(job: Job, size: int) -> tuple[float, int]:
    with Context() as maker, Context() as timed, Context(counted=True) as counted:
        inputs = c_void_p()
        maker.evaluate(f"n = {size}; {job.setup}", None, inputs)
        times = [timed.seconds(job.program, inputs)]
        while len(times) < 3 or (len(times) < 10 and sum(times) < 0.03):
            times.append(timed.seconds(job.program, inputs))
        counted.seconds(job.program, inputs)
        return min(times), counted.peak


def main() -> int:
    if "--help" in sys.argv:
        sys.exit(__doc__)
    ratios = []
    print(f"{'n':>7} {'ms':>7} {'MB':>6} {'time':>6} {'memory':>6}  job")
    for job in jobs():
        name = f"{job.data}: {job.program}"
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        (seconds, peak), (more_seconds, more_peak) = measure(job, job.size), measure(job, 10 * job.size)
        # Less than these is noise, or what any call needs.
        slower, larger = more_seconds / max(seconds, 1e-4), more_peak / max(peak, 1e6)
        steep = slower > MOST_TIME or larger > MOST_MEMORY
        ratios.append((slower, larger, steep))
        print(
            f"{job.size:7} {seconds * 1e3:7.2f} {peak / 1e6:6.1f} {slower:5.1f}x {larger:5.1f}x  {name}",
            "(too steep)" if steep else "",
            flush=True,
        )
    times, peaks, failures = zip(*ratios, strict=True)
    print(f"{len(ratios)} jobs, {sum(failures)} too steep. Time: median {statistics.median(times):.1f}x,", end=" ")
    print(f"worst {max(times):.1f}x. Memory: median {statistics.median(peaks):.1f}x, worst {max(peaks):.1f}x.")
    return int(any(failures))


if __name__ == "__main__":
    sys.exit(main())
