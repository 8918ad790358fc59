"""The custom forms of the cf dialect."""

from xdsl.dialects.builtin import i1, i32

from ....ir.text import OpSyntax
from ....ir.text.forms import IntegerArray, String, form, switch_form


def edge(name: str) -> str:
    """The template of a successor and the values passed to it."""
    return f"^{name}{{(%{name}* : type({name}))}}"


def branch_forms(dialect: str, properties: str = "") -> list[OpSyntax]:
    """`br` and `cond_br`, which llvm spells the same way."""
    return [
        *form(f"{dialect}.br", f"{edge('target')} attr-dict", properties=properties),
        *form(
            f"{dialect}.cond_br",
            "%condition {weights($branch_weights)}",
            f", {edge('taken')}, {edge('other')} attr-dict",
            codecs={"branch_weights": IntegerArray(i32)},
            types={"condition": i1},
            segments=True,
            properties=properties,
        ),
    ]


FORMS = [
    *branch_forms("cf"),
    switch_form("cf.switch", "case_values"),
    *form(
        "cf.assert",
        "%condition, $msg attr-dict",
        codecs={"msg": String()},
        types={"condition": i1},
    ),
]
