"""An underlying object that reports each access. Only a run that asks for that pays for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from .representation import Format
from .store import Allocation

OnAccess: TypeAlias = Callable[[Allocation, range, Literal["reads", "writes", "frees"]], None]
"""Is told the object, the bytes, and what the running op does to them."""


class WatchedAllocation(Allocation):
    __slots__ = ("_is_ending", "_tell")

    def __init__(self, tell: OnAccess, *rest: Any) -> None:
        super().__init__(*rest)
        self._tell, self._is_ending = tell, False

    def read(self, address: int, format: Format) -> Any:
        self._tell(self, range(address, address + format.size), "reads")
        return super().read(address, format)

    def write(self, address: int, format: Format, value: Any) -> None:
        self._tell(self, range(address, address + format.size), "writes")
        super().write(address, format, value)

    def erase(self, address: int, size: int) -> None:
        self._tell(self, range(address, address + size), "writes")
        super().erase(address, size)

    def copy_from(self, source: Allocation, start: int, address: int, size: int) -> None:
        self._tell(source, range(start, start + size), "reads")
        super().copy_from(source, start, address, size)

    def forget(self) -> None:
        if not self._is_ending:
            self._tell(self, range(self.size), "writes")
        self._is_ending = False
        super().forget()

    def mark(self, *, is_live: bool) -> None:
        self._is_ending = True
        super().mark(is_live=is_live)

    def end(self, reason: str) -> None:
        if self.storage == "heap":
            self._tell(self, range(self.size), "frees")
        self._is_ending = True
        super().end(reason)
