"""The checks of what an analysis declares. A mistake there would give wrong facts, or none, in
silence, so it is an error that points at the declaration and says what to write."""

from __future__ import annotations

import ast
import inspect
import reprlib
import textwrap
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType
from typing import TYPE_CHECKING, Any

from ..ir.errors import KildallError, Position
from ..ir.near_misses import is_slip
from ..ir.text import position_of
from .analysis import Analysis
from .fixpoint.contexts import CallString, Contexts
from .fixpoint.lattice import TOP, Lattice

if TYPE_CHECKING:
    from .manager import AnalysisManager
    from .results import Facts

_Fault = tuple[object, str]
"""The class or function to point at, and what is wrong there."""

_MAY_TAKE_SITE = frozenset(("boundary", "cross", "assume", "enter", "leave"))
"""In a dense analysis."""
_GIVE_FACTS = _MAY_TAKE_SITE | {"entry", "exit", "refine", "implicit", "unknown"}
_MUST_RETURN = _GIVE_FACTS | {"steer", "escape", "needs_call"}
_OF_LATTICES = frozenset(("join", "widen", "narrow", "leq"))


def check_declarations(analysis: Analysis[Any], manager: AnalysisManager) -> None:
    """Raise a `KildallError` at the first mistake."""
    kind = vars(type(analysis)).get("as_written", type(analysis))
    text = _of_fields(analysis) or _of_partners(analysis, manager)
    if fault := (kind, text) if text else _of_methods(kind):
        raise KildallError(f"in the analysis '{analysis.name}', {fault[1]}", _position(fault[0]))


def check_facts(facts: Facts[Any]) -> None:
    """Raise a `KildallError` at a fact that is not of its lattice's `fact_type`."""
    analysis = facts.analysis
    wanted = getattr(analysis.lattice, "fact_type", None)
    if wanted is None or _is_ours(type(analysis)) or _concludes(analysis):
        return
    for part in facts.parts.values():
        wrong = {x for x in set(map(type, part.facts)) if not issubclass(x, wanted)}
        if wrong := wrong - {type(None), type(TOP)}:
            at, fact = next(x for x in enumerate(part.facts) if type(x[1]) in wrong)
            step = at if _is_dense(type(analysis)) else max(part.graph.definers[at], 0)
            raise KildallError(
                f"{facts.manager.describe(analysis)} gave {reprlib.repr(fact)}, but a fact of "
                f"{type(analysis.lattice).__name__} is a {wanted.__name__}",
                position_of(part.graph.op_at(step)),
            )


def _concludes(analysis: Analysis[Any]) -> bool:
    return hasattr(analysis, "conclude") and analysis.overrides("conclude")


def _position(declared: Any) -> Position | None:
    try:
        lines, line = inspect.getsourcelines(declared)
        column = len(lines[0]) - len(lines[0].lstrip()) + 1
        return Position(inspect.getfile(declared), line, column)
    except (OSError, TypeError):
        return None


def _of_fields(analysis: Analysis[Any]) -> str | None:
    context, lattice = analysis.context, getattr(analysis, "lattice", None)
    if not isinstance(lattice, Lattice):
        return "`lattice` must be an instance of a Lattice, as in `lattice = Flat()`"
    if context is None:
        return None
    if not isinstance(context, Contexts):
        return "write `context = CallString(1)` or `context = ByArguments()`, with parentheses"
    if isinstance(context, CallString) and not _is_count(context.length, 0):
        return f"a call string cannot have {context.length!r} calls; write `CallString(1)`"
    if not _is_count(context.limit, 1):
        return f"the `limit` of `context` must be at least 1, and not {context.limit!r}"
    return None


def _is_count(given: object, least: int) -> bool:
    return isinstance(given, int) and given >= least


def _of_partners(analysis: Analysis[Any], manager: AnalysisManager) -> str | None:
    """What it requires and is not yet solved will be solved with it, in the same frames."""
    partners = [analysis] if analysis.context else []
    for reader in partners:
        for wanted in reader.requires:
            try:
                manager.required(wanted, reader)
            except LookupError:
                other = manager.link(wanted, reader)
                partners += [] if any(other is x for x in partners) else [other]
    for other in partners:
        if isinstance(other.context, Contexts) and other.context != analysis.context:
            return (
                f"`context` differs from that of '{other.name}', which is solved together with it;"
                " give both the same, or leave it out of one"
            )
    return None


def _is_ours(owner: type) -> bool:
    return owner.__module__.startswith("kildall.") or owner.__module__ in ("builtins", "typing")


@lru_cache(maxsize=256)
def _of_methods(kind: type) -> _Fault | None:
    own = [owner for owner in kind.__mro__ if not _is_ours(owner)]
    members = {name: x for owner in reversed(own) for name, x in vars(owner).items()}
    if not members:
        return None
    base = next(owner for owner in kind.__mro__ if owner.__module__.startswith(f"{__package__}."))
    codes = (getattr(getattr(x, "fget", x), "__code__", None) for x in members.values())
    used = {name for code in codes if code for name in _names_in(code)}
    for name, member in members.items():
        is_function = inspect.isfunction(member)
        if name.startswith("_"):
            continue
        if any(hasattr(vars(owner).get(name), "transfer_keys") for owner in kind.__mro__):
            text = _of_transfer(name, member, base) if is_function else None
        elif hasattr(base, name):
            text = _of_hook(name, member, base) if is_function else None
        else:
            is_unused = name not in used and not any(
                name in vars(x) for x in kind.__mro__ if _is_ours(x)
            )
            text = _of_stranger(name, member, base, members) if is_unused else None
        if text:
            return member if is_function else kind, text
    return None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()


def _is_dense(base: type) -> bool:
    return hasattr(base, "boundary")


def _accepts(function: Callable[..., Any], count: int, has_site: bool) -> bool:
    try:
        inspect.signature(function).bind(*range(count), **({"site": None} if has_site else {}))
    except TypeError:
        return False
    return True


def _call_of(hook: Callable[..., Any]) -> tuple[list[str], bool]:
    """Its positional parameters, and whether it takes a `site`."""
    names = inspect.signature(hook).parameters
    return [name for name in names if name != "site"], "site" in names


def _of_transfer(name: str, method: Callable[..., Any], base: type) -> str | None:
    if _is_dense(base) and not _accepts(method, 2, _call_of(method)[1]):
        return f"write `def {name}(self, state)`, or `def {name}(self, state, *, site)`"
    if _runs_off(body := _body(method)) and not _mentions_return(body):
        return f"the transfer function `{name}` has no `return`; facts cannot be changed in place"
    return None


def _of_hook(name: str, method: Callable[..., Any], base: type) -> str | None:
    if not inspect.isfunction(hook := getattr(base, name)):
        return f"`{name}` is no method; write `{name} = ...` in the class"
    positional, has_site = _call_of(hook)
    may_take_site = _is_dense(base) and name in _MAY_TAKE_SITE
    if not _accepts(method, len(positional), has_site or (may_take_site and _call_of(method)[1])):
        written = ", ".join([*positional, *["*", "site"] * has_site])
        return f"write `def {name}({written})`" + ", to which you may add `*, site`" * may_take_site
    named = _call_of(method)[0]
    if named != positional and sorted(named) == sorted(positional):
        return f"the parameters of `{name}` come in the order ({', '.join(positional)})"
    if name in _MUST_RETURN and _runs_off(_body(method)):
        none = ", and write `return None` where the branch cannot be taken" * (name == "assume")
        return f"`{name}` may end without a `return`; return on every path{none}"
    return None


def _of_stranger(name: str, member: object, base: type, members: dict[str, Any]) -> str | None:
    """For a name that neither the solver nor the analysis itself uses."""
    from .dense.analyses import Dense
    from .sparse.analyses import SparseBackward, SparseForward

    is_function = inspect.isfunction(member)
    if is_function and name in _OF_LATTICES:
        return f"`{name}` is never called; it is a method of the lattice"
    if is_function and name == "transfer":
        return "`transfer` is never called; write `@transfer()` above a method of another name"
    hooks = [x for x in dir(base) if not x.startswith("_") and x not in members]
    for hook in hooks:
        is_near = is_slip(name, hook) or f"{name}s" == hook or name == f"{hook}s"
        if is_near and is_function == inspect.isfunction(getattr(base, hook)):
            return f"nothing uses `{name}`; did you mean `{hook}`?"
    for other in (SparseForward, SparseBackward, Dense) if is_function else ():
        hook = getattr(other, name, None)
        if inspect.isfunction(hook) and len(_call_of(hook)[0]) == len(_call_of(member)[0]):  # pyright: ignore[reportArgumentType]
            own = ", ".join(f"`{x}`" for x in sorted(_GIVE_FACTS - {"unknown"}) if hasattr(base, x))
            return f"`{name}` is a hook of {other.__name__} analyses; a {base.__name__} has {own}"
    return None


def _body(function: Callable[..., Any]) -> list[ast.stmt]:
    """One whose source cannot be read is taken to return."""
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, SyntaxError, TypeError, ValueError):
        definition = None
    return definition.body if isinstance(definition, ast.FunctionDef) else [ast.Return()]


def _mentions_return(body: list[ast.stmt]) -> bool:
    return any(isinstance(x, ast.Return | ast.Raise) for each in body for x in ast.walk(each))


def _runs_off(body: list[ast.stmt]) -> bool:
    """Whether control may plainly reach the end of some statements."""
    match body[-1] if body else None:
        case ast.If(body=then, orelse=otherwise):
            return _runs_off(then) or _runs_off(otherwise)
        case ast.Match(cases=cases):
            return any(_runs_off(case.body) for case in cases)
        case ast.For(orelse=otherwise):
            return _runs_off(otherwise)
        case ast.Return() | ast.Raise() | ast.Assert() | ast.While() | ast.With() | ast.Try():
            return False
    return True
