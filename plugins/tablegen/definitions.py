"""An op as MLIR's operation definition specification has it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, NoReturn

from ...ir.errors import KildallError
from .records import Record

_DAGS = {
    "arguments": ("TypeConstraint", "Attr", "Property", "OpVariable"),
    "results": ("TypeConstraint", "OpVariable"),
    "regions": ("Region",),
    "successors": ("Successor",),
}


class NeedsCpp(Exception):
    """Only the dialect's C++ says how an op is spelt. The message gives the reason."""


class Variable(NamedTuple):
    """A group of operands, results, regions or successors, or a property."""

    name: str
    constraint: Record
    decorators: list[Record]

    @property
    def is_property(self) -> bool:
        return self.constraint.is_a("Attr", "Property")

    @property
    def multiplicity(self) -> str:
        constraint = self.constraint
        if self.is_property:
            return "?" if constraint["isOptional"] or constraint["defaultValue"] else ""
        if constraint.is_a("Variadic", "VariadicRegion", "VariadicSuccessor"):
            return "*"
        return "?" if constraint.is_a("Optional") else ""


def _flattened(traits: Iterable[Record | None]) -> Iterator[Record]:
    for trait in traits:
        if trait is None:
            continue
        if trait.is_a("TraitList"):
            yield from _flattened(trait["traits"])
        else:
            yield trait
            yield from _flattened(trait["baseInterfaces"] or ())


class Definition:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.dialect: str = record["opDialect"] and record["opDialect"]["name"]
        if not (self.dialect and record["opName"]):
            self.refuse("needs a name, and a dialect that has one")
        self.name = f"{self.dialect}.{record['opName']}"
        arguments = self._variables("arguments", "operand")
        self.operands = [x for x in arguments if not x.is_property]
        self.properties = [
            x for x in arguments if x.is_property and not x.constraint.is_a("DerivedAttr")
        ]
        self.results = self._variables("results", "result")
        self.regions = self._variables("regions", "region")
        self.successors = self._variables("successors", "successor")
        self.in_dictionary = record["opDialect"]["usePropertiesForAttributes"] == 0
        self.traits = [*_flattened(record["traits"] or ())]

    def refuse(self, fault: str) -> NoReturn:
        raise KildallError(f"the op {self.record.name} {fault}", self.record.position)

    def _variables(self, field: str, noun: str) -> list[Variable]:
        found: list[Variable] = []
        taken = [name for each in _DAGS for _, name in self.record[each] or []]
        for index, (value, given) in enumerate(self.record[field] or []):
            if not (isinstance(value, Record) and value.is_a(*_DAGS[field])):
                self.refuse(f"has something in its {field} that is no constraint for them")
            if given and taken.count(given) > 1:
                self.refuse(f"uses the name ${given} twice")
            name = given or f"{noun}{index or ''}"
            while not given and name in taken:
                name += "_"
            is_decorated = value.is_a("OpVariable")
            constraint = value["constraint"] if is_decorated else value
            found.append(Variable(name, constraint, value["decorators"] if is_decorated else []))
        return found

    @cached_property
    def trait_names(self) -> frozenset[str]:
        """Their C++ names, without namespaces and arguments."""
        names = (x["cppInterfaceName"] or x["trait"] or "" for x in self.traits)
        bare = (name.partition("<")[0].removesuffix("::Trait") for name in names)
        return frozenset(name.rpartition("::")[2] for name in bare)
