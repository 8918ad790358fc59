"""MLIR text in and out, with the positions and names of the user's file."""

from .files import read_module as read_module
from .files import split_chunks as split_chunks
from .positions import inherit_position as inherit_position
from .positions import notes_on, position_of, source_name, source_text
from .positions import op_label as op_label
from .positions import position_in_source as position_in_source
from .reader import Reader
from .structure import MAX_NESTING, Argument, Operand
from .syntax import Draft, OpSyntax, Unwritable
from .syntax import Syntax as Syntax
from .writer import Writer
from .writer import write_module as write_module

# A name imported as itself serves Kildall's own modules, and may change.
__all__ = [
    "MAX_NESTING",
    "Argument",
    "Draft",
    "OpSyntax",
    "Operand",
    "Reader",
    "Unwritable",
    "Writer",
    "notes_on",
    "position_of",
    "source_name",
    "source_text",
]
