"""Which calls of a function are told apart. Set one as an analysis's `context`.

After Sharir and Pnueli, "Two approaches to interprocedural data flow analysis" (1981).
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

DEFAULT_LIMIT = 32


class Special(Enum):
    OUTSIDE = "outside"
    """The context of the callers that we cannot see."""
    MERGED = "merged"
    """That of all the calls past the limit."""


@dataclass(frozen=True)
class Contexts:
    limit: int = field(default=DEFAULT_LIMIT, kw_only=True)
    """The most contexts of one function. Further calls share one more, which joins their facts."""

    def of_call(self, caller: Any, call: object, facts: Any) -> Any:
        """The callee's context, from the caller's, the call, and the facts that it passes."""
        raise NotImplementedError


@dataclass(frozen=True)
class CallString(Contexts):
    """One context for each sequence of the last `length` calls that lead to a function."""

    length: int = 1

    def of_call(self, caller: Any, call: object, facts: Any) -> Any:
        earlier = () if isinstance(caller, Special) else caller
        return (call, *earlier)[: self.length] or Special.OUTSIDE


@dataclass(frozen=True)
class ByArguments(Contexts):
    """One context for each set of facts that calls pass: of the arguments, or going backwards of
    the results, or the state."""

    def of_call(self, caller: Any, call: object, facts: Any) -> Any:
        return facts
