"""Calling a hook as pluggy does, but knowing which plugin gave each thing or raised each error."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pluggy

from ...ir.errors import KildallError
from ...ir.models import LazyDialect
from .discovery import blaming


class Given(NamedTuple):
    plugin: str
    item: Any


class HookCall:
    """A wrapper gets a list with one list for each implementation inside it, and returns the like.
    Whatever it returns that it did not get is its own."""

    def __init__(self, hook: pluggy.HookCaller) -> None:
        self._name = hook.name
        self._culprit: tuple[BaseException | None, str] = None, ""
        self.removed: list[Given] = []
        """What wrappers took away or replaced."""
        try:
            lists = self._call(hook.get_hookimpls()[::-1])
        except (Exception, SystemExit):
            with blaming(self._culprit[1]):
                raise
        self.given = [each for listed in lists for each in listed]
        """In pluggy's order: `tryfirst`, then from the last plugin to the first, then `trylast`."""

    def _call(self, implementations: Sequence[pluggy.HookImpl]) -> list[list[Given]]:
        lists: list[list[Given]] = []
        for position, each in enumerate(implementations):
            try:
                if each.wrapper or each.hookwrapper:
                    return self._wrap(each, implementations[position + 1 :])
                if (declared := each.function()) is not None:
                    items = _listed(declared, f"{self._name} must return a list")
                    lists.append([Given(each.plugin_name, item) for item in items])
            except (Exception, SystemExit) as error:
                # An error that only passes through a wrapper is not the wrapper's.
                if error is not self._culprit[0]:
                    self._culprit = error, each.plugin_name
                raise
        return lists

    def _wrap(
        self, wrapper: pluggy.HookImpl, inside: Sequence[pluggy.HookImpl]
    ) -> list[list[Given]]:
        unclaimed: dict[int, list[Given]] = {}

        def inner() -> list[list[Any]]:
            lists = self._call(inside)
            for each in (each for listed in lists for each in listed):
                unclaimed.setdefault(id(each.item), []).append(each)
            return [[each.item for each in listed] for listed in lists]

        def claim(item: Any) -> Given:
            givers = unclaimed.get(id(item))
            return givers.pop() if givers else Given(wrapper.plugin_name, item)

        generator: Any = wrapper.function()
        if next(generator, self) is self:
            raise KildallError(f"its wrapper of {self._name} does not yield")
        outcome = pluggy.Result.from_call(inner)
        try:
            if wrapper.hookwrapper:
                generator.send(outcome)
            elif outcome.exception is not None:
                generator.throw(outcome.exception)
            else:
                generator.send(outcome.get_result())
        except StopIteration as stop:
            returned = stop.value
        else:
            raise KildallError(f"its wrapper of {self._name} yields twice")
        fault = f"a wrapper of {self._name} must return a list of lists, as it gets from `yield`"
        results = _listed(outcome.get_result() if wrapper.hookwrapper else returned, fault)
        lists = [[*map(claim, _listed(each, fault))] for each in results]
        self.removed += (each for givers in unclaimed.values() for each in givers)
        return lists


def _listed(declared: object, fault: str) -> list[Any]:
    if not isinstance(declared, Iterable) or isinstance(declared, LazyDialect):
        raise KildallError(fault)
    return [*declared]
