"""The Python module inside a running program: threads, fork, Ctrl-C and leaks."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import ravel

# Each takes hours, from small inputs or large ones, in a kernel or in the evaluator.
ENDLESS = [
    "f = n => n == 0 ? 0 : f(n - 1) + f(n - 1); f(60)",
    "sum(windows(zeros([4e6], 'f32'), 2e6))",
    "sum(large)",
]


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("program", ENDLESS)
def test_other_threads_run_during_a_long_call_and_ctrl_c_stops_it(program):
    """The timer's thread can send the signal only once the call has let go of the GIL."""
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            ravel.eval(program, large=np.broadcast_to(1.0, (10**7, 10**7)))
    finally:
        timer.join()
        signal.signal(signal.SIGINT, handler)
    assert ravel.add(1, 2).tolist() == 3


def test_threads_share_functions_arrays_and_buffers():
    scale = ravel.compile("(x, k) => sum(x * k)")
    shared = ravel.arange(300_000)
    buffer = ravel.Buffer("i64")

    def work(k):
        buffer.load(np.full(5_000 + k, 1))
        assert set(buffer.get_ints()) == {1}
        with pytest.raises(IndexError, match=str(300_000 + k)):
            shared[300_000 + k]
        return scale(shared, k).tolist() + ravel.sum(ravel.map(lambda x: x * k, shared[:5_000])).tolist()

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(work, range(48))) == [k * (sum(range(300_000)) + sum(range(5_000))) for k in range(48)]


def test_a_forked_child_works_while_the_parents_threads_are_busy():
    code = """
import os, threading, ravel
x = ravel.arange(2_000_000)
done = threading.Event()
def work():
    while not done.is_set():
        ravel.sum(x * 2)
busy = threading.Thread(target=work)
busy.start()
for _ in range(5):
    want = ravel.sum(x * 3).tolist()
    child = os.fork()
    if not child:
        os._exit(ravel.sum(x * 3).tolist() != want)
    print(os.waitpid(child, 0)[1], end="")
done.set()
"""
    assert run_python(code, RAVEL_THREADS="3") == "00000"


def test_it_needs_no_numpy():
    code = "import sys; sys.modules['numpy'] = None; import ravel; print(ravel.arange(3) * [1, 2, 3])"
    assert run_python(code) == "[0, 2, 6]"


def test_calls_leak_no_references_and_no_memory():
    x, double = np.arange(16, dtype=np.float32), ravel.compile("x => x * 2")
    buffer = ravel.Buffer("f32", [16])

    def fail(value):
        raise KeyError(value)

    def calls():
        double(x=x)[1:].tolist()
        double.into(buffer, x)
        buffer.load_const_bytes(x)
        buffer.load(x)
        np.from_dlpack(ravel.asarray(x.__dlpack__()) + np.asarray(ravel.T(x)))
        ravel.eval("{a: f(r.a), b: 'text'}", r={"a": [1, [2]]}, f=len)
        for failure in (lambda: ravel.map(fail, x), lambda: ravel.add(x, [1, 2]), lambda: ravel.add(x, fail.__code__)):
            with contextlib.suppress(KeyError, ValueError, TypeError):
                failure()

    for _ in range(100):
        calls()
    counts = [sys.getrefcount(held) for held in (x, double, fail, buffer)]
    blocks = sys.getallocatedblocks()
    for _ in range(2000):
        calls()
    assert [sys.getrefcount(held) for held in (x, double, fail, buffer)] == counts
    assert sys.getallocatedblocks() - blocks < 500
