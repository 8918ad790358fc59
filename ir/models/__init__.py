"""Op models: what a dialect plugin says about its ops."""

from .control import Call, Computed, Control, Expression, Function, Jump, Loop, by_case, either_way
from .declarations import Dialect, LazyDialect, OpModel, at_least
from .edits import Edits, Slot
from .environment import Environment
from .memory import (
    Action,
    AddressOf,
    Allocate,
    Assert,
    Buffer,
    Copy,
    Effect,
    Extent,
    Free,
    Global,
    Load,
    Print,
    Store,
    View,
)
from .properties import (
    Malformed,
    integer_of,
    integers_of,
    keywords_of,
    operand_groups,
    required,
    string_of,
    symbol_of,
)
from .specs import OpSpec
from .table import Models
from .vocabulary import FlagProperty, Spelling, Vocabulary, spellings_of

__all__ = [
    "Action",
    "AddressOf",
    "Allocate",
    "Assert",
    "Buffer",
    "Call",
    "Computed",
    "Control",
    "Copy",
    "Dialect",
    "Edits",
    "Effect",
    "Environment",
    "Expression",
    "Extent",
    "FlagProperty",
    "Free",
    "Function",
    "Global",
    "Jump",
    "LazyDialect",
    "Load",
    "Loop",
    "Malformed",
    "Models",
    "OpModel",
    "OpSpec",
    "Print",
    "Slot",
    "Spelling",
    "Store",
    "View",
    "Vocabulary",
    "at_least",
    "by_case",
    "either_way",
    "integer_of",
    "integers_of",
    "keywords_of",
    "operand_groups",
    "required",
    "spellings_of",
    "string_of",
    "symbol_of",
]
