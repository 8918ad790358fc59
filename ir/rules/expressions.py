"""What a rule's function builds: variables, ops on them, and expressions over constants.

The function runs once, before any type is chosen. So an expression only records the calls made on
it, and they are played on the algebra's terms once for each type.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

from xdsl.ir import Attribute

from ..algebra import FALSE, TRUE, Term
from ..algebra import select as select_term
from .types import type_named

FLAGS = ("nsw", "nuw", "exact", "disjoint", "nneg")

TypeReference: TypeAlias = "Type | Attribute"


def _operator(function: Callable[..., Any]) -> Callable[..., Expression]:
    return lambda *operands: Expression(function, operands)


def _reflected(function: Callable[..., Any]) -> Callable[..., Expression]:
    return lambda self, other: Expression(function, (other, self))


def _on_widths(function: Callable[..., Any], signed: str, unsigned: str) -> Callable[..., Any]:
    """An operator that needs a sign, which a width has and the bits of a constant do not."""

    def checked(*operands: Any) -> Any:
        if any(isinstance(operand, Term) for operand in operands):
            raise TypeError(f"a constant has no sign: write .{signed}() or .{unsigned}()")
        return function(*operands)

    return _operator(checked)


def _call(method: str, receiver: Any, *arguments: Any, **keywords: Any) -> Any:
    if not isinstance(receiver, Term) and method in ("eq", "ne"):
        return getattr(operator, method)(receiver, *arguments)
    return getattr(receiver, method)(*arguments, **keywords)


class Expression:
    """It has the operators and methods of a `Term`. A `width` is a number, so it also has `<`."""

    def __init__(self, function: Callable[..., Any] | None, operands: Sequence[Any] = ()) -> None:
        self.function, self.operands = function, operands

    def evaluate(self, leaf: Callable[[Expression], Any]) -> Any:
        if self.function is None:
            return leaf(self)
        result = self.function(*(evaluate(operand, leaf) for operand in self.operands))
        return evaluate(result, leaf)

    def leaves(self, *, measured: bool = True) -> list[Expression]:
        """The variables, ops and questions in it; optionally not those only asked for a width."""
        if self.function is None:
            return [self]
        if self.function is _width and not measured:
            return []
        inner = (operand for operand in self.operands if isinstance(operand, Expression))
        return [leaf for operand in inner for leaf in operand.leaves(measured=measured)]

    @property
    def width(self) -> Expression:
        return Expression(_width, (self,))

    def __getattr__(self, method: str) -> Callable[..., Expression]:
        if method.startswith("_") or not callable(getattr(Term, method, None)):
            raise AttributeError(f"a rule's expressions have no '{method}'")
        return lambda *arguments, **keywords: Expression(
            lambda *terms: _call(method, *terms, **keywords), (self, *arguments)
        )

    __add__, __radd__ = _operator(operator.add), _reflected(operator.add)
    __sub__, __rsub__ = _operator(operator.sub), _reflected(operator.sub)
    __mul__, __rmul__ = _operator(operator.mul), _reflected(operator.mul)
    __and__, __rand__ = _operator(operator.and_), _reflected(operator.and_)
    __or__, __ror__ = _operator(operator.or_), _reflected(operator.or_)
    __xor__, __rxor__ = _operator(operator.xor), _reflected(operator.xor)
    __lshift__, __rlshift__ = _operator(operator.lshift), _reflected(operator.lshift)
    __rshift__ = _on_widths(operator.rshift, "ashr", "lshr")
    __floordiv__ = _on_widths(operator.floordiv, "sdiv", "udiv")
    __mod__ = _on_widths(operator.mod, "srem", "urem")
    __neg__, __invert__ = _operator(operator.neg), _operator(operator.invert)
    __lt__, __le__ = _on_widths(operator.lt, "slt", "ult"), _on_widths(operator.le, "sle", "ule")
    __gt__, __ge__ = _on_widths(operator.gt, "sgt", "ugt"), _on_widths(operator.ge, "sge", "uge")

    def __bool__(self) -> NoReturn:
        raise TypeError("a rule's terms have no truth value in Python: use &, |, ~ and select()")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare a rule's terms by .eq() or .ne()")

    __hash__ = object.__hash__


def _width(term: Term) -> int:
    return term.width


def evaluate(item: Any, leaf: Callable[[Expression], Any]) -> Any:
    """A term or a number. `leaf` gives the term of each variable, op and question."""
    if isinstance(item, bool):
        return TRUE if item else FALSE
    return item.evaluate(leaf) if isinstance(item, Expression) else item


def computed(function: Callable[..., Any], *operands: Any) -> Expression:
    """`function` of the operands' terms, for whatever their methods cannot say."""
    return Expression(function, operands)


def select(condition: Any, if_true: Any, if_false: Any) -> Expression:
    return Expression(select_term, (condition, if_true, if_false))


class Type(Expression):
    """A type variable. It stands for one of the types that the rule declares under its name."""

    def __init__(self, name: str) -> None:
        super().__init__(None)
        self.name = name


def type_reference(type: TypeReference | str) -> TypeReference:
    if not isinstance(type, str | Type | Attribute):
        raise TypeError(f"expected a type, not {type!r}")
    return type_named(type) if isinstance(type, str) else type


class Question(Expression):
    """A condition that only the matcher can answer. A proof covers both answers."""

    def __init__(self, kind: str, subject: Any) -> None:
        super().__init__(None)
        self.kind = kind
        """A flag, or "known", "one use" or "constant"."""
        self.subject = subject


def known(condition: Expression) -> Question:
    """Whether the analyses can tell that `condition` holds, unless a value in it is poison."""
    if not isinstance(condition, Expression):
        raise TypeError("known() takes a condition on the rule's values")
    return Question("known", condition)


class Node(Expression):
    """One SSA value of a rule's source or target."""

    def __init__(self, type: TypeReference | None = None) -> None:
        super().__init__(None)
        self.type = type
        """That of its elements. None is inferred."""
        self.whole_type: Attribute | None = None
        """The one type that it matches, where a scalar is not to stand for vectors too."""

    def of(self, type: TypeReference | str) -> Any:
        """Declare its type, and return it."""
        self.type = type_reference(type)
        return self

    def has_one_use(self) -> Question:
        return Question("one use", self)

    def is_constant(self) -> Question:
        return Question("constant", self)


class Variable(Node):
    def __init__(self, name: str, type: TypeReference | None) -> None:
        super().__init__(type)
        self.name = name


class Value(Variable):
    """Matches any value."""


class Bool(Value):
    """Matches any `i1`."""

    def __init__(self, name: str, type: TypeReference | None = None) -> None:
        super().__init__(name, type_named("i1"))


class Const(Variable):
    """Matches a constant of any dialect, or a splat."""


class Literal(Node):
    """A number, or an expression over constants, where an operand is expected."""

    def __init__(self, value: Expression | float) -> None:
        super().__init__(type_named("i1") if isinstance(value, bool) else None)
        self.value = value
        self.lanes: tuple[int, ...] | None = None
        """For a vector that is no splat: its bits. Its rule then has a rewrite for each lane."""


def literal(value: Expression | float, type: TypeReference | str) -> Literal:
    """A constant operand that does not have the type of the operands beside it."""
    return Literal(value).of(type)


def as_node(operand: Any) -> Node:
    if isinstance(operand, Node):
        return operand
    if not isinstance(operand, Expression | int | float):
        raise TypeError(f"an operand is a variable, an op or a constant, not {operand!r}")
    return Literal(operand)


class Result(Node):
    def __init__(self, op: Op, index: int) -> None:
        super().__init__()
        self.op, self.index = op, index


class Op(Result):
    """An op, which also stands for its first result. `op[1]` is its second."""

    def __init__(
        self,
        name: str | None,
        primitive: str | None,
        inputs: Sequence[Node],
        flags: Mapping[str, Any],
        properties: Mapping[str, Attribute],
    ) -> None:
        super().__init__(self, 0)
        self.name, self.primitive = name, primitive
        """With no name, it is whichever op writes the primitive in the dialect of the root."""
        self.inputs, self.flags, self.properties = inputs, flags, properties
        self.attributes: Mapping[str, Attribute] = {}
        """Discardable attributes, to match or to write."""
        self.may_commute = len(inputs) == 2
        self.results: dict[int, Result] = {0: self}

    def __getitem__(self, index: int) -> Result:
        return self.results.setdefault(index, Result(self, index))

    def __iter__(self) -> NoReturn:
        raise TypeError("take an op's results by index, as in op[0] and op[1]")

    def as_written(self) -> Op:
        """Match its operands only in this order, even if it is commutative, and return it."""
        self.may_commute = False
        return self

    def has(self, flag: str) -> Question:
        """Whether the op that was matched has a flag, such as "nsw"."""
        if flag not in FLAGS:
            raise ValueError(f"'{flag}' is not one of the flags: {', '.join(FLAGS)}")
        return Question(flag, self)

    @property
    def label(self) -> str:
        return self.name or str(self.primitive)
