"""The arith, math and complex ops that MLIR builds for a named op's body at given element types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    IndexType,
    IntegerType,
    Signedness,
    i1,
)
from xdsl.ir import Attribute

from ....ir.attributes import attribute_text, attribute_type, parse_attribute, parse_type
from ....ir.text.forms import boolean_like
from .bodies import Body, Call, Cast, Constant, Index, Scalar

YIELD = "linalg.yield"

# By the kind of the operands, the op for each function. On i1, sums and products are logical.
_EXTREMES = {"max_signed": "arith.maxsi", "min_signed": "arith.minsi"}
_OPS = {
    "bool": {"add": "arith.ori", "mul": "arith.andi", **_EXTREMES},
    "integer": {
        **{name: f"arith.{name}i" for name in ("add", "sub", "mul")},
        **_EXTREMES,
        "div": "arith.divsi",
        "div_unsigned": "arith.divui",
        "max_unsigned": "arith.maxui",
        "min_unsigned": "arith.minui",
    },
    "complex": {name: f"complex.{name}" for name in ("add", "sub", "mul", "div")},
    "float": {
        **{name: f"arith.{name}f" for name in ("add", "sub", "mul", "div")},
        **{name: f"math.{name}" for name in ("ceil", "erf", "exp", "floor", "log", "powf")},
        **{name: f"math.{name}" for name in ("round", "rsqrt", "sqrt", "tanh")},
        "abs": "math.absf",
        "negf": "arith.negf",
        "max_signed": "arith.maximumf",
        "min_signed": "arith.minimumf",
    },
}


class Step(NamedTuple):
    """An op of a body. Values are numbered: the block's arguments, and then the steps' results."""

    name: str
    operands: Sequence[int]
    result_types: Sequence[Attribute] = ()
    attributes: Mapping[str, Attribute] = {}


class IllTyped(Exception):
    """MLIR builds no valid body for these types."""


def expand(body: Body, types: Sequence[Attribute], *, unsigned: bool = False) -> list[Step]:
    """The ops of `body`, its yield included, for arguments of `types`.

    `unsigned` is what the op's `cast` property says.
    """
    builder = _Builder(types, unsigned)
    value = builder.scalar(body.value)
    if builder.types[value] != types[-1]:
        found, wanted = attribute_text(builder.types[value]), attribute_text(types[-1])
        raise IllTyped(f"this op computes {found}, but its output holds {wanted}")
    if body.contracts and any(step.name == "complex.create" for step in builder.steps):
        raise IllTyped("a contraction cannot cast to a complex type")
    return [*builder.steps, Step(YIELD, [value])]


def _kind(type: Attribute) -> str | None:
    match type:
        case IntegerType() if type.signedness.data is Signedness.SIGNLESS:
            return "bool" if type == i1 else "integer"
        case IndexType():
            return "index"
        case ComplexType() if isinstance(type.element_type, AnyFloat):
            return "complex"
        case _:
            return "float" if isinstance(type, AnyFloat) else None


def _width(type: Attribute) -> int:
    assert isinstance(type, IntegerType | AnyFloat)
    return type.bitwidth


class _Builder:
    def __init__(self, arguments: Sequence[Attribute], unsigned: bool) -> None:
        self._arguments = arguments
        self._unsigned = unsigned
        self.types = list(arguments)
        self.steps: list[Step] = []

    def _add(self, name: str, type: Attribute, *operands: int, **attributes: Attribute) -> int:
        self.steps.append(Step(name, operands, [type], attributes))
        self.types.append(type)
        return len(self.types) - 1

    def scalar(self, scalar: Scalar) -> int:
        match scalar:
            case Call(function, arguments):
                return self._call(function, [*map(self.scalar, arguments)])
            case Cast(value, unsigned, to):
                type = parse_type(to) if to else self._arguments[-1]
                is_unsigned = self._unsigned if unsigned is None else unsigned
                return self._cast(self.scalar(value), type, "u" if is_unsigned else "s")
            case Constant(text):
                value = parse_attribute(text)
                type = attribute_type(value)
                assert type is not None
                return self._add("arith.constant", type, value=value)
            case Index(dimension):
                return self._add("linalg.index", IndexType(), dim=parse_attribute(str(dimension)))
            case _:
                return scalar % len(self._arguments)

    def _float(self, digit: int, type: Attribute) -> int:
        return self.scalar(Constant(f"{digit}.000000e+00 : {attribute_text(type)}"))

    def _call(self, function: str, operands: Sequence[int]) -> int:
        types = [self.types[each] for each in operands]
        type = types[-1]
        if function == "select" and types[0] in (i1, boolean_like(type)) and types[1] == type:
            return self._add("arith.select", type, *operands)
        if _kind(type) == "float" and function == "square":
            return self._call("mul", [*operands, *operands])
        if _kind(type) == "float" and function == "reciprocal":
            return self._call("div", [self._float(1, type), *operands])
        name = _OPS.get(_kind(type) or "", {}).get(function)
        if name is None or any(each != type for each in types):
            given = " and ".join(map(attribute_text, types))
            raise IllTyped(f"this op cannot apply '{function}' to {given}")
        return self._add(name, type, *operands)

    def _cast(self, value: int, to: Attribute, sign: str) -> int:
        type = self.types[value]
        if type == to:
            return value
        match _kind(type), _kind(to):
            case "bool" | "integer", "bool" | "integer":
                name = f"ext{sign}i" if _width(type) < _width(to) else "trunci"
            case "index", "bool" | "integer":
                name = "index_cast"
            case "float", "bool" | "integer":
                name = f"fpto{sign}i"
            case "bool" | "integer", "float":
                name = f"{sign}itofp"
            case "float", "float" if _width(type) != _width(to):
                name = "extf" if _width(type) < _width(to) else "truncf"
            case "bool" | "integer" | "float" | "complex", "complex":
                return self._to_complex(value, to, sign)
            case _:
                source, target = attribute_text(type), attribute_text(to)
                raise IllTyped(f"this op cannot cast {source} to {target}")
        return self._add(f"arith.{name}", to, value)

    def _to_complex(self, value: int, to: Attribute, sign: str) -> int:
        assert isinstance(to, ComplexType)
        type, part = self.types[value], to.element_type
        if isinstance(type, ComplexType):
            parts = [
                self._add(f"complex.{each}", type.element_type, value) for each in ("re", "im")
            ]
            parts = [self._cast(each, part, sign) for each in parts]
        else:
            parts = [self._cast(value, part, sign), self._float(0, part)]
        return self._add("complex.create", to, *parts)
