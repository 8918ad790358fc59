"""The claims that ops make by their attributes and by their use of `undef`. See `taints`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial

from xdsl.ir import Operation

from ...dataflow.graph import Node
from ...ir.adapter.nodes import op_name
from ...ir.algebra import FALSE, TRUE
from ...ir.models.environment import depends_on_float_mode
from ...ir.semantics import Lanes
from .attributes import Unread, unread_of
from .behaviour import Behaviour, Claim
from .nans import Nans
from .paths import Path
from .program import Program
from .taints import UNDEF, Joined, Taints, reason_for
from .values import Value


class Watch:
    def __init__(
        self,
        program: Program,
        into: Behaviour,
        nans: Nans,
        taints: Taints | None,
        *,
        is_target: bool,
    ) -> None:
        self._program, self._behaviour, self._nans = program, into, nans
        self._taints, self._is_target = taints, is_target
        self._unread = cache(partial(unread_of, program))
        self._of_floats: list[Unread] = []

    def begin(self, function: Operation) -> None:
        """A function may promise something of all its floats, such as that none is a NaN."""
        promises = (x for x in self._unread(function) if x.role == "promise")
        self._of_floats = [x for x in promises if x.name.endswith("fp_math") and x.text != "false"]

    @property
    def is_on(self) -> bool:
        return bool(self._taints or self._of_floats)

    def _followed(self, op: Operation) -> list[Unread]:
        return [x for x in self._unread(op) if self._taints and x in self._taints.attributes]

    def before(self, node: Node, operands: Sequence[Value], path: Path) -> None:
        """Any op, even a call or a branch."""
        op, data = node.op, [x for x in operands if isinstance(x, Lanes) and not node.op.regions]
        for each in self._followed(op):
            terms = tuple(term for x in data for term in self._nans.plain_terms(x))
            self._behaviour.claim(
                path, Claim(TRUE, op, reason_for(each), (each, op_name(op)), terms)
            )

    def decisive(self, op: Operation, values: Sequence[Value], path: Path) -> None:
        """It is UB for one of `values` to be `undef`."""
        if self._taints:
            self._taints.note_decisive(values)
            for kind, where in self._taints.kinds_in(values).items():
                self._behaviour.claim(path, Claim(where, op, reason_for(kind), ("decides", kind)))

    def after(
        self, node: Node, operands: Sequence[Value], results: Sequence[Value], path: Path
    ) -> Sequence[Value]:
        """An op with no control flow. Gives its results, marked."""
        data = [x for x in operands if isinstance(x, Lanes)]
        self._claim_floats(node, [*data, *(x for x in results if isinstance(x, Lanes))], path)
        if not (taints := self._taints):
            return results
        results = [
            self._marked(taints, node, data, x) if isinstance(x, Lanes) else x for x in results
        ]
        semantics = node.semantics(self._program.models)
        if not (semantics and semantics.formula and semantics.formula.outcome.ub is FALSE):
            for kind, where in taints.kinds_in(data).items():
                if isinstance(kind, Joined):
                    claim = Claim(where, node.op, reason_for(kind), (op_name(node.op), kind))
                    self._behaviour.claim(path, claim)
        return results

    def _marked(
        self, taints: Taints, node: Node, operands: Sequence[Lanes], result: Lanes
    ) -> Lanes:
        op, program = node.op, self._program
        if program.is_undef(op):
            result = taints.mark_all(result, UNDEF, is_origin=not self._is_target)
        elif node.model and node.model.freezes:
            result = taints.frozen(result)
        elif semantics := node.semantics(program.models):
            result = taints.joined(op_name(op), operands, result, by_lane=bool(semantics.formula))
        elif program.is_pure_unknown(op):
            for kind, where in taints.kinds_in(operands).items():
                result = Lanes(result.layout, [taints.mark(x, kind, where) for x in result])
        for each in self._followed(op):
            result = taints.mark_all(result, each)
        return result

    def _claim_floats(self, node: Node, values: Sequence[Lanes], path: Path) -> None:
        if not self._of_floats:
            return
        semantics = node.semantics(self._program.models)
        if not (
            depends_on_float_mode(semantics)
            if semantics
            else self._program.is_pure_unknown(node.op)
        ):
            return
        floats = (Lanes(x.layout, [y]) for x in values if x.layout.sort.is_float for y in x.stored)
        for terms in map(self._nans.plain_terms, floats):
            for each in self._of_floats:
                reason = f"'{each.name}' has no meaning, and a new op on floats may break it"
                kind = each, op_name(node.op)
                self._behaviour.claim(path, Claim(TRUE, node.op, reason, kind, tuple(terms)))
