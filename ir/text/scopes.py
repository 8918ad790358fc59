"""The names of values and blocks in a file, which may be used before they are defined."""

from __future__ import annotations

from typing import NamedTuple, NoReturn

from xdsl.ir import Attribute, Block, SSAValue, SSAValues

from ..adapter.links import empty_block
from ..adapter.nodes import operands_of, uses_of
from ..attributes import attribute_text
from ..attributes.sameness import may_be_same
from ..attributes.scanner import Scanner
from .positions import set_name


class _Placeholder(SSAValue):
    """Stands for a value that is used before it is defined."""

    @property
    def owner(self) -> NoReturn:
        raise ValueError("this value is not defined yet")


class _ForwardUse(NamedTuple):
    offset: int
    placeholder: SSAValue


class _Scope:
    """The names of one region."""

    __slots__ = ("blocks", "start", "undefined_blocks", "value_names")

    def __init__(self, start: int) -> None:
        self.start = start
        self.value_names: list[str] = []
        self.blocks: dict[str, Block] = {}
        self.undefined_blocks: dict[str, int] = {}


class Scopes:
    """Values are keyed as `%name`, and as `%name#N` for the later results of a group."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self.values: dict[str, SSAValue] = {}
        self._forward: dict[str, list[_ForwardUse]] = {}
        self._replacements: dict[SSAValue, SSAValue] = {}
        self._stack = [_Scope(0)]

    def enter(self, offset: int) -> None:
        self._stack.append(_Scope(offset))

    def leave(self) -> None:
        scope = self._stack.pop()
        for name, offset in scope.undefined_blocks.items():
            self._scanner.fail(f"the block {name} is not defined in this region", offset)
        for name in scope.value_names:
            del self.values[name]

    def finish(self) -> None:
        """Leave the file's own scope, and put each value in the place of its early uses."""
        self.leave()
        undefined = [(use.offset, name) for name, uses in self._forward.items() for use in uses]
        if undefined:
            offset, name = min(undefined)
            self._scanner.fail(f"the value {name} is not defined here", offset)
        # Each user is rebuilt once, since setting one operand copies them all.
        users = {use.operation: None for early in self._replacements for use in uses_of(early)}
        for user in users:
            user.operands = SSAValues(
                self._replacements.get(each, each) for each in operands_of(user)
            )

    def use(self, name: str, type: Attribute, offset: int) -> SSAValue:
        name = name.removesuffix("#0")
        value = self.values.get(name)
        if value is None:
            value = _Placeholder(type)
            self._forward.setdefault(name, []).append(_ForwardUse(offset, value))
        elif value.type is not type:
            self._check_type(name, value, type, offset)
        return value

    def define(self, name: str, value: SSAValue, offset: int) -> None:
        set_name(value, name)
        name = name.removesuffix("#0")
        if name in self.values:
            self._scanner.fail(f"the value {name} is already defined", offset)
        self.values[name] = value
        scope = self._stack[-1]
        scope.value_names.append(name)
        uses = self._forward.get(name)
        # Uses before this region's start cannot see the value, so they wait for another.
        while uses and uses[-1].offset >= scope.start:
            use = uses.pop()
            self._check_type(name, value, use.placeholder.type, use.offset)
            self._replacements[use.placeholder] = value

    def _check_type(self, name: str, value: SSAValue, type: Attribute, offset: int) -> None:
        if not may_be_same(value.type, type):
            used, defined = attribute_text(type), attribute_text(value.type)
            self._scanner.fail(f"{name} is used as {used}, but its type is {defined}", offset)

    def use_block(self, name: str, offset: int) -> Block:
        scope = self._stack[-1]
        if name not in scope.blocks:
            scope.blocks[name] = empty_block()
            scope.undefined_blocks[name] = offset
        return scope.blocks[name]

    def define_block(self, name: str, offset: int) -> Block:
        block = self.use_block(name, offset)
        if self._stack[-1].undefined_blocks.pop(name, None) is None:
            self._scanner.fail(f"the block {name} is already defined", offset)
        set_name(block, name)
        if Block.is_default_block_name(name[1:]):
            block.name_hint = None
        return block
