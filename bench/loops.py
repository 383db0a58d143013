"""Scalar loops in the language, against the same loops in this Python, on its own lists and numbers.

usage: PYTHONPATH=build/python python3 bench/loops.py
"""

import math
import time
from collections.abc import Callable
from functools import partial

import ravel

# Each is a name, a program that ends in its result, and a Python body that leaves that in s. Both read n.
LOOPS = [
    ("count", "s = 0; while (s < n) s += 1; s", "s = 0\nwhile s < n: s += 1"),
    ("integers", "s = 0; for (i of arange(n)) s += i * i % 7; s", "s = 0\nfor i in range(n): s += i * i % 7"),
    (
        "floats",
        "s = 0.0; for (i of arange(n)) s = s * 0.5 + sqrt(i) + sin(s) ** 2; s",
        "s = 0.0\nfor i in range(n): s = s * 0.5 + math.sqrt(i) + math.sin(s) ** 2",
    ),
    (
        "swaps",
        "s = 0; t = 1; for (i of arange(n)) [s, t] = [t, (s + t) % 1000]; s",
        "s = 0; t = 1\nfor i in range(n): s, t = t, (s + t) % 1000",
    ),
    (
        "calls",
        "f = (a, b) => a * b + 1; s = 0; for (i of arange(n)) s = f(i, 2) - s; s",
        "f = lambda a, b: a * b + 1; s = 0\nfor i in range(n): s = f(i, 2) - s",
    ),
    (
        "recursion",
        "f = k => k < 2 ? 1 : f(k >> 1) + f(k - (k >> 1)); f(n >> 1)",
        "f = lambda k: 1 if k < 2 else f(k >> 1) + f(k - (k >> 1)); s = f(n >> 1)",
    ),
    (
        "sieve",
        "p = zeros([n], 'bool'); s = 0\n"
        "for (i of arange(2, n)) if (!p[i]) { s += 1; for (j of arange(2 * i, n, i)) p[j] = true }; s",
        "p = [False] * n; s = 0\n"
        "for i in range(2, n):\n if not p[i]:\n  s += 1\n  for j in range(2 * i, n, i): p[j] = True",
    ),
    (
        "f32 items",
        "s = 0; for (v of ones([n], 'f32')) if (v > 0.5) s += v * 2; s",
        "s = 0\nfor v in [1.0] * n:\n if v > 0.5: s += v * 2",
    ),
    (
        "u8 histogram",
        "h = zeros([256], 'i32'); for (v of ones([n], 'u8')) h[v] += 1; h[1]",
        "h = [0] * 256\nfor v in [1] * n: h[v] += 1\ns = h[1]",
    ),
]
ROUNDS = 1_000_000


def as_function(body: str) -> Callable[..., float]:
    scope: dict[str, object] = {"math": math}
    exec("def loop(n):\n " + body.replace("\n", "\n ") + "\n return s", scope)
    loop = scope["loop"]
    assert callable(loop)
    return loop


def best(run: Callable[[], float]) -> tuple[float, float]:
    """The least CPU time of several runs, in milliseconds, and the result."""
    times = []
    for _ in range(7):
        start = time.process_time()
        result = float(run())
        times.append((time.process_time() - start) * 1e3)
    return min(times), result


def main() -> None:
    print("| Loop | Ravel, ms | CPython, ms |\n|---|--:|--:|")
    for name, program, body in LOOPS:
        ours, got = best(partial(ravel.compile(program), n=ROUNDS))
        theirs, want = best(partial(as_function(body), n=ROUNDS))
        assert math.isclose(got, want), name
        print(f"| {name} | {ours:.0f} | {theirs:.0f} |")


if __name__ == "__main__":
    main()
