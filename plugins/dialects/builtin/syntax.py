"""The form of a module, inside which the builtin dialect's ops need no prefix."""

from ....ir.text.forms import SymbolName, form

FORMS = form(
    "builtin.module",
    "{$sym_name} attr-dict-with-keyword single-block",
    codecs={"sym_name": SymbolName()},
    default_dialect="builtin",
)
