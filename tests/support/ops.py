"""Single ops of the built-in dialects, and the values worth trying them on."""

import math
from typing import NamedTuple

from xdsl.ir import Block

from kildall.ir.adapter.nodes import op_name, walk
from kildall.ir.algebra import floats
from kildall.ir.attributes import parse_attribute, parse_type
from kildall.ir.models import Models
from kildall.ir.semantics import UndefinedBehaviour
from kildall.ir.text import read_module
from kildall.ir.verify import verify
from kildall.plugins.dialects import DIALECTS

MODELS = Models(DIALECTS)
FLOATS = ("f16", "bf16", "f32", "f64")
POISON = None
UB = "undefined behaviour"


class Op(NamedTuple):
    """An op at some types. Semicolons separate the types, and `properties` is as in MLIR."""

    name: str
    operands: str
    results: str
    properties: str = ""

    @property
    def operand_types(self):
        return [type.strip() for type in self.operands.split(";") if type]

    @property
    def result_types(self):
        return [type.strip() for type in self.results.split(";") if type]

    def build(self):
        operands = Block(arg_types=map(parse_type, self.operand_types)).args
        results = list(map(parse_type, self.result_types))
        properties = parse_attribute(f"{{{self.properties}}}").data
        return MODELS.factory.create(self.name, operands, results, properties)

    def semantics(self, models=MODELS):
        op = self.build()
        return models.semantics(op, models.of(op))

    def run(self, *operands):
        return outcome(self.semantics(), operands)


def outcome(semantics, operands):
    """`UB`, or the result, or a tuple of several."""
    try:
        results = semantics.run(operands)
    except UndefinedBehaviour:
        return UB
    return results[0] if len(results) == 1 else tuple(results)


def read(text):
    module = read_module(text, MODELS.syntax)
    verify(module, MODELS)
    return module


def ops_named(text, name):
    """Each op of this name in `text`, with its model."""
    return [(op, MODELS.of(op)) for op in walk(read(text)) if op_name(op) == name]


def sort_of(type):
    return MODELS.layout(parse_type(type)).sort


def float_of(number, type="f32"):
    return floats.encode(float(number), sort_of(type))


def boundary_values(sort):
    """Bit patterns at the edges of a sort, and a few from its middle."""
    if not sort.is_float:
        near = (0, sort.width, sort.sign_bit, 1 << sort.width // 2)
        values = {n + step for n in near for step in (-1, 0, 1)} | {2, -2, 7, -7, sort.mask // 3}
        return sorted({value & sort.mask for value in values})
    normal, infinity = 1 << sort.precision - 1, floats.infinity(sort)
    numbers = (0, 0.1, 0.5, 1, 1.5, 2.5, 3, 127.5, 128, 255.5, 2.0**31, 2.0**63, math.nan)
    values = {floats.encode(float(number), sort) for number in numbers}
    values |= {floats.encode(1.0, sort) + 1, floats.encode(0.5, sort) - 1}
    values |= {1, normal - 1, normal, infinity - 1, infinity}
    return sorted(values | {value | sort.sign_bit for value in values})
