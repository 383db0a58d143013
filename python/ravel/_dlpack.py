"""DLPack's Python protocol, for Array and Buffer."""

import sys
from typing import Any

_CPU = (1, 0)


class DLPackExporter:
    __slots__ = ()
    _dlpack: Any  # makes the capsule, in the extension module

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if stream is not None or dl_device not in (None, _CPU):
            raise BufferError("Ravel's arrays are on the CPU, which has no streams")
        # PyTorch aborts the process on a negative stride, and the protocol gives no other sign of who is asking.
        asker = sys._getframe().f_back
        if asker and asker.f_globals.get("__name__", "").startswith("torch.") and self._is_reversed():
            if copy is False:
                raise BufferError("PyTorch has no negative strides, so it can take this array only as a copy")
            copy = True
        return self._dlpack(max_version is not None and max_version[0] >= 1, copy)

    def _is_reversed(self) -> bool:
        return False

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU
