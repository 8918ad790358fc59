"""The writer of ops, blocks and regions. Custom forms call its public methods for their parts."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ..adapter.nodes import (
    NAME_KEY,
    UNREGISTERED,
    Nested,
    blocks_of,
    dialect_of,
    is_of_other_version,
    op_name,
    operands_of,
    run_nested,
    successors_of,
    type_of,
)
from ..attributes.scanner import quote
from ..attributes.spelling import entries_text, results_text
from ..errors import legible
from .aliases import AliasSpeller
from .names import FreshNames, ValueNames, block_names
from .positions import file_data
from .syntax import OpSyntax, Syntax, Unwritable, require

Annotate = Callable[[Operation | Block], str | None]

# Marks in a form's text. They are lone surrogates, which no decoded text holds.
_REGION_MARK = "\udfff"  # A region is written only once its op's form has succeeded.
_BREAK_MARK = "\udffe"
_SLOT_START, _SLOT_END = "\udffc", "\udffd"  # Around an operand's number, in a text to be reused.
_INDENT = "  "
_STARTS = {_REGION_MARK: "{", _SLOT_START: "%", "%": "%", "^": "^"}
_STARTS |= dict.fromkeys("0123456789", "0")
_BLANKS = " " + _BREAK_MARK
FOLLOWERS = ("loc(", "%", '"', "^")
"""How the text after an op may start, beside a custom op's name and the end of a region."""


def as_it_starts(text: str) -> str:
    """Enough of part of a form's text to tell what it is, as a reader will see it."""
    text = text[:100].lstrip(_BLANKS)
    return _STARTS.get(text[:1], text)


def ends_in_value(text: str) -> bool:
    return text.endswith(_SLOT_END) or re.search(r"%[\w$.-]+$", text) is not None


class _PendingRegion(NamedTuple):
    region: Region
    labels_entry: bool
    implied: Operation | None


def write_module(
    module: ModuleOp, syntax: Syntax, *, generic: bool = False, annotate: Annotate | None = None
) -> str:
    """The text of `module`: each op in its custom form if that loses nothing, else generic.

    `annotate` may give a comment for the first line of an op or the label of a block.
    """
    return Writer(module, syntax, generic=generic, annotate=annotate)._module()


class Writer:
    """Writes one module."""

    line_break = _BREAK_MARK
    """Starts a new line at the op's own indentation."""

    def __init__(
        self, module: ModuleOp, syntax: Syntax, *, generic: bool, annotate: Annotate | None
    ) -> None:
        self._root = module
        self._form_of = syntax.form
        self._dialects = syntax.dialects
        self._is_generic = generic
        self._is_of_other_version = bool(file_data(module).notes)
        self._annotate = annotate
        self._speller = AliasSpeller(file_data(module))
        self._names = ValueNames(module)
        self._labels: dict[Block, str] = {}
        self._lines: list[str] = []
        self._form: Any = None
        self._pending: list[_PendingRegion] = []
        self._is_reusable = True
        self._patterns: dict[tuple[object, ...], str] = {}
        self.attribute: Callable[[Attribute], str] = self._speller.spell
        """The text of an attribute or a type."""
        self.value: Callable[[SSAValue], str] = self._names.__getitem__

    # The parts of custom forms

    def values(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(map(self.value, values))

    def types(self, values: Iterable[SSAValue]) -> str:
        """The types of `values`."""
        return ", ".join(map(self.attribute, map(type_of, values)))

    def typed_values(self, values: Sequence[SSAValue]) -> str:
        """`%a, %b : i32, f32`, or nothing."""
        return f"{self.values(values)} : {self.types(values)}" if values else ""

    def result_types(self, values: Iterable[SSAValue]) -> str:
        """The types of `values`, as they follow an arrow."""
        return results_text([value.type for value in values], self.attribute)

    def successor(self, block: Block) -> str:
        return self._labels.get(block, "^outside_this_region")

    def location(self, node: Operation | BlockArgument) -> str:
        """` loc(...)`, or nothing."""
        location = node.location
        if location.__class__ is UnknownLoc and not hasattr(location, "_written"):
            return ""
        text = self.attribute(location)
        return f" loc({text})" if text[0] == "#" else f" {text}"

    def following(self, op: Operation) -> str:
        """Which of the `FOLLOWERS` may come after `op`. Its text is then shared with no other."""
        self._is_reusable = False
        if self.location(op):
            return "loc("
        return "^" if op.next_op is None else "%" if op.next_op.results else '"'

    def attributes(
        self,
        op: Operation,
        shown: Container[str] = (),
        *,
        keyword: bool = False,
        without: Container[str] = (),
    ) -> str:
        """` {...}` with the attributes, and the properties that are neither `shown` nor default.

        `without` names the attributes that the form shows in some other place.
        """
        entries = self._discardable(op)
        if without:
            entries = [entry for entry in entries if entry[0] not in without]
        for key, value in op.properties.items():
            if key not in shown and self._form.defaults.get(key) != value:
                require(key not in self._form.native)
                entries.append((key, value))
        if not entries:
            return ""
        return f"{' attributes' if keyword else ''} {{{entries_text(entries, self.attribute)}}}"

    def region(
        self, region: Region, *, declared: bool = False, terminator: str = "", implicit: bool = True
    ) -> str:
        """A stand-in for `{ ... }`. With `declared`, the form shows the entry's arguments itself.

        With a `terminator`, the region must be one block that ends in that op. If `implicit`, the
        op is left out where reading would put the same one back.
        """
        entry, implied = region.first_block, None
        if declared:
            require(entry and not entry.first_use and (entry.first_op or not entry.next_block))
        if terminator:
            last = entry and entry is region.last_block and entry.last_op
            if not last or op_name(last) != terminator:
                raise Unwritable
            bare = not (operands_of(last) or last.results or last.regions or successors_of(last))
            plain = not (last.properties or self._discardable(last) or self.location(last))
            repeated = last.prev_op is not None and op_name(last.prev_op) == terminator
            if implicit and bare and plain and not repeated and not self._comment(last):
                implied = last
        self._pending.append(_PendingRegion(region, not declared, implied))
        return _REGION_MARK

    def may_imply(self, block: Block) -> bool:
        """Whether `block` has no location or comment, which leaving it out would lose."""
        nodes = [*block.args, *block.ops]
        return not (any(map(self.location, nodes)) or any(map(self._comment, [block, *block.ops])))

    def implied_attributes(self, op: Operation) -> dict[str, Attribute]:
        """The attributes with which `Reader.implied_op` makes `op` again, if any do."""
        require(not (op.regions or successors_of(op) or is_of_other_version(op)))
        form = self._form_of(op_name(op)) or OpSyntax("")
        inherent, attributes = form.properties - form.native, dict(self._discardable(op))
        given = {k: v for k, v in op.properties.items() if form.defaults.get(k) != v}
        require(inherent.issuperset(given) and inherent.isdisjoint(attributes))
        return given | attributes

    # Ops

    def _module(self) -> str:
        run_nested(self._compound(self._root, "", dialect_of(ModuleOp.name), True))
        after = self._speller.after()
        return legible("\n".join([*self._speller.before(), *self._lines, *after, ""]))

    @staticmethod
    def _discardable(op: Operation) -> list[tuple[str, Attribute]]:
        if op.name != UNREGISTERED:
            return list(op.attributes.items())
        return [entry for entry in op.attributes.items() if entry[0] != NAME_KEY]

    def _comment(self, node: Operation | Block) -> str:
        comment = self._annotate(node) if self._annotate else None
        return f"  // {' '.join(comment.splitlines())}" if comment else ""

    def _custom(self, op: Operation, form: OpSyntax, default_dialect: str) -> str | None:
        if (
            form.write is None
            or not form.properties.issuperset(op.properties)
            or not (form.properties - form.native).isdisjoint(op.attributes)
            or form.regions not in (len(op.regions), None)
            or form.successors not in (len(successors_of(op)), None)
        ):
            return None
        self._form = form
        try:
            text = form.write(self, op)
        except Unwritable:
            self._pending.clear()
            return None
        dialect, _, short = form.name.partition(".")
        return (short if dialect == default_dialect and "." not in short else form.name) + text

    def _generic(self, op: Operation, name: str) -> str:
        text = f"{quote(name)}({self.values(operands_of(op))})"
        if successors_of(op):
            text += f"[{', '.join(map(self.successor, successors_of(op)))}]"
        implied = form.implied if (form := self._form_of(name)) else {}
        properties: list[tuple[str, Attribute]] = []
        attributes = self._discardable(op) if op.attributes else []
        for key, value in op.properties.items():
            # An older MLIR refuses a property that it does not have, or keeps in the dictionary.
            was_listed = getattr(value, "_listed_as", None) == key and key not in op.attributes
            if was_listed and form and key in form.properties and key not in form.native:
                attributes.append((key, value))
            elif value is not implied.get(key):
                properties.append((key, value))
        if properties:
            text += f" <{{{entries_text(properties, self.attribute)}}}>"
        if op.regions:
            text += f" ({', '.join(map(self.region, op.regions))})"
        if attributes:
            text += f" {{{entries_text(attributes, self.attribute)}}}"
        return f"{text} : ({self.types(operands_of(op))}) -> {self.result_types(op.results)}"

    def _assignment(self, op: Operation) -> str:
        if len(op.results) == 1:
            return f"{self.value(*op.results)} = "
        return f"{self._names.definition(op.results)} = " if op.results else ""

    def _text(self, op: Operation, default_dialect: str) -> tuple[str, str]:
        """What follows the op's `=`, and the dialect that needs no prefix in its regions."""
        name = op_name(op)
        form = None if self._is_generic or is_of_other_version(op) else self._form_of(name)
        # Our forms are those of MLIR 22, of which another version may read only the settled ones.
        if form and self._is_of_other_version and not self._dialects[dialect_of(name)].is_settled:
            form = None
        if form and (text := self._custom(op, form, default_dialect)):
            return text, form.default_dialect
        return self._generic(op, name), ""

    def _simple_text(self, op: Operation, default_dialect: str) -> str:
        """The text of an op without regions or successors.

        Most such ops differ from an earlier one only in their operands, and reuse its text.
        """
        operands = operands_of(op)
        names = [*map(self.value, operands)]
        # A form may refuse an operand that is repeated, or one of a group, such as `%r#1`.
        if (len(names) > 1 and len(set(names)) < len(names)) or "#" in "".join(names):
            return self._text(op, default_dialect)[0]
        key = (
            op.__class__,
            default_dialect,
            op.next_op is None,
            len(names),
            len(op.properties),
            *map(id, map(type_of, operands + op.results)),
            *op.properties,
            *op.attributes,
            *map(id, op.properties.values()),
            *map(id, op.attributes.values()),
        )
        pattern = self._patterns.get(key)
        if pattern is None:
            slots = {each: f"{_SLOT_START}{i}{_SLOT_END}" for i, each in enumerate(operands)}
            self.value, self._is_reusable = slots.__getitem__, True
            pattern = self._text(op, default_dialect)[0].replace("{", "{{").replace("}", "}}")
            self.value = self._names.__getitem__
            pattern = pattern.replace(_SLOT_START, "{").replace(_SLOT_END, "}")
            if self._is_reusable:
                self._patterns[key] = pattern
        return pattern.format(*names)

    def _compound(
        self, op: Operation, indent: str, default_dialect: str, top_level: bool
    ) -> Nested:
        """Write an op that may take several lines. It is `top_level` if only modules hold it."""
        lines, outer_names = self._lines, self._names.fresh
        first, is_module = len(lines), op.name == ModuleOp.name
        if top_level and op.regions and not is_module:
            self._names.fresh = FreshNames(op)
        text, inner_dialect = self._text(op, default_dialect)
        pending, self._pending = self._pending, []
        text = (text + self.location(op)).replace(_BREAK_MARK, _BREAK_MARK + indent)
        *heads, last = text.split(_REGION_MARK)
        closer = ""
        for head, region in zip(heads, pending, strict=True):
            lines += f"{closer}{head}{{".split(_BREAK_MARK)
            yield self._region(region, indent, inner_dialect, top_level and is_module)
            closer = indent + "}"
        lines += (closer + last).split(_BREAK_MARK)
        self._names.fresh = outer_names
        # Results are named last, since the regions may use their names for other values.
        lines[first] = f"{indent}{self._assignment(op)}{lines[first]}{self._comment(op)}"

    def _region(
        self, pending: _PendingRegion, indent: str, default_dialect: str, top_level: bool
    ) -> Nested:
        lines, inner = self._lines, indent + _INDENT
        blocks = blocks_of(pending.region)
        defined: list[SSAValue] = []
        for block in blocks:
            op = block.first_op
            needs_label = pending.labels_entry and (block.args or block.first_use or op is None)
            if block is blocks[0] and (needs_label or len(blocks) > 1):
                self._labels.update(block_names(blocks))
            if needs_label or block is not blocks[0]:
                lines.append(f"{indent}{self._label(block)}:{self._comment(block)}")
            elif self._annotate and (comment := self._comment(block)):
                lines.append(indent + comment)
            defined += block.args
            while op is not None and op is not pending.implied:
                if op.regions or successors_of(op):
                    yield from self._compound(op, inner, default_dialect, top_level)
                else:
                    text = self._simple_text(op, default_dialect).replace(_BREAK_MARK, " ")
                    comment = self._comment(op) if self._annotate else ""
                    lines.append(f"{inner}{self._assignment(op)}{text}{self.location(op)}{comment}")
                defined += op.results
                op = op.next_op
        self._names.release(defined)

    def _label(self, block: Block) -> str:
        arguments = [
            f"{self.value(each)}: {self.attribute(each.type)}{self.location(each)}"
            for each in block.args
        ]
        return self._labels[block] + (f"({', '.join(arguments)})" if arguments else "")
