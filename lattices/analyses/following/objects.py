"""What the companions need to know of underlying objects, beyond the alias query."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, SSAValue

from ....dataflow import Site
from ....dataflow.graph import CallGraph
from ....ir.function_like import looks_like_function
from ....ir.models import AddressOf, Effect, Global, Models
from ....ir.models.specs import accessed_operands
from ....ir.symbols import visibility_of
from ..memory.aliases import Aliases, FunctionAliases
from ..memory.locations import Location
from ..memory.objects import Kind, UnderlyingObject
from .state import Bytes

_MAX_CHOICES = 200
"""In a function with more chosen buffers, each may be any of its group."""
_MAX_ORIGINS = 8


def may_point(models: Models, value: SSAValue) -> bool:
    return models.layout(value.type) is None and not isinstance(value.type, TensorType)


def touched_operands(site: Site, effect: Effect) -> Sequence[SSAValue] | None:
    """The buffers that an op reads, or writes, if TableGen says that it touches no other memory."""
    spec = site.models.dialects.entry(site.name).spec
    if spec is None or spec.effects or site.op.regions or (site.model and site.model.call):
        return None
    found = [accessed_operands(spec, site.op, x) for x in (Effect.READ, Effect.WRITE)]
    buffers = [x for each in found for x in each or ()]
    is_known = None not in found and all(may_point(site.models, x) for x in buffers)
    return found[effect is Effect.WRITE] if buffers and is_known else None


def bytes_of(location: Location, *, is_exact: bool = False) -> Bytes:
    """Constant offsets that it lies within, or with `is_exact` that it fills."""
    for spans in (location.spans, None if is_exact else location.bounds):
        if spans and len(spans) == 1 and spans[0].size and not spans[0].start.terms:
            return spans[0].start.constant, spans[0].start.constant + spans[0].size
    return None


def variables_of(calls: CallGraph) -> dict[Operation, Global]:
    """The globals that may be written."""
    nodes = (x for x in calls.top.nodes() if x.model and x.model.action)
    actions = ((x.op, calls.models.action(x.op)) for x in nodes)
    return {op: x for op, x in actions if isinstance(x, Global) and not x.is_constant}


def may_keep_pointers(calls: CallGraph) -> bool:
    """Whether a global may lead to other buffers. A memref of numbers does not."""
    models = calls.models
    buffers = (models.buffer(x.type) for x in variables_of(calls).values())
    are_numbers = (x and x.pointee is None and models.layout(x.element_type) for x in buffers)
    return not all(are_numbers)


def has_unknown_globals(calls: CallGraph) -> bool:
    """Whether an op may touch memory by way of a symbol that is neither a global nor a function."""
    models = calls.models
    for graph in calls.functions.values():
        for op, path in graph.references:
            if models.effects(op, models.of(op)) or any(may_point(models, x) for x in op.results):
                named = (x for x in calls.symbols.candidates(op, path) if x not in calls.functions)
                if not all(looks_like_function(x) or _is_global(models, x) for x in named):
                    return True
    return False


def _is_global(models: Models, op: Operation) -> bool:
    return isinstance(models.action(op), Global)


def callbacks_of(calls: CallGraph) -> set[Operation]:
    """The functions and kernels that are named other than by a call which is followed."""
    return {
        x for x in calls.users if x in calls.functions or (looks_like_function(x) and _has_body(x))
    }


def has_hidden_code(calls: CallGraph) -> bool:
    """Whether an unknown op may run any of the module: a function, or a region that was kept."""
    nodes = (x for graph in calls.functions.values() for x in graph.nodes())
    return any(x.op.regions and x.model is None for x in nodes) or bool(callbacks_of(calls))


def _has_body(op: Operation) -> bool:
    return any(region.first_block for region in op.regions)


def sealed_globals(aliases: Aliases) -> set[Operation]:
    """Those that no pointer leads to, since only loads and stores ever have their addresses."""
    calls = aliases.calls
    variables = variables_of(calls).items()
    sealed = {op for op, x in variables if x.is_internal or visibility_of(op) == "private"}
    for own in (aliases.of(graph) for graph in calls.graphs if sealed and graph.references):
        for op, path in own.graph.references:
            access = own.accesses.get(id(op))
            if not (access and isinstance(access.action, AddressOf)):
                sealed.difference_update(calls.symbols.candidates(op, path))
        sealed.difference_update(x.origin for x in own.objects if not x.is_contained)
    return sealed


class Objects:
    """Those of one function."""

    def __init__(self, aliases: FunctionAliases) -> None:
        self._aliases, values = aliases, aliases.graph.entry.values
        self.parameters = {x: at for at, x in enumerate(values) if may_point(aliases.models, x)}
        """Those that may be buffers, with their positions."""
        self.globals = {x.origin: x for x in aliases.objects if isinstance(x.origin, Operation)}
        named = (x for x in aliases.objects if x.accesses)
        self._has_few_choices = sum(x.kind is Kind.OTHER for x in named) <= _MAX_CHOICES

    def choices(self, underlying: UnderlyingObject) -> Sequence[UnderlyingObject] | None:
        """For one that was chosen, all that it may be, if they are known."""
        if not self._has_few_choices or not isinstance(underlying.origin, SSAValue):
            return None
        found, is_complete = self._aliases.underlying_objects(underlying.origin)
        return found if is_complete and 0 < len(found) <= _MAX_ORIGINS else None

    def element_type(self, underlying: UnderlyingObject) -> Attribute | None:
        """That of the memref which it was first known as."""
        origin, models = underlying.origin, self._aliases.models
        named = models.action(origin) if isinstance(origin, Operation) else origin
        buffer = models.buffer(named.type) if isinstance(named, Global | SSAValue) else None
        return buffer.element_type if buffer and buffer.pointee is None else None
