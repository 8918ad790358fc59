"""The kit from which plugins build the custom forms of their ops. Start with `form`."""

from ...attributes.affine import AffineParser, expression_text
from ...attributes.literals import dense_array
from ...attributes.spelling import literal_text
from ...attributes.types import function_type
from ..syntax import require
from .codecs import (
    Codec,
    Flag,
    Integer,
    IntegerArray,
    Keyword,
    List,
    Parameters,
    String,
    SymbolName,
    SymbolReference,
    Type,
    integers_of,
)
from .elements import Attributes, Element, Reading, Writing
from .functions import (
    FunctionBody,
    FunctionHead,
    FunctionSignature,
    read_signature,
    write_signature,
)
from .lists import MixedIndices, switch_form
from .templates import SEGMENTS, form, segment_sizes, split_segments
from .type_rules import INDEX, boolean_like, element_type, parameters_of, type_or_none

__all__ = [
    "INDEX",
    "SEGMENTS",
    "AffineParser",
    "Attributes",
    "Codec",
    "Element",
    "Flag",
    "FunctionBody",
    "FunctionHead",
    "FunctionSignature",
    "Integer",
    "IntegerArray",
    "Keyword",
    "List",
    "MixedIndices",
    "Parameters",
    "Reading",
    "String",
    "SymbolName",
    "SymbolReference",
    "Type",
    "Writing",
    "boolean_like",
    "dense_array",
    "element_type",
    "expression_text",
    "form",
    "function_type",
    "integers_of",
    "literal_text",
    "parameters_of",
    "read_signature",
    "require",
    "segment_sizes",
    "split_segments",
    "switch_form",
    "type_or_none",
    "write_signature",
]
