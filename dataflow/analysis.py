"""What every kind of analysis declares, and how its transfer functions are found."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from types import CodeType
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeAlias, TypeVar, get_args

from xdsl.ir import Operation

from ..ir.algebra import Sort, Term
from ..ir.errors import unknown_name
from ..ir.models import Action
from ..ir.semantics import PRIMITIVES, Layout, Structured
from .fixpoint.contexts import Contexts
from .fixpoint.lattice import TOP, Fact, Lattice

if TYPE_CHECKING:
    from .manager import AnalysisManager
    from .results import Facts
    from .run import Run
    from .site import Site

_Method = TypeVar("_Method", bound=Callable[..., Any])
Results_co = TypeVar("Results_co", covariant=True)
AnalysisRef: TypeAlias = "Analysis[Any] | type[Analysis[Any]] | str"
EVERY_OP = "*"
_CLASSES = (*get_args(Action), Structured)
ACTIONS = frozenset(each.__name__ for each in _CLASSES)
"""The keys that stand for a kind of op."""

_HOOKS_THAT_SEE_IR = (
    *("entry", "refine", "assume", "counter", "evaluator", "steer", "escape", "needs_call"),
    *("boundary", "cross", "enter", "leave"),
)


class Solves(Protocol[Results_co]):
    """An analysis, as far as the type of its results goes."""

    def solve(self, manager: AnalysisManager) -> Results_co: ...


def transfer(*ops: str | type[Operation | Action | Structured]) -> Callable[[_Method], _Method]:
    """Mark a method as the transfer function of some ops, or with no key of all the rest.

    A key is an op's name or class, an action such as `Free`, `Structured` for each op with an index
    space, a primitive such as "add", or "constant". The method takes facts and returns one, or a
    list of them. If it has a keyword argument `site`, that is a `Site`.
    """
    keys = tuple(map(_key_of, ops))

    def mark(method: _Method) -> _Method:
        every = (*getattr(method, "transfer_keys", ()), *(keys or (EVERY_OP,)))
        method.transfer_keys = every  # pyright: ignore[reportFunctionMemberAccess]
        return method

    return mark


def _key_of(given: object) -> str:
    if isinstance(given, type) and issubclass(given, Operation):
        return given.name
    if given in _CLASSES and isinstance(given, type):
        return given.__name__
    if not isinstance(given, str):
        raise TypeError("write @transfer(key, ...) with its parentheses, and no list")
    if given in ACTIONS:
        home = "spaces" if given == Structured.__name__ else "models"
        raise ValueError(f"write @transfer({given}), with the class from kildall.ir.{home}")
    if "." not in given and given != "constant" and given not in PRIMITIVES:
        choices = unknown_name("primitive", given, [*PRIMITIVES, "constant"]).message
        raise ValueError(f"'{given}' is neither an op's name nor a primitive: {choices}")
    return given


@lru_cache(maxsize=1024)
def takes_site(function: Callable[..., Any]) -> bool:
    return "site" in inspect.signature(function).parameters


def overlooks_top(function: Callable[..., Any], facts: Sequence[Any]) -> bool:
    """Whether `function` is a transfer function that never reads the `TOP`s among `facts`."""
    method = getattr(getattr(function, "func", function), "__func__", None)
    if not (hasattr(method, "transfer_keys") and inspect.isfunction(method)):
        return False
    *named, rest = _is_read(method.__code__)
    read = (named[at] if at < len(named) else rest for at, x in enumerate(facts) if x is TOP)
    return not any(read)


@lru_cache(maxsize=1024)
def _is_read(code: CodeType) -> list[bool]:
    """For each positional parameter of a method, and then for its `*rest`."""
    used = set(code.co_cellvars)
    for each in dis.get_instructions(code):
        if "FAST" in each.opname:
            used.update(each.argval if isinstance(each.argval, tuple) else [each.argval])
    count = code.co_argcount + code.co_kwonlyargcount
    rest = code.co_varnames[count] if code.co_flags & inspect.CO_VARARGS else ""
    reads_all = not {"locals", "vars", "eval"}.isdisjoint(code.co_names) or not code.co_argcount
    return [reads_all or name in used for name in (*code.co_varnames[1 : code.co_argcount], rest)]


@lru_cache(maxsize=1024)
def _with_hooks_uncovered(kind: Any) -> Any:
    """`kind`, or if it has transfer functions with the names of the engine's own members, such as
    `enter`, a subclass in which those members are the engine's again."""
    members = [(name, x, owner) for owner in kind.__mro__[::-1] for name, x in vars(owner).items()]
    marked = {name for name, member, _ in members if hasattr(member, "transfer_keys")}
    covered = {
        name: member
        for name, member, owner in members
        if name in marked and owner.__module__.startswith(f"{__package__}.")
        if not hasattr(member, "transfer_keys")
    }
    if not covered or "as_written" in vars(kind):
        return kind
    names = {name: getattr(kind, name) for name in ("__module__", "__qualname__", "__doc__")}
    return type(kind)(kind.__name__, (kind,), {**covered, **names, "as_written": kind})


def name_of(analysis: AnalysisRef) -> str:
    return analysis if isinstance(analysis, str) else analysis.name


def hides_top(analysis: Analysis[Any]) -> bool:
    """Whether the lattice has no top of its own, so that its functions must not see `TOP`."""
    return analysis.lattice.top is None and not analysis.overrides("unknown")


class Analysis(Generic[Fact]):
    """Subclass one of the four kinds, or override `solve` for facts that need no fixpoint."""

    name: str
    lattice: Lattice[Fact]
    requires: Sequence[AnalysisRef] = ()
    """The analyses that this one reads. Those that require each other are solved together."""
    context: Contexts | None = None
    """Which calls of a function are told apart, such as `CallString(2)` or `ByArguments()`."""
    is_local = False
    """A promise that it looks only at the function that it is in, and at the symbols which that
    names, but not into their bodies. Then an edit costs it only the functions that the edit
    reaches. One whose methods never see the IR needs to promise nothing."""
    widening_delay = 2
    """How many trips round a cycle may make a fact grow before it is widened."""
    budget = 200
    """How often the average fact may change before the analysis is deemed not to converge."""

    made_with: tuple[tuple[Any, ...], dict[str, Any]]
    """The arguments of its class, which options such as `name{key=1}` add to."""

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        made = super().__new__(_with_hooks_uncovered(cls))
        made.made_with = positional, named
        return made

    def contains(self, fact: Fact, x: Term) -> Term:
        """Whether the value `x` is one that `fact` allows. This is what makes facts checkable."""
        raise NotImplementedError

    def unknown(self, sort: Sort | None) -> Fact:
        """The fact that always holds, for a value whose lanes have `sort` if they have one."""
        return TOP if self.lattice.top is None else self.lattice.top

    def show(self, fact: Fact) -> str:
        return "?" if fact is TOP else self.lattice.show(fact)

    def to_json(self, fact: Fact) -> Any:
        """A form of `fact` for programs to read, which JSON reports give beside its text."""
        return None

    def overrides(self, method: str) -> bool:
        """Whether the analysis defines an optional method itself."""
        return not getattr(type(self), method).__module__.startswith(f"{__package__}.")

    @cached_property
    def is_about_bits(self) -> bool:
        """Whether a fact says which values there may be, and not where they come from or go."""
        named = (name for name in ("contains", "as_constant") if hasattr(self, name))
        return any(map(self.overrides, named))

    def crosses(self, source: Layout | None, target: Layout | None) -> bool:
        """Whether a fact holds past a jump that changes its value's type, given both layouts."""
        computes = not PRIMITIVES.keys().isdisjoint(self.transfers)
        return not (self.is_about_bits or (computes and source and target and source is not target))

    @property
    def may_see_ir(self) -> bool:
        """Whether any of its methods is given an op or a value, from which it could go anywhere."""
        hooks = [name for name in _HOOKS_THAT_SEE_IR if hasattr(type(self), name)]
        return self.transfers_take_sites or any(map(self.overrides, hooks))

    def begin(self, manager: AnalysisManager) -> Run | None:
        """The run of the engine that computes the facts, for the four kinds."""
        return None

    def solve(self, manager: AnalysisManager) -> Facts[Any]:
        """The facts of an analysis that needs no fixpoint. `manager` has what it requires."""
        raise NotImplementedError("an analysis subclasses one of the four kinds, or defines solve")

    @cached_property
    def transfers(self) -> dict[str, tuple[Callable[..., Any], bool]]:
        """Each key's method, and whether it takes a `site`."""
        found: dict[str, tuple[Callable[..., Any], bool]] = {}
        written = self
        if kind := vars(type(self)).get("as_written"):
            # It shares its fields, and in it each transfer function has its own name.
            written = object.__new__(kind)
            written.__dict__ = self.__dict__
        for owner in reversed(type(self).__mro__):
            for name, member in vars(owner).items():
                for key in getattr(member, "transfer_keys", ()):
                    method = getattr(written, name)
                    found[key] = method, takes_site(getattr(method, "__func__", method))
        return found

    @cached_property
    def transfers_take_sites(self) -> bool:
        return any(has_site for _, has_site in self.transfers.values())

    @cached_property
    def _knows_actions(self) -> bool:
        return not ACTIONS.isdisjoint(self.transfers)

    def bind(self, key: str, site: Site) -> Callable[..., Any] | None:
        """The transfer function for `key` as a function of facts alone, if there is one."""
        method, has_site = self.transfers.get(key, (None, False))
        return partial(method, site=site) if method and has_site else method

    def own_key(self, site: Site) -> str | None:
        """The op's name, its action or `Structured`, if there is a transfer function for that."""
        if (name := site.name) in self.transfers:
            return name
        kinds = (site.action, site.model and site.model.meaning) if self._knows_actions else ()
        return next((key for x in kinds if (key := type(x).__name__) in self.transfers), None)

    def bind_own(self, site: Site) -> Callable[..., Any] | None:
        key = self.own_key(site)
        return self.bind(key, site) if key else None
