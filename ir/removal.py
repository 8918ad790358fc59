"""Which ops can be erased on sight. The `purity` analysis also sees through calls."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import Operation

from .adapter.nodes import ancestors, successors_of, walk
from .models import Effect, Models, OpModel
from .purity import Purity
from .regions import unbounded_jumps
from .symbols import symbol_name


def is_terminator_or_symbol(op: Operation, model: OpModel | None) -> bool:
    """Whether `op` may end a block or define a symbol, and so stays though it does nothing."""
    if model is None or model.yields or model.returns or (model.control and not op.regions):
        return True
    return not op.results and (op.next_op is None or symbol_name(op) is not None)


class DeadOps:
    """Use one for one sweep of the IR: it remembers why each op with regions had to stay."""

    def __init__(
        self, models: Models, may_run: Callable[[Operation], bool] = lambda op: True
    ) -> None:
        """Inside regions, only the ops that `may_run` count."""
        self._models, self._may_run = models, may_run
        self._obstacles: dict[Operation, Operation] = {}

    def __contains__(self, op: Operation) -> bool:
        for result in op.results:
            if result.first_use is not None:
                return False
        return self.is_removable(op)

    def is_removable(self, op: Operation) -> bool:
        """Whether `op` surely ends and does nothing but give its results."""
        model = self._models.of(op)
        if is_terminator_or_symbol(op, model) or not self._is_harmless(op, model):
            return False
        if not op.results and self._models.edits(op).debug:
            return False
        return not op.regions or self._has_harmless_regions(op)

    def _has_harmless_regions(self, op: Operation) -> bool:
        known = self._obstacles.get(op)
        if known is not None and known.parent is not None:
            return False
        for inner in filter(self._may_run, walk(op)):
            model = self._models.of(inner)
            jumps = unbounded_jumps(inner, model, self._models) if inner.regions else ()
            if any(map(self._may_run, jumps)) or not self._is_harmless(inner, model):
                # Noting it for the ops between spares a deep nest one search for each level.
                for outer in (inner, *ancestors(inner)):
                    self._obstacles[outer] = inner
                return False
        return True

    def _is_harmless(self, op: Operation, model: OpModel | None) -> bool:
        if model is None or model.call or model.function or model.symbol_table or model.returns:
            return False
        if model.control is None and successors_of(op):
            return False
        effects = self._models.effects(op, model)
        return effects is Effect.NONE or Purity(effects).is_removable
