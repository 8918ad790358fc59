"""A function's arguments from words such as `-1`, `0.5`, `poison` and `[[1,2],[3,4]]`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from xdsl.ir import Attribute, Operation

from ..algebra import BOOL, Sort, floats
from ..errors import KildallError
from ..models import Models
from ..spaces.lookup import kind_of
from ..spaces.steps import WHOLE, Kind
from ..spaces.values import Tensor
from .interpreter import Interpreter
from .memory import Value
from .stops import Stopped

_TOKEN = re.compile(r"[][,]|[^][,\s]+")
_DECIMAL = re.compile(r"[-+]?[0-9]+")
_TRUTHS = {"false": 0, "true": 1}


def parse_argument(
    interpreter: Interpreter, models: Models, function: Operation, word: str, type: Attribute
) -> Value:
    """One scalar also fills an aggregate or a buffer. A list also gives the dynamic extents."""
    try:
        return _parse(interpreter, models, function, word, type)
    except (ValueError, Stopped) as error:
        raise KildallError(f"'{word}' is not an argument of type {type}: {error}") from None


def _parse(
    interpreter: Interpreter, models: Models, function: Operation, word: str, type: Attribute
) -> Value:
    if word == "poison":
        return None
    buffer = models.buffer(type)
    kind = kind_of(models, type)
    if buffer is None and kind.is_shaped and not (kind.layout and kind.layout.size >= 0):
        return _tensor(word, kind)
    layout = models.layout(type if buffer is None else buffer.element_type)
    if layout is None or layout.size < 0 or layout.members:
        raise ValueError("values of that type cannot be given")
    outer = buffer.shape if buffer else ()
    if outer is None:
        outer = _flatten(word)[1][: -len(layout.shape) or None]
    words, shape = _shaped(word, (*outer, *layout.shape))
    lanes = [_scalar(each, layout.sort) for each in words]

    def element(position: int) -> Value:
        start = position * layout.size
        return layout.normalize(lanes if len(lanes) == 1 else lanes[start : start + layout.size])

    if buffer is None:
        return element(0)
    if buffer.pointee is None:
        return interpreter.argument(function, type, shape[: len(outer)], element)
    whole = models.layout(buffer.pointee)
    if whole is None or whole.size < 0:
        raise ValueError("values of that type cannot be given")
    return interpreter.argument(function, type, (), [whole.normalize(lanes)])


def _tensor(word: str, kind: Kind) -> Tensor:
    if kind.sort is WHOLE:
        raise ValueError("values of that type cannot be given")
    words, shape = _flatten(word) if kind.shape is None else _shaped(word, kind.shape)
    return Tensor(shape, tuple(_scalar(each, kind.sort) for each in words))


def _shaped(word: str, wanted: Sequence[int]) -> tuple[list[str], Sequence[int]]:
    """`_flatten`, for a value of a shape whose dynamic extents are negative."""
    words, shape = _flatten(word)
    if not shape and min(wanted, default=0) >= 0:
        shape = wanted
    if len(shape) != len(wanted) or any(0 <= x != y for x, y in zip(wanted, shape, strict=True)):
        raise ValueError("the list has another shape" if shape else "it needs a list")
    return words, shape


def _flatten(word: str) -> tuple[list[str], Sequence[int]]:
    """The scalars of a nested list, and its shape."""
    tokens = _TOKEN.findall(word)
    scalars = [token for token in tokens if token not in "[],"]
    rank = next((index for index, token in enumerate(tokens) if token != "["), len(tokens))
    shape, depth = [1 if scalars else 0] * rank, 0
    innermost_open = rank
    for token in tokens:
        depth += (token == "[") - (token == "]")
        innermost_open = min(innermost_open, depth) if token == "]" else innermost_open
        if token == "," and 0 < depth == innermost_open:
            shape[depth - 1] += 1
    # The shape was read off the first rows, so spell the list from it to check all the others.
    items = scalars if math.prod(shape) == len(scalars) else []
    for extent in reversed(shape if items else []):
        items = [f"[{','.join(items[i : i + extent])}]" for i in range(0, len(items), extent)]
    if "".join(tokens) not in (*items, "[]"):
        raise ValueError("it is neither a scalar nor a list whose rows are of one length")
    return scalars, shape


def _scalar(word: str, sort: Sort) -> int | None:
    if word == "poison":
        return None
    if sort is BOOL and word in _TRUTHS:
        return _TRUTHS[word]
    try:
        if sort.is_float:
            return floats.encode(float(word), sort)
        # `int` refuses a decimal of more than some thousands of digits.
        number = (
            int(Decimal(word))
            if _DECIMAL.fullmatch(word)
            else int(word, 16 if "x" in word.lower() else 10)
        )
    except ValueError:
        raise ValueError(f"expected {'a number' if sort.is_float else 'an integer'}") from None
    if not -sort.sign_bit <= number <= sort.mask:
        raise ValueError(f"{word} does not fit in {sort.width} bits")
    return number & sort.mask
