"""Applying a sparse forward analysis's transfer functions to ops, guards and loop counters."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce
from typing import TYPE_CHECKING, Any, Protocol

from xdsl.ir import Attribute, Operation

from ...ir.adapter.nodes import operands_of
from ...ir.algebra import FALSE, TRUE, Term, substitute, subterms, variable
from ...ir.models import Malformed, Models
from ...ir.purity import is_ruled_out
from ...ir.semantics import PRIMITIVES, Formula, Structured, primitive_formula
from ..analysis import EVERY_OP, overlooks_top
from ..fixpoint.lattice import TOP
from ..graph.flow import FlowGraph, Node, Segment
from ..graph.pi_nodes import Counter, PiNode, counts_regularly
from ..site import NotYet, Site, if_it_ignores_the_op
from .terms import constant_fact, through

if TYPE_CHECKING:
    from ...ir.spaces import Space
    from ...ir.spaces.elements import Summary
    from ..graph.relays import Nest
    from .analyses import SparseForward
    from .forward import ForwardRun
    from .spaces import SpaceTransfers

_Transfer = Callable[..., Any]

_KEEP_LOW_BITS = frozenset(("add", "sub", "mul", "and", "or", "xor"))
"""The low bits of their results depend only on the low bits of their operands."""


class Reader(Protocol):
    """What an evaluator sees of the solver."""

    models: Models
    root: Operation

    @property
    def graph(self) -> FlowGraph:
        """That of the function which is being solved now."""
        ...

    def fact_at(self, number: int) -> Any:
        """The fact so far for a value there, or None. If it changes, the op is evaluated again."""
        ...


class Evaluator(Protocol):
    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        """One fact for all the node's results, a list of them, or None for "no value yet"."""
        ...

    def decide(self, segment: Segment, inputs: list[Any]) -> tuple[Sequence[bool] | None, Any]:
        """Which edges may be taken (None for all), and the facts of the computed values."""
        ...

    def of_nest(self, nest: Nest, inputs: list[Any]) -> list[Any]:
        """A fact for each output. Of the inputs, those that are no operands may be None."""
        ...


class TransferEvaluator:
    def __init__(self, analysis: SparseForward[Any], run: ForwardRun) -> None:
        self._analysis = analysis
        self._run = run
        self._models = run.models
        self._bound: dict[Node | Segment, _Transfer] = {}
        self._shared: dict[Hashable, Any] = {}
        self._reads_sites = analysis.reads_sites
        self.can_mix = EVERY_OP in analysis.transfers and not analysis.is_about_bits
        """Whether the fact of a value is known once it is known what the value is made from."""
        self._decides = analysis.overrides("as_constant")
        self._knows_primitives = any(key in PRIMITIVES for key in analysis.transfers)
        self._knows_ops = not analysis.transfers.keys() <= {*PRIMITIVES, "constant", EVERY_OP}
        is_evident = analysis.is_about_bits or self._knows_primitives
        self._splits_constants = (
            is_evident if analysis.per_element is None else analysis.per_element
        )

    def has_own(self, node: Node) -> bool:
        """Whether there is a transfer function for the op's name or action."""
        return self._knows_ops and self._analysis.own_key(Site(self._run, node)) is not None

    def evaluate(self, node: Node, operands: list[Any]) -> Any:
        transfer = self._bound.get(node)
        if transfer is None:
            transfer = self._bind(node)
            # An op with no operands is seldom visited again.
            if operands:
                self._bound[node] = transfer
        is_hidden = self._run.hides_top and any(fact is TOP for fact in operands)
        if is_hidden and not overlooks_top(transfer, operands):
            return TOP
        try:
            return transfer(*operands)
        except NotYet:
            return None

    def decide(self, segment: Segment, inputs: list[Any]) -> tuple[Sequence[bool] | None, Any]:
        assert segment.formula is not None and segment.exit is not None
        guards = len(segment.edges) if self._decides else 0
        if not guards and not segment.computed:
            return None, ()
        transfer = self._bound.get(segment)
        if transfer is None:
            outputs = segment.formula.sure_outputs
            terms = [*outputs[:guards], *outputs[len(segment.edges) :]]
            site = Site(self._run, segment.exit)
            transfer = self._bound[segment] = self._through(segment.formula, terms, site)
        facts = transfer(*inputs)
        taken = [f is TOP or self._analysis.as_constant(f) != 0 for f in facts[:guards]]
        return taken or None, facts[guards:]

    def of_nest(self, nest: Nest, inputs: list[Any], *, has_contents: bool = False) -> list[Any]:
        node, run = nest.node, self._run
        unknowns = [run.unknown(output.value.type) for output in nest.outputs]
        is_followed = self._analysis.per_element is not False
        summary = self.of_space(node, nest.space, inputs, has_contents=has_contents)
        facts, count = list(unknowns), len(node.results)
        if summary is not None:
            facts[:count] = summary.results
            for at, lane in enumerate(nest.lanes[count:], count):
                if lane is not None:
                    facts[at] = summary.given.get(lane)
                elif self.can_mix:
                    facts[at] = self.mixed(node, nest.outputs[at].value.type, ())
        if count and node.model and self.has_own(node):
            named = one_each(self.evaluate(node, inputs[: len(node.operands)]), count)
            for at, fact in enumerate(named):
                # The operands are all that it sees, and a region may yield other values.
                is_whole = node.model.keeps_body or fact is None or not is_followed
                facts[at] = fact if is_whole or facts[at] is None else run.join(fact, facts[at])
        return facts

    def mixed(self, node: Node, type: Attribute, facts: Sequence[Any]) -> Any:
        """For a value that an op makes in some way of others, though not as its result."""
        layout = self._models.layout(type)
        return self._spaces(node).mixed(
            layout.sort if layout and not layout.members else None, facts
        )

    def of_space(
        self, node: Node, space: Space, inputs: Sequence[Any], *, has_contents: bool
    ) -> Summary | None:
        if self._analysis.per_element is False:
            return None
        return self._spaces(node).follow(space, inputs, has_contents=has_contents)

    def _spaces(self, node: Node) -> SpaceTransfers:
        from .spaces import SpaceTransfers

        key = (SpaceTransfers, self._reads_sites and node)
        if key not in self._shared:
            site = Site(self._run, node)
            self._shared[key] = SpaceTransfers(self._run, site, partial(self._by_step, site))
        return self._shared[key]

    def _by_step(self, site: Site, formula: Formula) -> _Transfer | None:
        """For a scalar meaning in a space."""
        found = self._by_formula(formula, formula.outcome.vague is not FALSE, site)
        sorts = [lane.value.sort for lane in formula.inputs]
        if found is not None:
            return found
        step = site.of_step(sorts, formula.outputs[0].sort)
        general = if_it_ignores_the_op(partial(self._analysis.bind, EVERY_OP, step))
        unknowns = [self._analysis.unknown(output.sort) for output in formula.outputs]
        return general and (lambda *facts: unknowns if (x := general(*facts)) is None else x)

    def _by_space(self, node: Node) -> _Transfer | None:
        """For a structured op with no region."""
        from ...ir.spaces import space_of

        space = space_of(node.op, self._models)
        if space is None:
            return None
        spaces, unknowns = self._spaces(node), list(map(self._run.unknown, node.op.result_types))

        def transfer(*facts: Any) -> list[Any]:
            summary = spaces.follow(space, facts)
            results = summary.results if summary else unknowns
            return [y if x is None else x for x, y in zip(results, unknowns, strict=True)]

        return transfer

    def _bind(self, node: Node) -> _Transfer:
        """The node's transfer function, shared with its like unless the analysis reads sites."""
        if self._reads_sites:
            return self._bind_alone(node)
        key: Hashable = None
        if isinstance(node, PiNode):
            key = (node.predicate, node.sort, node.bits)
        elif isinstance(node, Counter):
            key = (node.formula, node.flags, node.is_regular)
        elif node.model is not None and not self.has_own(node):
            if type(node.model.meaning) is Structured:
                return self._bind_alone(node)
            key = semantics = node.semantics(self._models) if self._knows_primitives else None
            if semantics and semantics.formula and self._may_be_vague(semantics.formula, node):
                key = (semantics, "vague")
        if key is None:
            return self._bind_alone(node)
        if key not in self._shared:
            self._shared[key] = self._bind_alone(node)
        return self._shared[key]

    def _bind_alone(self, node: Node) -> _Transfer:
        analysis, site = self._analysis, Site(self._run, node)
        if isinstance(node, PiNode):
            return self._pi_node(node, site.narrowed((node.sort, node.sort), node.sort))
        if isinstance(node, Counter):
            return self._counter(node, site)
        is_lost = node.op.regions and self._loses_yields(node)
        found = None if is_lost else analysis.bind_own(site)
        if found is None and not node.op.regions:
            found = self._by_meaning(node, site) or analysis.bind(EVERY_OP, site)
        unknowns = [self._run.unknown(result.type) for result in node.op.results]
        answer = unknowns[0] if len(unknowns) == 1 else unknowns
        return found or (lambda *_: answer)

    def _loses_yields(self, node: Node) -> bool:
        """Whether the op's results come from regions that we cannot follow at its types."""
        model, relays = node.model, self._run.graph.relays.by_step
        return bool(model and model.meaning and not model.keeps_body and node.step not in relays)

    def _by_meaning(self, node: Node, site: Site) -> _Transfer | None:
        if node.model and node.model.constant:
            return self._constant_op(node, site)
        if node.model and node.model.result_range and self._analysis.overrides("counter"):
            return self._in_range(node.op, node.model.result_range, site)
        if node.model and type(node.model.meaning) is Structured:
            is_derived = self._knows_primitives and EVERY_OP not in self._analysis.transfers
            is_followed = is_derived and self._analysis.per_element is not False
            return self._by_space(node) if is_followed else None
        semantics = node.semantics(self._models) if self._knows_primitives else None
        if semantics is None or (formula := semantics.formula) is None:
            return None
        wide = self._by_formula(formula, self._may_be_vague(formula, node), site)
        if wide is None or semantics.narrow is None or formula.primitive in _KEEP_LOW_BITS:
            return wide
        narrow = semantics.narrow.formula
        return narrow and self._at_either_width(formula, wide, narrow, node, site)

    def _may_be_vague(self, formula: Formula, node: Node) -> bool:
        """Constant operands rule that out even for an analysis that knows no constants."""
        vague = formula.outcome.vague
        return not is_ruled_out(vague, formula, operands_of(node.op), self._models)

    def _by_formula(self, formula: Formula, is_vague: bool, site: Site) -> _Transfer | None:
        inputs, outputs = [lane.value for lane in formula.inputs], formula.outputs
        exact = site.narrowed([term.sort for term in inputs], outputs[0].sort, formula.flags)
        if formula.primitive and (found := self._analysis.bind(formula.primitive, exact)):
            departs = is_vague and departs_from_primitive(formula)
            return self._unless_vague(found, formula, site) if departs else found
        if EVERY_OP in self._analysis.transfers or _depends_on_poison(formula):
            return None
        if is_vague:
            return through(self._analysis, inputs, formula.sure_outputs, site)
        return through(self._analysis, inputs, outputs, site, is_defined=bool(formula.primitive))

    def _unless_vague(self, transfer: _Transfer, formula: Formula, site: Site) -> _Transfer:
        """A primitive's transfer function, for an op that is that primitive on some operands."""
        analysis, inputs = self._analysis, [lane.value for lane in formula.inputs]
        unknowns = [analysis.unknown(output.sort) for output in formula.outputs]
        otherwise = analysis.bind(EVERY_OP, site) or (lambda *_: list(unknowns))
        is_sure = ~formula.outcome.vague

        def guarded(*facts: Any) -> Any:
            applies = analysis.implies(dict(zip(inputs, facts, strict=True)), is_sure)
            return (transfer if applies else otherwise)(*facts)

        return guarded

    def _counter(self, node: Counter, site: Site) -> _Transfer:
        analysis, sort = self._analysis, node.formula.outputs[0].sort
        bounds = self._through(node.formula, node.formula.sure_outputs, site)
        site = site.narrowed((sort,) * 3, sort, node.flags)
        if node.is_regular:
            return lambda *facts: analysis.counter(*bounds(*facts), site=site)
        variables = [variable(name, sort) for name in ("counter", "upper", "step")]
        is_regular = counts_regularly(*variables, unsigned="unsigned" in node.flags)

        def transfer(*facts: Any) -> Any:
            lower, upper, step = bounds(*facts[:-1])
            counter = analysis.counter(lower, upper, step, site=site)
            if counter is None:
                return None
            # By induction on the trips: if no value that it allows can wrap, there are no others.
            known = dict(zip(variables, (counter, upper, step), strict=True))
            return counter if analysis.implies(known, is_regular) else facts[-1]

        return transfer

    def _at_either_width(
        self, wide: Formula, if_wide: _Transfer, narrow: Formula, node: Node, site: Site
    ) -> _Transfer | None:
        """For an op that must work with a narrow index too. There, the fact for an index is
        about its low bits."""
        analysis, join, count = self._analysis, self._run.join, len(wide.outputs)
        if_narrow = self._by_formula(narrow, self._may_be_vague(narrow, node), site)
        if if_narrow is None or self._run.hides_top:
            return None

        def cast(source: Term, target: Term) -> _Transfer:
            x = variable("x", source.sort)
            y = x if source.sort is target.sort else x.resize(target.width, signed=True)
            resize = through(analysis, [x], [y], site)
            return lambda fact: resize(fact)[0]

        lanes = zip(wide.inputs, narrow.inputs, strict=True)
        narrowings = [cast(x.value, y.value) for x, y in lanes]
        pairs = zip(wide.outputs, narrow.outputs, strict=True)
        casts = [(cast(x, y), cast(y, x)) for x, y in pairs]

        def transfer(*facts: Any) -> list[Any] | None:
            low = [narrowing(fact) for narrowing, fact in zip(narrowings, facts, strict=True)]
            answers = one_each(if_wide(*facts), count), one_each(if_narrow(*low), count)
            if None in answers[0] or None in answers[1]:
                return None
            return [
                x if join(down(x), y) == down(x) else join(x, up(y))
                for x, y, (down, up) in zip(*answers, casts, strict=True)
            ]

        return transfer

    def _constant_op(self, node: Node, site: Site) -> _Transfer | None:
        assert node.model is not None
        layout = self._models.layout(node.op.results[0].type)
        if layout is None or layout.members or "constant" not in self._analysis.transfers:
            return None
        literal = self._models.literal(node.op, node.model)
        lanes = literal if isinstance(literal, tuple) else (literal,)
        values = [bits for bits in dict.fromkeys(lanes) if isinstance(bits, int)]
        if not values or (len(values) > 1 and not self._splits_constants):
            return None
        facts = (constant_fact(self._analysis, bits, layout.sort, site) for bits in values)
        fact = reduce(self._run.join, facts)
        return lambda: fact

    def _in_range(
        self, op: Operation, describe: Callable[[Operation], range | None], site: Site
    ) -> _Transfer | None:
        """The op's result is like the counter of a loop over its range."""
        layout, values = self._models.layout(op.results[0].type), None
        with suppress(Malformed):
            values = describe(op)
        if not values or not layout or len(op.results) > 1 or layout.sort.is_float:
            return None
        sort, numbers = layout.sort, (values.start, values.stop, values.step)
        if values.start < 0 or not 0 < values.step < sort.sign_bit - values.stop:
            return None
        bounds = [constant_fact(self._analysis, bits, sort, site) for bits in numbers]
        if any(fact is TOP for fact in bounds):
            return None
        fact = self._analysis.counter(*bounds, site=site.narrowed((sort,) * 3, sort))
        return lambda *_: fact

    def _pi_node(self, node: PiNode, site: Site) -> _Transfer:
        assume, predicate = self._analysis.assume, node.predicate
        if node.bits is None:
            return lambda x, y: assume(predicate, x, y, site=site)
        other = constant_fact(self._analysis, node.bits, node.sort, site)
        return lambda x: x if other is TOP else assume(predicate, x, other, site=site)

    def _through(self, formula: Formula, outputs: Sequence[Term], site: Site) -> _Transfer:
        """For guards and bounds. They are traced once for all the ops that have them."""
        inputs = [lane.value for lane in formula.inputs]
        if self._reads_sites:
            return through(self._analysis, inputs, outputs, site)
        key = (formula, *outputs)
        if key not in self._shared:
            self._shared[key] = through(self._analysis, inputs, outputs, site)
        return self._shared[key]


def one_each(result: Any, count: int) -> list[Any]:
    """A transfer function's answer as a list: one fact stands for all."""
    if type(result) is not list:
        return [result] * count
    if len(result) != count:
        raise ValueError(f"the transfer function gave {len(result)} facts, not {count}")
    return result


def departs_from_primitive(formula: Formula) -> bool:
    """Whether the op may give a value that its primitive would not, as a shift that is too wide."""
    assert formula.primitive is not None
    operands = tuple(lane.value.sort for lane in formula.inputs)
    plain = primitive_formula(formula.primitive, operands, formula.outputs[0].sort, formula.flags)
    return formula.outcome.vague is not plain.outcome.vague


@lru_cache(maxsize=1024)
def _depends_on_poison(formula: Formula) -> bool:
    """Whether a result that is not poison may come from an operand that is, as from a freeze.
    The operand's fact then says nothing."""
    used = set(subterms(formula.outputs))
    poison = formula.outcome.ub | formula.outcome.results[0].poison
    return formula.primitive is None and any(
        substitute([poison], {lane.poison: TRUE})[0] is not TRUE
        for lane in formula.inputs
        if lane.value in used
    )
