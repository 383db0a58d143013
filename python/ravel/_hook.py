"""Where a program's `show` goes."""

import sys
from collections.abc import Callable
from typing import Any

Hook = Callable[[Any, str | None], object]


def _print(value: Any, label: str | None) -> None:
    print(f"{value!r}" if label is None else f"{label}: {value!r}", file=sys.stderr)


_hook: Hook = _print


def on_show(hook: Hook | None, /) -> None:
    """Has `show` call hook(value, label), on every thread. None goes back to printing on standard error."""
    global _hook
    _hook = _print if hook is None else hook


def show(value: Any, label: str | None) -> None:
    _hook(value, label)
