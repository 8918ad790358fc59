"""MLIR text in and out, with the positions and names of the user's file."""

from .files import read_module, split_chunks
from .positions import inherit_position, position_of, source_name, source_text
from .reader import Reader
from .structure import MAX_NESTING, Argument, Operand
from .syntax import Draft, OpSyntax, Syntax, Unwritable
from .writer import Writer, write_module

__all__ = [
    "MAX_NESTING",
    "Argument",
    "Draft",
    "OpSyntax",
    "Operand",
    "Reader",
    "Syntax",
    "Unwritable",
    "Writer",
    "inherit_position",
    "position_of",
    "read_module",
    "source_name",
    "source_text",
    "split_chunks",
    "write_module",
]
