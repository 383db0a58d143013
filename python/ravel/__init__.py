"""Typed tensors and an array algebra: the same library, and the same expressions, that run in C.

>>> import ravel
>>> ravel.eval("booleanMaskUpdate(x, x > 5, 0)", x=[3, 9, 4]).tolist()
[3, 0, 4]
>>> ravel.inner([[0, 3], [2, 0]], [1, 5], ravel.min, ravel.add).tolist()
[1, 3]

Every function of the language is here in snake case.
"""

from typing import TYPE_CHECKING

from . import _adapt, _core, _function, _hook
from ._array import Array
from ._arrow import to_arrow
from ._buffer import Buffer
from ._core import asarray, eval
from ._function import Function, compile
from ._fuse import fuse
from ._hook import on_show

_core.connect(Array, Function, _adapt.check_exporter, _adapt.adapt, _hook.show)
_builtins = _function.make_builtins()
globals().update(_builtins)

__version__ = _core.version
__all__ = ["Array", "Buffer", "Function", "asarray", "compile", "eval", "fuse", "on_show", "to_arrow"]
__all__ += _builtins

if TYPE_CHECKING:  # for checks of the source tree; the built package has a stub of each function

    def __getattr__(name: str) -> Function: ...
