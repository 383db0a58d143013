"""The same programs through each interface, on one thread. Exits 1 if one takes a quarter longer than rv_call."""

import functools
import json
import subprocess
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import ravel
from terms import restart_on_equal_terms


@ravel.fuse
def layer_norm(x: Any, g: Any, b: Any) -> Any:
    d = x - x.mean(1, keepdims=True)
    return d / ravel.sqrt((d * d).mean(1, keepdims=True) + 1e-5) * g + b


@ravel.fuse
def blend(a: Any, b: Any, m: Any) -> Any:
    return ((a * m + b * (255 - m) + 127) // 255).astype(np.uint8)


@ravel.fuse
def nearest_centre(p: Any, c: Any) -> Any:
    return ((p[:, None] - c) ** 2).sum(2).argmin(1)


def main() -> int:
    restart_on_equal_terms()
    worst = 0.0
    for line in subprocess.check_output(Path(__file__).parents[1] / "build" / "bench_interfaces").splitlines():
        program = json.loads(line)
        args = [np.asarray(each) for each in ravel.eval(program["arguments"]).values()]
        times = program["ms"]
        for way, function in ("compile", ravel.compile(program["text"])), ("fuse", globals()[program["name"]]):
            times[f"ravel.{way}"] = min(timeit.repeat(functools.partial(function, *args), number=1, repeat=200)) * 1e3
        print(f"{program['name']:16}" + "  ".join(f"{way} {ms:.3f} ms" for way, ms in times.items()))
        worst = max(worst, max(times.values()) / times["rv_call"])
    return int(worst > 1.25)


if __name__ == "__main__":
    sys.exit(main())
