"""The custom forms of the ub dialect."""

from ....ir.text.forms import Codec, form

FORMS = [
    *form(
        "ub.poison",
        "attr-dict {<$value>} : type(result)",
        codecs={"value": Codec(default="#ub.poison")},
    ),
    *form("ub.unreachable", "attr-dict"),
]
