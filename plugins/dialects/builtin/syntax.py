"""The custom forms of the builtin dialect."""

from ....ir.text.forms import SymbolName, form

FORMS = [
    *form(
        "builtin.module",
        "{$sym_name} attr-dict-with-keyword single-block",
        codecs={"sym_name": SymbolName()},
        properties="sym_visibility",
        default_dialect="builtin",
    ),
    *form(
        "builtin.unrealized_conversion_cast",
        "{%inputs* : type(inputs)} to type(outputs*) attr-dict",
    ),
]
