"""A dialect of request handlers. It needs no Python classes: models are keyed by name."""

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation

from kildall.ir import OpFactory
from kildall.ir.models import Dialect, Effect, OpModel, required
from kildall.ir.semantics import Elementwise, primitive
from kildall.ir.text import OpSyntax
from kildall.ir.text.forms import Integer, String, form


def materialize(build: OpFactory, value: Attribute, type: Attribute) -> Operation | None:
    return build.create("web.constant", (), (type,), {"value": value}) if type == i32 else None


def syntax() -> list[OpSyntax]:
    return [
        *form("web.constant", "$value", codecs={"value": Integer(i32)}, types={"result": i32}),
        *form("web.input", "attr-dict", types={"result": i32}),
        *form("web.add", "%a, %b", types={"a": i32, "b": i32, "result": i32}),
        *form("web.double check", "%x", types={"x": i32, "result": i32}),
        *form("web.reply", "%x", types={"x": i32}),
        *form("web.lock unlock", "$lock", codecs={"lock": String()}),
    ]


OPS = [
    OpModel("web.constant", 0, 1, properties=["value"], constant=lambda op: required(op, "value")),
    OpModel("web.add", 2, 1, meaning=primitive("add")),
    OpModel("web.double", 1, 1, meaning=Elementwise(lambda at, x: x + x)),
    OpModel("web.input", 0, 1, effects=Effect.OBSERVABLE),
    # Gives back its operand, after rejecting the request if that is bad data from outside.
    OpModel("web.check", 1, 1, effects=Effect.OBSERVABLE),
    OpModel("web.reply", 1, 0, effects=Effect.OBSERVABLE),
    OpModel("web.lock", 0, 0, properties=["lock"], effects=Effect.OBSERVABLE),
    OpModel("web.unlock", 0, 0, properties=["lock"], effects=Effect.OBSERVABLE),
]

WEB = Dialect("web", OPS, materialize=materialize, syntax=syntax)
