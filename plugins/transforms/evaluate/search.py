"""Finding the calls, region ops and loops of blocks that can be run, and running them.

A result is at once an input to the code after it, so a chain of dependent calls takes one pass.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard, TypeVar

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....dataflow import TOP, ValueFacts
from ....dataflow.graph import Nest
from ....ir.adapter.nodes import (
    blocks_of,
    dialect_of,
    op_name,
    operands_of,
    ops_of,
    successors_of,
    uses_of,
)
from ....ir.dominance import block_successors, reachable_blocks
from ....ir.editor import Editor
from ....ir.loops import Loops
from ....ir.models import AddressOf, Effect, Models, OpModel, ToTensor, View
from ....ir.models.literals import attribute_of
from ....ir.pins import Pins
from ....ir.semantics import Data, Structured, Unsupported
from ..structure.blocks import has_free_blocks

if TYPE_CHECKING:
    from ....ir.interpreter import Interpreter, Value

MAX_STEPS_EACH = 50_000
"""The most that one call or loop may take."""
_BASE_STEPS = 2 * MAX_STEPS_EACH
_STEPS_AN_OP = 10
_MIN_STEPS_EACH = 100
"""Even when long runs have used up the pass's budget, short ones get their turn."""

_Outcome = TypeVar("_Outcome")


class _Shortcut(NamedTuple):
    """A loop of blocks, and the branch that can stand for it."""

    blocks: Sequence[Block]
    header: Block
    branch: str
    exit: Block
    live_out: Sequence[SSAValue]
    arguments: Sequence[Data]


def _is_constant(value: Value) -> TypeGuard[Data]:
    return isinstance(value, int) or (type(value) is tuple and None not in value)


class Search:
    def __init__(self, editor: Editor, facts: ValueFacts[Any], pins: Pins) -> None:
        self.editor, self.models = editor, editor.models
        self.facts, self.pins = facts, pins
        self.budget = _BASE_STEPS + _STEPS_AN_OP * sum(len(x.node_of) for x in facts.calls.graphs)
        self.has_run_short = False
        """Some run had fewer steps than it might have in the next pass."""
        self.known: dict[int, Any] = {}
        """What runs have shown of values, beyond the facts."""
        self.ops: list[Operation] = []
        self.shortcuts: list[_Shortcut] = []
        self.returns: list[tuple[Operation, Sequence[Any]]] = []
        """For each function that has been run whole, one of its returns and its results."""

    @cached_property
    def interpreter(self) -> Interpreter:
        # It is slow to import, and in many programs there is nothing to run.
        from ....ir.interpreter import Interpreter

        return Interpreter(self.models, folding=True)

    def run(self, root: Operation, skipped: Collection[Operation]) -> None:
        pending = [self.contents(root)]
        while pending:
            op = next(pending[-1], None)
            if op is None:
                pending.pop()
            elif op not in skipped and not self.try_op(op) and op.regions:
                pending.append(self.contents(op))

    def contents(self, owner: Operation) -> Iterator[Operation]:
        """The ops directly in `owner` that can run, but for those in loops that were run."""
        model = self.models.of(owner)
        for region in owner.regions:
            blocks = reachable_blocks(region)
            # A region op may demand a shape of its blocks, but a function's are free.
            is_function = model is not None and model.function is not None
            has_loops = len(blocks) > 1 and is_function and has_free_blocks(owner, self.editor)
            loops = Loops(blocks, _predecessors) if has_loops else None
            done: set[Block] = set()
            for block in blocks:
                if block not in done and self.facts.is_reachable(block):
                    done.update(self.try_loop(block, loops) if loops else ())
                    yield from () if block in done else ops_of(block)

    def input(self, value: SSAValue) -> Value:
        if id(value) in self.known:
            return self.known[id(value)]
        fact = self.facts[value]
        if fact is TOP and isinstance(value.type, TensorType):
            from ....ir.spaces.folding import unread
            from ....ir.spaces.lookup import kind_of

            return unread(kind_of(self.models, value.type))
        if fact is TOP or fact is None or fact.value is None or fact.is_distinct:
            raise Unsupported("an input that is not a constant")
        if isinstance(fact.value, Attribute) and fact.layout is not None:
            raise Unsupported("a constant whose elements are not known")
        return fact.value

    def attempt(self, run: Callable[[], _Outcome]) -> _Outcome | None:
        from ....ir.interpreter import Stopped

        left = self.budget - self.interpreter.steps
        allowed = max(min(left, MAX_STEPS_EACH), _MIN_STEPS_EACH)
        self.has_run_short |= allowed < MAX_STEPS_EACH
        last = self.interpreter.steps + allowed
        self.interpreter.allow(allowed)
        with suppress(Stopped, Unsupported):
            return run()
        # A space that is too large is charged for points that it never ran.
        self.budget += max(self.interpreter.steps - last, 0)
        return None

    def try_op(self, op: Operation) -> bool:
        """Run `op` if that may be of use, and say whether it is to be replaced."""
        model = self.models.of(op)
        if model is None or successors_of(op):
            return False
        if model.function:
            return self.try_function(op)
        if isinstance(model.meaning, Structured):
            return self.try_space(op, model)
        if isinstance(self.models.action(op), ToTensor):
            return self.try_space(op, model)
        is_wanted = bool(model.call or (model.control and op.regions))
        if not is_wanted and not self.gives_input(op, model):
            return False
        if any(map(self.varies, operands_of(op))):
            return False
        results = self.attempt(lambda: self.interpreter.evaluate(op, self.input))
        if results is None or (is_wanted and not all(map(_is_constant, results))):
            return False
        self.known.update(zip(map(id, op.results), results, strict=True))
        if is_wanted:
            self.ops.append(op)
        return is_wanted

    def varies(self, value: SSAValue) -> bool:
        return id(value) not in self.known and self.facts[value] is TOP

    def try_space(self, op: Operation, model: OpModel) -> bool:
        """A result that no constant can stand for, such as a dynamic tensor, is still an input.

        The only buffers that it can be given are constant globals.
        """
        from ....ir.spaces.folding import MAX_FOLDED_ELEMENTS

        operands, layouts = operands_of(op), list(map(self.models.layout, op.result_types))
        if not layouts or not all(x and x.size <= MAX_FOLDED_ELEMENTS for x in layouts):
            return False
        is_dynamic = any(x and x.size < 0 for x in layouts)
        if not (op.regions or is_dynamic or self.gives_input(op, model)):
            return False
        node = self.facts.node(op)
        nest = node.segment.graph.relays.by_step.get(node.step)
        read = [operands[at] for at in nest.read] if isinstance(nest, Nest) else operands
        if any(map(self.varies, read)) or self.models.effects(op, model) not in Effect.READ:
            return False
        results = self.attempt(lambda: self.interpreter.evaluate(op, self.input))
        if results is None:
            return False
        self.known.update(zip(map(id, op.results), results, strict=True))
        if not all(map(_is_constant, results)):
            return False
        self.ops.append(op)
        return True

    def try_function(self, function: Operation) -> bool:
        """Loops and calls that share a local buffer can only be run together, as their function."""
        models, blocks = self.models, [x for region in function.regions for x in blocks_of(region)]
        if not blocks or blocks[0].args or not self.facts.is_reachable(blocks[0]):
            return False
        lasts = filter(None, (block.last_op for block in blocks))
        last = next((op for op in lasts if (model := models.of(op)) and model.returns), None)
        effects = (models.effects(op, models.of(op)) for op in ops_of(blocks[0]))
        if last is None or not operands_of(last) or Effect.ALLOCATE not in effects:
            return False
        if not has_free_blocks(function, self.editor):
            return False
        if any(map(self.pins.is_kept, operands_of(last))):
            return False
        results = self.attempt(lambda: self.interpreter.call(function))
        types = last.operand_types
        if results is None or not all(map(partial(_has_constant, models), results, types)):
            return False
        self.returns.append((last, results))
        return True

    def gives_input(self, op: Operation, model: OpModel) -> bool:
        """Whether later runs may learn from `op` what the facts cannot tell them."""
        action = self.models.action(op)
        if isinstance(action, AddressOf):
            return not operands_of(op)
        is_derived = isinstance(action, View | ToTensor) if model.action else bool(model.meaning)
        return is_derived and any(id(operand) in self.known for operand in operands_of(op))

    def try_loop(self, header: Block, loops: Loops[Block]) -> set[Block]:
        """Run the loop at `header` if it has one way in, and give its blocks if that worked."""
        outside = loops.entrances.get(header, ())
        if len(outside) != 1:
            return set()
        if self.interpreter.steps > self.budget:
            self.has_run_short = True
            return set()
        entry, ways = outside[0].last_op, block_successors(outside[0])
        model = entry and self.models.of(entry)
        if entry is None or model is None or model.control is None:
            return set()
        passed: Sequence[Any] = model.control(entry).jumps[ways.index(header)].values
        arguments = self.attempt(lambda: [self.input(value) for value in passed])
        branch = _plain_branch(self.models, dialect_of(op_name(entry)))
        if arguments is None or branch is None:
            return set()
        blocks = loops.body(header)
        self.budget -= len(blocks)
        body = set(blocks)
        if sum(way in body for way in ways) > 1:
            return set()
        exits = [
            after for block in blocks for after in block_successors(block) if after not in body
        ]
        exit = self.attempt(lambda: self.interpreter.enter(header, arguments, self.input, exits))
        return body if exit is not None and self.keep_loop(header, blocks, branch, exit) else set()

    def keep_loop(self, header: Block, blocks: list[Block], branch: str, exit: Block) -> bool:
        """Note the loop that has just been run, if constants can replace all that it leaves."""
        final: dict[SSAValue, Any] = {}
        for block in blocks:
            for value in (*block.args, *(x for op in ops_of(block) for x in op.results)):
                self.budget -= 1
                # A value that was never defined is used only in code that is never reached.
                with suppress(KeyError):
                    final[value] = self.interpreter.value_of(value)
        body, region = set(blocks), header.parent
        live_out = [
            value
            for value in final
            if any(_block_of(use.operation, region) not in body for use in uses_of(value))
        ]
        passed: dict[SSAValue, Any] = {x: self.interpreter.value_of(x) for x in exit.args}
        needed = [*((value, final[value]) for value in live_out), *passed.items()]
        if not all(_has_constant(self.models, data, value.type) for value, data in needed):
            return False
        if any(self.pins.is_kept(value) for value, _ in needed):
            return False
        self.known.update((id(x), data) for x, data in final.items() if _is_constant(data))
        self.shortcuts.append(_Shortcut(blocks, header, branch, exit, live_out, [*passed.values()]))
        return True


def _predecessors(block: Block) -> list[Block]:
    return [_block_of(use.operation) for use in uses_of(block)]


def _block_of(op: Operation, region: Region | None = None) -> Block:
    """The block that holds `op`, or the one of `region` that it is somewhere inside."""
    block = op.parent
    while block is not None and region is not None and block.parent is not region:
        block = block.parent_block()
    assert block is not None
    return block


def _plain_branch(models: Models, dialect: str) -> str | None:
    ops = filter(None, map(models.ops.get, models.dialects.op_names(dialect)))
    names = [op.name for op in ops if op.control and op.successors == 1 and op.effects is None]
    return names[0] if len(names) == 1 else None


def _has_constant(models: Models, value: Value, type: Attribute) -> bool:
    """Whether the materializer surely gives one: a loop cannot be replaced by halves."""
    attribute = attribute_of(value, models.layout(type), type) if _is_constant(value) else None
    return attribute is not None and any(
        dialect.preferred and dialect.materialize(models.factory, attribute, type)
        for dialect in models.dialects.eager
        if dialect.materialize and not dialect.distinct
    )
