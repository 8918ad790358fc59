"""The one custom form of the arith dialect that TableGen does not give."""

from xdsl.dialects.builtin import i1

from ....ir.text import Reader, Writer
from ....ir.text.forms import Element, Reading, Writing, form


class _ConditionType(Element):
    """`vector<4xi1>,` before the type of a select, unless its condition is an `i1`."""

    def read(self, reader: Reader, reading: Reading) -> None:
        start, type = reader.offset, reader.type()
        if not reader.accept(","):
            reader.offset, type = start, i1
        reading.types["condition"] = [type]

    def write(self, writer: Writer, writing: Writing) -> str:
        condition = writing.values["condition"]
        return "" if condition[0].type == i1 else f"{writer.types(condition)},"


FORMS = form(
    "arith.select",
    "%condition, %lhs, %rhs attr-dict : ",
    _ConditionType(),
    " type(lhs, rhs, result)",
)
