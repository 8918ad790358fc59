"""Checks, in linear time, what Kildall relies on: counts, edge arguments, calls and dominance.

It is no full verifier. An op whose types do not fit its meaning is left alone, not rejected.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn

from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue

from .adapter.nodes import (
    Nested,
    blocks_of,
    op_name,
    operands_of,
    ops_of,
    run_nested,
    successors_of,
    type_of,
)
from .attributes import attribute_text
from .attributes.sameness import may_be_same
from .dominance import Dominators, block_successors
from .errors import KildallError, describe_exception
from .models import Computed, Control, Function, Malformed, Models, OpModel
from .models.jumps import may_convert
from .semantics import Unsupported
from .symbols import Symbols, symbol_name
from .text import position_of, source_name


def types_match(values: Sequence[SSAValue], types: Sequence[Attribute]) -> bool:
    return len(values) == len(types) and all(map(may_be_same, map(type_of, values), types))


def verify(root: Operation, models: Models) -> None:
    """Raise a `KildallError` at the first fault in `root`."""
    verifier = _Verifier(root, models)
    run_nested(verifier.regions(root, verifier.check(root, None), None))


def _fail(op: Operation, message: str) -> NoReturn:
    raise KildallError(f"'{op_name(op)}' {message}", position_of(op))


def _check_count(op: Operation, noun: str, count: int, allowed: int | range) -> None:
    if isinstance(allowed, int):
        allowed = range(allowed, allowed + 1)
    if count not in allowed:
        bound = allowed.start if count < allowed.start else allowed[-1]
        limit = "" if len(allowed) == 1 else "at least " if count < bound else "at most "
        _fail(op, f"needs {limit}{bound} {noun}{'' if bound == 1 else 's'}, but has {count}")


def _check_flow(
    op: Operation,
    values: Sequence[SSAValue | Computed],
    types: Sequence[Attribute],
    to: str,
    *,
    converts: Callable[[], bool] = lambda: False,
) -> None:
    if len(values) != len(types):
        plural = "" if len(values) == 1 else "s"
        _fail(op, f"passes {len(values)} value{plural} to {to}, which takes {len(types)}")
    for value, type in zip(values, types, strict=True):
        if not (isinstance(value, Computed) or may_be_same(value.type, type) or converts()):
            given, wanted = attribute_text(value.type), attribute_text(type)
            _fail(op, f"passes a value of type {given} to {to}, which takes {wanted}")


def _carries_on(op: Operation, model: OpModel) -> bool:
    """Whether the model shows that another op must follow this one."""
    if model.meaning or model.constant or model.resume:
        return True
    may_leave = successors_of(op) or model.control or model.yields or model.returns
    return bool(model.call or model.action) and not may_leave


class _Verifier:
    def __init__(self, root: Operation, models: Models) -> None:
        self.root = root
        self.models = models
        self.symbols = Symbols(models)
        self.well_counted: set[tuple[OpModel, tuple[int, ...]]] = set()
        self.visible: set[int] = set()
        """The `id` of each value that dominates the op being checked."""
        self.defined: dict[int, list[int]] = {}
        """By a block's `id`, those of them that it defines."""

    def regions(self, op: Operation, model: OpModel | None, function: Function | None) -> Nested:
        outer = self.visible
        if model and (model.function or model.symbol_table):
            self.visible = set()
            function = model.function(op) if model.function else None
        for region in op.regions:
            if region.first_block is not None:
                yield self.region(op, model, region, function)
        self.visible = outer

    def region(
        self, owner: Operation, model: OpModel | None, region: Region, function: Function | None
    ) -> Nested:
        blocks = blocks_of(region)
        needs_terminator = bool(model and (model.function or model.control)) or len(blocks) > 1
        for block in blocks:
            self.check_ending(owner, block, needs_terminator)
        if len(blocks) == 1:
            may_be_graph = model is None or model.symbol_table
            self.visible.update(_defined_in(blocks[0]) if may_be_graph else ())
            yield self.block(blocks[0], function)
            self.visible.difference_update(self.defined.pop(id(blocks[0])))
            return
        dominators = Dominators(blocks[0], block_successors)
        pending: list[tuple[Block, bool]] = [(blocks[0], True)]
        while pending:
            block, entering = pending.pop()
            if entering:
                yield self.block(block, function)
                pending.append((block, False))
                pending.extend((child, True) for child in reversed(dominators.children[block]))
            else:
                self.visible.difference_update(self.defined.pop(id(block)))
        if unreachable := [block for block in blocks if not dominators.reaches(block)]:
            # Everything dominates a block that cannot be reached.
            everything = [value for block in blocks for value in _defined_in(block)]
            self.visible.update(everything)
            yield from (self.block(block, function) for block in unreachable)
            self.visible.difference_update(everything)

    def check_ending(self, owner: Operation, block: Block, needs_terminator: bool) -> None:
        last = block.last_op
        if last is None:
            if needs_terminator:
                raise KildallError("a block is empty", position_of(block) or position_of(owner))
            return
        model = self.models.by_name(last)
        if needs_terminator and model and _carries_on(last, model):
            _fail(last, "ends a block, but is not a terminator")
        for successor in successors_of(last):
            if successor.parent is not block.parent:
                _fail(last, "branches to a block of another region")
            if successor.prev_block is None:
                _fail(last, "branches to the entry block of its region")

    def block(self, block: Block, function: Function | None) -> Nested:
        visible = self.visible
        defined = self.defined[id(block)] = [*map(id, block.args)]
        visible.update(defined)
        for op in ops_of(block):
            if not visible.issuperset(map(id, operands_of(op))):
                self.check_dominance(op)
            model = self.check(op, function)
            if op.regions:
                yield self.regions(op, model, function)
            for result in op.results:
                visible.add(key := id(result))
                defined.append(key)

    def check_dominance(self, op: Operation) -> None:
        for value in operands_of(op):
            owner = value.op if isinstance(value, OpResult) else value.owner
            is_from_outside = self.root.parent is not None and not self.root.is_ancestor(owner)
            if id(value) not in self.visible and not is_from_outside:
                name = source_name(value) or "a value"
                _fail(op, f"uses {name}, whose definition does not dominate this use")

    def check(self, op: Operation, function: Function | None) -> OpModel | None:
        model = self.models.of(op)
        successors = successors_of(op)
        if (successors or (model and (model.yields or model.returns))) and op.next_op is not None:
            _fail(op, "must be the last op of its block")
        if model is None:
            return None
        counts = (len(operands_of(op)), len(op.results), len(op.regions), len(successors))
        if (model, counts) not in self.well_counted:
            nouns = ("operand", "result", "region", "successor")
            allowed = (model.operands, model.results, model.regions, model.successors)
            for noun, count, bounds in zip(nouns, counts, allowed, strict=True):
                _check_count(op, noun, count, bounds)
            self.well_counted.add((model, counts))
        try:
            self.check_model(op, model, function)
        except Malformed as fault:
            _fail(op, str(fault))
        except Unsupported:
            pass
        except (KildallError, MemoryError):
            raise
        except Exception as error:
            message = f"the model of '{op_name(op)}' failed: {describe_exception(error)}"
            raise KildallError(message, position_of(op)) from error
        return model

    def check_model(self, op: Operation, model: OpModel, function: Function | None) -> None:
        if model.check and (fault := model.check(op)):
            _fail(op, fault)
        if model.constant and not isinstance(model.constant(op), Attribute | None):
            raise TypeError("`constant` must give an attribute")
        for describe in (model.action, model.loop):
            if describe:
                describe(op)
        if model.control:
            self.check_jumps(op, op, model.control(op))
        elif model.yields:
            self.check_yield(op)
        elif model.returns and function:
            _check_flow(op, operands_of(op), function.result_types, "its function's results")
        elif model.call:
            self.check_call(op, *model.call(op))
        elif model.function:
            self.check_function(op, model.function(op))
        elif model.symbol_table:
            self.check_symbols(op)

    def check_yield(self, op: Operation) -> None:
        owner = op.parent_op()
        model = owner and self.models.of(owner)
        if owner and model and model.resume and (control := model.resume(owner, op)) is not None:
            self.check_jumps(op, owner, control)

    def check_jumps(self, op: Operation, owner: Operation, control: Control) -> None:
        def converts() -> bool:
            model = self.models.of(owner)
            return model is not None and may_convert(model, self.models)

        for target, values in control.jumps:
            if target is None:
                types = [*map(type_of, owner.results)]
                _check_flow(
                    op, values, types, f"the results of '{op_name(owner)}'", converts=converts
                )
                continue
            block = target.first_block if isinstance(target, Region) else target
            if block is None:
                _fail(owner, "has an empty region where it needs a block")
            name = "a region" if target is not block else source_name(block) or "a block"
            _check_flow(op, values, [*map(type_of, block.args)], name, converts=converts)

    def check_call(
        self, op: Operation, callee: tuple[str, ...] | SSAValue, arguments: Sequence[SSAValue]
    ) -> None:
        if not isinstance(callee, tuple):
            return
        name = "::".join(f"@{part}" for part in callee)
        target = self.symbols.resolve(op, callee)
        if target is None:
            is_whole = self.root.parent is None and self.symbols.members(self.root)
            if is_whole and not self.symbols.candidates(op, callee):
                _fail(op, f"calls {name}, which is not defined")
            return
        model = self.models.of(target)
        try:
            function = model.function(target) if model and model.function else None
        except Malformed as fault:
            _fail(target, str(fault))
        if function and function.is_final:
            _check_flow(op, arguments, function.argument_types, name)
            if not types_match(op.results, function.result_types):
                _fail(op, f"does not have the result types of {name}")

    def check_function(self, op: Operation, function: Function) -> None:
        body = op.regions[0].first_block
        if body is not None and not types_match(body.args, function.argument_types):
            _fail(op, "has an entry block whose arguments differ from its type")

    def check_symbols(self, table: Operation) -> None:
        seen: set[str | None] = set()
        for block in blocks_of(table.regions[0]):
            for op in ops_of(block):
                name = symbol_name(op)
                if name is not None and name in seen:
                    _fail(op, f"defines @{name} a second time")
                seen.add(name)


def _defined_in(block: Block) -> list[int]:
    return [*map(id, block.args), *(id(value) for op in ops_of(block) for value in op.results)]
