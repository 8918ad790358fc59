"""Custom forms: how one op is read and written, and the table of all of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation, OptionalDef

from ..adapter.nodes import OpFactory
from ..attributes import parse_attribute
from ..attributes.dialects import STOCK_ATTRIBUTES, DialectAttributes
from ..attributes.opaque import with_notes

if TYPE_CHECKING:
    from ..models import OpSpec
    from ..models.catalogue import Dialects
    from .reader import Reader
    from .writer import Writer


class Draft:
    """The parts of an op, which a custom form fills in as it reads."""

    __slots__ = ("attributes", "operands", "properties", "regions", "result_types", "successors")

    def __init__(self) -> None:
        self.operands: list[SSAValue] = []
        self.result_types: list[Attribute] = []
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        self.successors: list[Block] = []
        self.regions: list[Region] = []


class Unwritable(Exception):
    """The custom form would lose something of this op, so it is written in generic form."""


def require(condition: object) -> None:
    """Give up the custom form of the op being written unless `condition` holds."""
    if not condition:
        raise Unwritable


class OpSyntax:
    """The custom form of one op. `form` makes most of them from a line of text.

    `read` fills in a draft from what follows the op's name. `write` returns that text, with its
    leading space, or raises `Unwritable`. Without them, the op has only its generic form.
    `write` may look only at the op itself, since ops that are alike share one text.

    `properties` names the op's inherent attributes, and `defaults` gives the text of those that
    MLIR fills in. `regions` and `successors` are their numbers, or None if those vary. Ops of
    `default_dialect` need no prefix directly inside this op.
    """

    def __init__(
        self,
        name: str,
        read: Callable[[Reader, Draft], None] | None = None,
        write: Callable[[Writer, Operation], str] | None = None,
        *,
        properties: Iterable[str] = (),
        defaults: Mapping[str, str] | None = None,
        regions: int | None = 0,
        successors: int | None = 0,
        default_dialect: str = "",
    ) -> None:
        self.name = name
        self.read = read
        self.write = write
        self._defaults = self._implied = defaults or {}
        self.properties = frozenset((*properties, *self._defaults))
        self.regions = regions
        self.successors = successors
        self.default_dialect = default_dialect
        self.native: frozenset[str] = frozenset()

    def with_spec(self, spec: OpSpec) -> OpSyntax:
        """This form, knowing the properties and the defaults that TableGen gives its op."""
        both = copy(self)
        vars(both).pop("defaults", None)
        vars(both).pop("implied", None)
        both._defaults, both._implied = {**self._defaults, **spec.defaults}, spec.defaults
        both.properties, both.native = self.properties.union(spec.properties), spec.native
        return both

    @cached_property
    def defaults(self) -> dict[str, Attribute]:
        return {name: parse_attribute(text) for name, text in self._defaults.items()} | self.implied

    @cached_property
    def implied(self) -> dict[str, Attribute]:
        """The defaults that even a generic form may leave out, and that then stay out of the text.

        Each is an object of its own, so that it can be told from an equal one that the text gave.
        """
        return {name: with_notes(parse_attribute(text)) for name, text in self._implied.items()}


class Syntax:
    """The ops that can be built, and their custom forms, loaded as each is met."""

    def __init__(self, factory: OpFactory, dialects: Dialects) -> None:
        self.factory = factory
        self.dialects = dialects
        self._forms: dict[str, OpSyntax | None] = {}

    def form(self, name: str) -> OpSyntax | None:
        """The custom form of the op called `name`."""
        if name not in self._forms:
            self._forms.setdefault(name, self.dialects.form(name))
        return self._forms[name]

    def as_read(self, name: str, given: Mapping[str, Attribute]) -> dict[str, Attribute]:
        """An op's properties as we would read them from the shortest text, which more versions of
        MLIR take: with those that MLIR fills in."""
        if (form := self.form(name)) is None:
            return self.for_class(name, given)
        return form.defaults | {k: x for k, x in given.items() if form.implied.get(k) != x}

    def for_class(self, name: str, given: Mapping[str, Attribute]) -> dict[str, Attribute]:
        """The same as xDSL's class wants them: with its defaults, and without any that it lacks."""
        cls, form = self.factory.op_class(name), self.form(name)
        declared = cls.get_irdl_definition().properties if issubclass(cls, IRDLOperation) else {}
        properties = {
            key: each.default_value
            for key, each in declared.items()
            if each.default_value is not None and not isinstance(each, OptionalDef)
        }
        for key, value in given.items():
            is_accepted = key in declared and declared[key].constr.verifies(value)
            if is_accepted or form is None or form.defaults.get(key) != value:
                properties[key] = value
        return properties

    @cached_property
    def _attribute_classes(self) -> list[DialectAttributes]:
        own = {each.name: lambda each=each: each for each in self.factory.dialects}
        return [DialectAttributes(own), STOCK_ATTRIBUTES]
