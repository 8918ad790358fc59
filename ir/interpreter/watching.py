"""An underlying object that reports each access. Only a run that asks for that pays for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from .representation import Format
from .store import Allocation

OnAccess: TypeAlias = Callable[[Allocation, range, bool], None]
"""Is told the object, the bytes, and whether they are written."""


class WatchedAllocation(Allocation):
    __slots__ = ("_is_ending", "_tell")

    def __init__(self, tell: OnAccess, *rest: Any) -> None:
        super().__init__(*rest)
        self._tell, self._is_ending = tell, False

    def read(self, address: int, format: Format) -> Any:
        self._tell(self, range(address, address + format.size), False)
        return super().read(address, format)

    def write(self, address: int, format: Format, value: Any) -> None:
        self._tell(self, range(address, address + format.size), True)
        super().write(address, format, value)

    def erase(self, address: int, size: int) -> None:
        self._tell(self, range(address, address + size), True)
        super().erase(address, size)

    def copy_from(self, source: Allocation, start: int, address: int, size: int) -> None:
        self._tell(source, range(start, start + size), False)
        super().copy_from(source, start, address, size)

    def forget(self) -> None:
        if not self._is_ending:
            self._tell(self, range(self.size), True)
        self._is_ending = False
        super().forget()

    def mark(self, *, is_live: bool) -> None:
        self._is_ending = True
        super().mark(is_live=is_live)

    def end(self, reason: str) -> None:
        self._is_ending = True
        super().end(reason)
