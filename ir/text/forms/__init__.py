"""The kit from which plugins build the custom forms of their ops. Start with `form`."""

from ...attributes.affine import AffineParser as AffineParser
from ...attributes.affine import expression_text as expression_text
from ...attributes.affine import parse_map as parse_map
from ...attributes.literals import dense_array as dense_array
from ...attributes.spelling import literal_text as literal_text
from ...attributes.types import array_of as array_of
from ...attributes.types import function_type as function_type
from ..syntax import require
from .codecs import (
    Array,
    Boxed,
    Codec,
    Flag,
    Float,
    Integer,
    IntegerArray,
    Keyword,
    List,
    Parameters,
    String,
    SymbolName,
    SymbolReference,
    Type,
)
from .codecs import integers_of as integers_of
from .codecs import read_integer as read_integer
from .elements import Attributes as Attributes
from .elements import Element, Reading, Writing
from .elements import split_segments as split_segments
from .enums import Enum
from .functions import FunctionBody as FunctionBody
from .functions import FunctionHead as FunctionHead
from .functions import FunctionSignature as FunctionSignature
from .functions import attribute_texts as attribute_texts
from .functions import read_signature as read_signature
from .functions import write_signature as write_signature
from .lists import SEGMENTS as SEGMENTS
from .lists import MixedIndices as MixedIndices
from .lists import segment_sizes as segment_sizes
from .lists import switch_form as switch_form
from .templates import form
from .type_rules import (
    INDEX,
    boolean_like,
    element_type,
    element_type_or_self,
    first_parameter,
    input_types,
    result_types,
    same_type,
)
from .type_rules import parameters_of as parameters_of
from .type_rules import type_or_none as type_or_none

# A name imported as itself serves Kildall's own modules, and may change.
__all__ = [
    "INDEX",
    "Array",
    "Boxed",
    "Codec",
    "Element",
    "Enum",
    "Flag",
    "Float",
    "Integer",
    "IntegerArray",
    "Keyword",
    "List",
    "Parameters",
    "Reading",
    "String",
    "SymbolName",
    "SymbolReference",
    "Type",
    "Writing",
    "boolean_like",
    "element_type",
    "element_type_or_self",
    "first_parameter",
    "form",
    "input_types",
    "require",
    "result_types",
    "same_type",
]
