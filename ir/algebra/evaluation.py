"""Traversing terms, and compiling them to straight-line Python."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .operators import NAMESPACE, expression
from .terms import Term, apply


def subterms(roots: Iterable[Term], skip: Container[Term] = ()) -> list[Term]:
    """Every term under `roots` once, each after its arguments, stopping at those in `skip`."""
    order: list[Term] = []
    finished: dict[Term, bool] = {}
    pending = list(roots)[::-1]
    while pending:
        term = pending[-1]
        state = finished.get(term)
        if state is None and term not in skip:
            finished[term] = False
            pending.extend(reversed(term.arguments))
            continue
        pending.pop()
        if state is False:
            finished[term] = True
            order.append(term)
    return order


def substitute(roots: Sequence[Term], replacements: Mapping[Term, Term]) -> list[Term]:
    """`roots` rebuilt, and so folded again, with some of their subterms replaced."""
    rebuilt = dict(replacements)
    for term in subterms(roots, replacements):
        arguments = [rebuilt[argument] for argument in term.arguments]
        rebuilt[term] = apply(term.operator, term.sort, *arguments) if arguments else term
    return [rebuilt[root] for root in roots]


class FunctionSource:
    """A Python function in the making. Only operators and numbers reach its text."""

    def __init__(self, parameters: Sequence[str], names: Mapping[Term, str]) -> None:
        self._lines = [f"def compiled({', '.join(parameters)}):"]
        self._names = dict(names)
        self._indent = " "

    def add(self, line: str) -> None:
        self._lines.append(self._indent + line)

    def name(self, variable: Term, text: str) -> None:
        self._names[variable] = text

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        """The lines added meanwhile go under `header`. What they compute is unknown afterwards."""
        self.add(header)
        outer = self._names, self._indent
        self._names, self._indent = dict(self._names), f"{self._indent} "
        yield
        self._names, self._indent = outer

    def compute(self, root: Term) -> str:
        """Add the lines that compute `root`, and return the expression for it."""
        names = self._names
        for term in subterms([root], names):
            if term.bits is not None:
                names[term] = hex(term.bits)
                continue
            if not term.arguments:
                raise ValueError(f"the variable {term.name} is not an input")
            operands = [names[argument] for argument in term.arguments]
            sorts = [argument.sort for argument in term.arguments]
            names[term] = f"t{len(self._lines)}"
            self.add(f"{names[term]} = {expression(term.operator, operands, sorts, term.sort)}")
        return names[root]

    def finish(self, results: Iterable[str], **names: object) -> Callable[..., Any]:
        """The function, which returns `results` as a tuple and may use `names`."""
        self.add(f"return ({''.join(f'{result}, ' for result in results)})")
        scope: dict[str, Any] = {**NAMESPACE, **names}
        exec("\n".join(self._lines), scope)
        return scope["compiled"]


def compile_terms(
    inputs: Sequence[Term], outputs: Sequence[Term]
) -> Callable[..., tuple[int, ...]]:
    """A function from the bits of the variables `inputs` to the bits of `outputs`."""
    parameters = [f"x{index}" for index in range(len(inputs))]
    source = FunctionSource(parameters, dict(zip(inputs, parameters, strict=True)))
    return source.finish([source.compute(output) for output in outputs])
