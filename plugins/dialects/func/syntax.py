"""The custom forms of the func dialect."""

from ....ir.text.forms import FunctionBody, FunctionHead, Keyword, SymbolName, form, function_type

_VISIBILITY = Keyword({word: f'"{word}"' for word in ("public", "private", "nested")})

FORMS = [
    *form(
        "func.func",
        "{$sym_visibility} $sym_name",
        FunctionHead(),
        " ",
        FunctionBody(),
        codecs={"sym_visibility": _VISIBILITY, "sym_name": SymbolName()},
        properties="no_inline",
        regions=1,
        default_dialect="func",
    ),
    *form("func.return", "attr-dict {%values* : type(values)}"),
    *form("func.constant", "attr-dict @value : type(result)"),
    *form(
        "func.call",
        "@callee(%arguments*) attr-dict : signature(arguments -> results*)",
        properties="arg_attrs res_attrs no_inline",
    ),
    *form(
        "func.call_indirect",
        "%callee(%arguments*) attr-dict : signature(arguments -> results*)",
        types={"callee": (function_type, "arguments*", "results*")},
        properties="arg_attrs res_attrs",
    ),
]
