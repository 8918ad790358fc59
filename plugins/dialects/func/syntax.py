"""The one custom form of the func dialect that TableGen does not give."""

from ....ir.text.forms import FunctionBody, FunctionHead, Keyword, SymbolName, form

_VISIBILITY = Keyword({word: f'"{word}"' for word in ("public", "private", "nested")})

FORMS = form(
    "func.func",
    "{$sym_visibility} $sym_name",
    FunctionHead(),
    " ",
    FunctionBody(),
    codecs={"sym_visibility": _VISIBILITY, "sym_name": SymbolName()},
    regions=1,
    default_dialect="func",
)
