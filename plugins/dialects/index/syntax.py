"""The custom forms of the index dialect."""

from xdsl.dialects.builtin import i1

from ....ir.text.forms import INDEX, Integer, Keyword, form

_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"

FORMS = [
    *form(
        "index.add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu "
        "shl shrs shru and or xor",
        "%lhs, %rhs attr-dict",
        types={"lhs": INDEX, "rhs": INDEX, "result": INDEX},
    ),
    *form(
        "index.cmp",
        "$pred(%lhs, %rhs) attr-dict",
        codecs={
            "pred": Keyword({word: f"#index<cmp_predicate {word}>" for word in _PREDICATES.split()})
        },
        types={"lhs": INDEX, "rhs": INDEX, "result": i1},
    ),
    *form("index.casts castu", "%in attr-dict : type(in) to type(out)"),
    *form(
        "index.constant",
        "attr-dict $value",
        codecs={"value": Integer(INDEX)},
        types={"result": INDEX},
    ),
    *form(
        "index.bool.constant",
        "attr-dict $value",
        codecs={"value": Integer(i1)},
        types={"result": i1},
    ),
    *form("index.sizeof", "attr-dict", types={"result": INDEX}),
]
