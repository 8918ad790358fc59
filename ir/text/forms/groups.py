"""The parts of a form that may be left out."""

from __future__ import annotations

from collections.abc import Sequence

from ..reader import Reader
from ..syntax import require
from ..writer import Writer, as_it_starts
from .elements import Element, Literal, Property, Reading, Writing, any_meets, write_all


def _any_present(elements: Sequence[Element], writing: Writing) -> bool | None:
    """None if they are mere punctuation."""
    found = None
    for element in elements:
        if (answer := element.is_present(writing)) is not None:
            if answer:
                return True
            found = False
    return found


class Group(Element):
    """Elements that are there together, or else give way to `others`. The first shows which."""

    def __init__(self, elements: Sequence[Element], others: Sequence[Element] = ()) -> None:
        self._elements, self._others = elements, others
        self._first = first = elements[0]
        self._hazard = first.codec.may_start if isinstance(first, Property) else first.starts
        self.operands = [name for each in (*elements, *others) for name in each.operands]
        self.properties = [name for each in (*elements, *others) for name in each.properties]

    def starts(self, reader: Reader) -> bool:
        return self._first.starts(reader)

    def is_present(self, writing: Writing) -> bool | None:
        return _any_present((*self._elements, *self._others), writing)

    def read(self, reader: Reader, reading: Reading) -> None:
        for element in self._elements if self._first.starts(reader) else self._others:
            element.read(reader, reading)

    def write(self, writer: Writer, writing: Writing) -> str:
        is_taken = _any_present(self._elements, writing)
        if self._others:
            is_other = _any_present(self._others, writing)
            require(not (is_taken and is_other))
            is_taken = is_taken or (is_taken is None and not is_other)
        if not is_taken:
            writing.hazards.append(self._hazard)
            return write_all(self._others, writer, writing) if self._others else ""
        text = write_all(self._elements, writer, writing)
        if not text:
            writing.hazards.append(self._hazard)
        elif not isinstance(self._first, Literal):
            require(any_meets((self._first.starts,), as_it_starts(text)))
        return text


class Clauses(Element):
    """Groups that may come in any order, each at most once."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups
        self.operands = [name for each in groups for name in each.operands]
        self.properties = [name for each in groups for name in each.properties]

    def is_present(self, writing: Writing) -> bool | None:
        return _any_present(self._groups, writing)

    def read(self, reader: Reader, reading: Reading) -> None:
        done: set[Group] = set()
        while group := next((each for each in self._groups if each.starts(reader)), None):
            if group in done:
                reader.fail("this clause may appear only once")
            done.add(group)
            group.read(reader, reading)

    def write(self, writer: Writer, writing: Writing) -> str:
        text = write_all(self._groups, writer, writing)
        writing.hazards += [group.starts for group in self._groups]
        return text
