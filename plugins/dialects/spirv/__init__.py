"""The spirv dialect. What its specification leaves undefined is poison, and is never speculated."""

from ....ir.models import Dialect
from ..patterns import forms_of, vocabulary_of
from . import arithmetic, constants, memory, structure
from .types import buffer_of, lay_out

DIALECT = Dialect(
    "spirv",
    [*constants.OPS, *arithmetic.OPS, *memory.OPS, *structure.OPS],
    materialize=constants.materialize,
    layout=lay_out,
    buffer=buffer_of,
    syntax=forms_of("spirv"),
    vocabulary=vocabulary_of("spirv"),
)
