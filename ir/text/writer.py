"""The writer of ops, blocks and regions. Custom forms call its public methods for their parts."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ..attributes.scanner import quote
from ..attributes.spelling import entries_text, results_text
from ..nodes import NAME_KEY, UNREGISTERED, blocks_of, dialect_of, op_name, ops_of
from .aliases import AliasSpeller
from .names import FreshNames, ValueNames, block_names
from .positions import file_data
from .syntax import OpSyntax, Syntax, Unwritable, require

Annotate = Callable[[Operation | Block], str | None]

# A form's text marks where its regions go, and they are written only once the form has succeeded.
# No decoded text holds these marks, which are lone surrogates.
_REGION_MARK = "\udfff"
_BREAK_MARK = "\udffe"
_INDENT = "  "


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
        self._form_of = (lambda _: None) if generic else syntax.form
        self._annotate = annotate
        self._speller = AliasSpeller(file_data(module))
        self._names = ValueNames(module)
        self._labels: dict[Block, str] = {}
        self._lines: list[str] = []
        self._form: Any = None
        self._pending: list[_PendingRegion] = []
        self._quoted: dict[str, str] = {}
        self.attribute: Callable[[Attribute], str] = self._speller.spell
        """The text of an attribute or a type."""
        self.value: Callable[[SSAValue], str] = self._names.__getitem__

    # The parts of custom forms

    def values(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(map(self.value, values))

    def types(self, values: Iterable[SSAValue]) -> str:
        """The types of `values`."""
        spell = self.attribute
        return ", ".join([spell(value._type) for value in values])

    def typed_values(self, values: Sequence[SSAValue]) -> str:
        """`%a, %b : i32, f32`, or nothing."""
        return f"{self.values(values)} : {self.types(values)}" if values else ""

    def result_types(self, values: Iterable[SSAValue]) -> str:
        """The types of `values`, as they follow an arrow."""
        return results_text([value._type for value in values], self.attribute)

    def successor(self, block: Block) -> str:
        return self._labels.get(block, "^outside_this_region")

    def location(self, node: Operation | BlockArgument) -> str:
        """` loc(...)`, or nothing."""
        location = node.location
        if location.__class__ is UnknownLoc and not hasattr(location, "_written"):
            return ""
        text = self.attribute(location)
        return f" loc({text})" if text[0] == "#" else f" {text}"

    def attributes(
        self, op: Operation, shown: Container[str] = (), *, keyword: bool = False
    ) -> str:
        """` {...}` with the attributes, and the properties that are neither `shown` nor default."""
        entries = self._discardable(op)
        for key, value in op.properties.items():
            if key not in shown and self._form.defaults.get(key) != value:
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
        entry, implied = region._first_block, None
        if declared:
            require(entry and not entry.first_use and (entry._first_op or not entry._next_block))
        if terminator:
            last = entry and entry is region._last_block and entry._last_op
            if not last or op_name(last) != terminator:
                raise Unwritable
            bare = not (last._operands or last.results or last.regions or last._successors)
            plain = not (last.properties or self._discardable(last) or self.location(last))
            repeated = last._prev_op is not None and op_name(last._prev_op) == terminator
            if implicit and bare and plain and not repeated and not self._comment(last):
                implied = last
        self._pending.append(_PendingRegion(region, not declared, implied))
        return _REGION_MARK

    # Ops

    def _module(self) -> str:
        # Each generator writes the ops of one region, and yields to write a region inside it.
        stack = [self._ops([self._root], "", dialect_of(ModuleOp.name), True)]
        while stack:
            inner = next(stack[-1], None)
            if inner is None:
                stack.pop()
            else:
                stack.append(inner)
        after = self._speller.after()
        return "\n".join([*self._speller.before(), *self._lines, *after, ""])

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
            or not form.properties.isdisjoint(op.attributes)
            or form.regions not in (len(op.regions), None)
            or form.successors not in (len(op._successors), None)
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
        if name not in self._quoted:
            self._quoted[name] = quote(name)
        text = f"{self._quoted[name]}({self.values(op._operands)})"
        if op._successors:
            text += f"[{', '.join(map(self.successor, op._successors))}]"
        if op.properties:
            text += f" <{{{entries_text(op.properties.items(), self.attribute)}}}>"
        if op.regions:
            text += f" ({', '.join(map(self.region, op.regions))})"
        if op.attributes and (attributes := self._discardable(op)):
            text += f" {{{entries_text(attributes, self.attribute)}}}"
        return f"{text} : ({self.types(op._operands)}) -> {self.result_types(op.results)}"

    def _assignment(self, op: Operation) -> str:
        if len(op.results) == 1:
            return f"{self.value(*op.results)} = "
        return f"{self._names.definition(op.results)} = " if op.results else ""

    def _ops(
        self, ops: Sequence[Operation], indent: str, default_dialect: str, top_level: bool
    ) -> Iterator[Any]:
        lines = self._lines
        for op in ops:
            name = op_name(op)
            form = self._form_of(name)
            text = form and self._custom(op, form, default_dialect)
            inner_dialect = form.default_dialect if form and text else ""
            text = (text or self._generic(op, name)) + self.location(op)
            comment = self._comment(op) if self._annotate else ""
            if not self._pending and _BREAK_MARK not in text:
                lines.append(f"{indent}{self._assignment(op)}{text}{comment}")
                continue
            first, outer_names = len(lines), self._names.fresh
            is_module = name == ModuleOp.name
            if top_level and not is_module:
                self._names.fresh = FreshNames(op)
            pending, self._pending = self._pending, []
            line = ""
            for index, piece in enumerate(text.split(_REGION_MARK)):
                *whole, line = (
                    (line + piece).replace(_BREAK_MARK, _BREAK_MARK + indent).split(_BREAK_MARK)
                )
                lines += whole
                if index < len(pending):
                    lines.append(line + "{")
                    yield self._region(
                        pending[index], indent, inner_dialect, top_level and is_module
                    )
                    line = indent + "}"
            lines.append(line)
            self._names.fresh = outer_names
            # Results are named last, since the regions may use their names for other values.
            lines[first] = f"{indent}{self._assignment(op)}{lines[first]}{comment}"

    def _region(
        self, pending: _PendingRegion, indent: str, default_dialect: str, top_level: bool
    ) -> Iterator[Any]:
        blocks = blocks_of(pending.region)
        self._labels.update(block_names(blocks))
        defined: list[SSAValue] = []
        for block in blocks:
            ops = ops_of(block)
            needs_label = block._args or block.first_use or not ops
            if block is not blocks[0] or (pending.labels_entry and needs_label):
                self._lines.append(f"{indent}{self._label(block)}:{self._comment(block)}")
            elif comment := self._comment(block):
                self._lines.append(indent + comment)
            if pending.implied is not None:
                ops.pop()
            yield from self._ops(ops, indent + _INDENT, default_dialect, top_level)
            defined += block._args
            for op in ops:
                defined += op.results
        self._names.release(defined)

    def _label(self, block: Block) -> str:
        arguments = [
            f"{self.value(each)}: {self.attribute(each.type)}{self.location(each)}"
            for each in block._args
        ]
        return self._labels[block] + (f"({', '.join(arguments)})" if arguments else "")
