"""Which ops can be erased on sight. The `purity` analysis also sees through calls."""

from __future__ import annotations

from xdsl.ir import Block, Operation, Region

from .adapter.nodes import ancestors, blocks_of, successors_of, walk
from .models import Models, OpModel
from .purity import Purity
from .symbols import symbol_name


def is_terminator_or_symbol(op: Operation, model: OpModel | None) -> bool:
    """Whether `op` may end a block or define a symbol, and so stays though it does nothing."""
    if model is None or model.yields or model.returns or (model.control and not op.regions):
        return True
    return not op.results and (op.next_op is None or symbol_name(op) is not None)


class DeadOps:
    """Use one for one sweep of the IR: it remembers why each op with regions had to stay."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._obstacles: dict[Operation, Operation] = {}

    def __contains__(self, op: Operation) -> bool:
        for result in op.results:
            if result.first_use is not None:
                return False
        model = self._models.of(op)
        if model is None or is_terminator_or_symbol(op, model) or not self._is_harmless(op, model):
            return False
        return not op.regions or self._has_harmless_regions(op)

    def _has_harmless_regions(self, op: Operation) -> bool:
        known = self._obstacles.get(op)
        if known is not None and known.parent is not None:
            return False
        for inner in walk(op):
            model = self._models.of(inner)
            if model is None or not self._is_harmless(inner, model) or self._may_repeat(inner):
                # Noting it for the ops between spares a deep nest one search for each level.
                for outer in (inner, *ancestors(inner)):
                    self._obstacles[outer] = inner
                return False
        return True

    def _is_harmless(self, op: Operation, model: OpModel) -> bool:
        if model.call or model.function or model.symbol_table or model.returns:
            return False
        if op.regions and not (model.terminates or model.resume):
            return False
        return Purity(self._models.effects(op, model)).is_removable

    def _may_repeat(self, op: Operation) -> bool:
        """Whether `op` may run some of its blocks without end."""
        model = self._models.of(op) if op.regions else None
        seen: set[Block | Region | None] = set()
        for region in op.regions:
            seen.add(region)
            for block in blocks_of(region):
                seen.add(block)
                last = block.last_op
                if last is None or not seen.isdisjoint(successors_of(last)):
                    return True
                if model and model.resume and not successors_of(last):
                    control = model.resume(op, last)
                    if control is None:
                        return True
                    if not model.loop and any(jump.target in seen for jump in control.jumps):
                        return True
        return False
