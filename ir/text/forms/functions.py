"""The signature and body that the functions and calls of every dialect share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType
from xdsl.ir import Attribute, Operation, Region

from ...attributes.types import array_of, function_type
from ..reader import Reader
from ..structure import Argument
from ..syntax import Unwritable, require
from ..writer import Writer
from .elements import Attributes, Element, Reading, Writing


class FunctionSignature(NamedTuple):
    inputs: Sequence[Attribute]
    outputs: Sequence[Attribute]
    is_variadic: bool = False


def read_signature(
    reader: Reader, properties: dict[str, Attribute]
) -> tuple[FunctionSignature, list[Argument]]:
    """`(%a: i32 {attrs}, ...) -> (i32 {attrs})`, where the names and the results are optional.

    The attributes go into `properties`. The named arguments are returned with the signature.
    """
    arguments: list[Argument] = []
    inputs: list[Attribute] = []
    input_attributes: list[dict[str, Attribute]] = []
    ellipses: list[int] = []

    def parameter() -> None:
        if ellipses:
            reader.fail("'...' must come last", ellipses[0])
        if reader.at("..."):
            ellipses.append(reader.offset)
            reader.expect("...")
        elif arguments or (not inputs and reader.at("%")):
            argument = reader.argument()
            inputs.append(argument.type)
            input_attributes.append(reader.attributes())
            arguments.append(reader.with_location(argument))
        else:
            inputs.append(reader.type())
            input_attributes.append(reader.attributes())
            reader.with_location(Argument("", 0, inputs[-1]))

    reader.enclosed("(", parameter)
    results: list[tuple[Attribute, dict[str, Attribute]]] = []
    if reader.accept("->"):
        if reader.at("("):
            results = reader.enclosed("(", lambda: (reader.type(), reader.attributes()))
        else:
            results = [(reader.type(), {})]
    for name, dictionaries in (
        ("arg_attrs", input_attributes),
        ("res_attrs", [a for _, a in results]),
    ):
        if any(dictionaries):
            properties[name] = array_of([DictionaryAttr(each) for each in dictionaries])
    return FunctionSignature(inputs, [type for type, _ in results], bool(ellipses)), arguments


def attribute_texts(writer: Writer, dictionaries: Attribute | None, count: int) -> list[str]:
    """What follows each of `count` types, given an array such as `arg_attrs`."""
    if dictionaries is None:
        return [""] * count
    if not isinstance(dictionaries, ArrayAttr) or len(dictionaries.data) != count:
        raise Unwritable
    require(all(isinstance(each, DictionaryAttr) for each in dictionaries.data))
    texts = [f" {writer.attribute(each)}" if each.data else "" for each in dictionaries.data]
    require(any(texts) and not any(text.startswith(" #") for text in texts))
    return texts


def write_signature(
    writer: Writer,
    op: Operation,
    signature: FunctionSignature,
    *,
    always_arrow: bool = False,
    is_prefix: bool = False,
) -> str:
    """The text that `read_signature` reads. It names the arguments if `op` has a body.

    With `is_prefix`, the body may have more arguments, which the caller declares.
    """
    inputs, outputs, is_variadic = signature
    attributes = attribute_texts(writer, op.properties.get("arg_attrs"), len(inputs))
    entry = op.regions[0].first_block if op.regions else None
    if entry is None:
        parameters = [
            writer.attribute(t) + text for t, text in zip(inputs, attributes, strict=True)
        ]
    else:
        arguments = entry.args[: len(inputs)] if is_prefix else entry.args
        require([argument.type for argument in arguments] == list(inputs))
        parameters = [
            f"{writer.value(each)}: {writer.attribute(each.type)}{text}{writer.location(each)}"
            for each, text in zip(arguments, attributes, strict=True)
        ]
    text = f"({', '.join([*parameters, '...'] if is_variadic else parameters)})"
    attributes = attribute_texts(writer, op.properties.get("res_attrs"), len(outputs))
    results = ", ".join(writer.attribute(t) + a for t, a in zip(outputs, attributes, strict=True))
    if len(outputs) == 1 and not attributes[0] and not isinstance(outputs[0], FunctionType):
        return f"{text} -> {results}"
    return f"{text} -> ({results})" if outputs or always_arrow else text


class FunctionHead(Element):
    """A function's signature, kept as a builtin function type unless a subclass says otherwise."""

    properties = ("function_type", "arg_attrs", "res_attrs")

    def to_type(self, reader: Reader, signature: FunctionSignature) -> Attribute:
        if signature.is_variadic:
            reader.fail("this kind of function cannot be variadic")
        return function_type(signature.inputs, signature.outputs)

    def from_type(self, type: Attribute | None) -> FunctionSignature:
        if not isinstance(type, FunctionType):
            raise Unwritable
        return FunctionSignature(type.inputs.data, type.outputs.data)

    def read(self, reader: Reader, reading: Reading) -> None:
        signature, reading.arguments = read_signature(reader, reading.properties)
        reading.properties["function_type"] = self.to_type(reader, signature)

    def write(self, writer: Writer, writing: Writing) -> str:
        signature = self.from_type(writing.op.properties.get("function_type"))
        return write_signature(writer, writing.op, signature)


class FunctionBody(Attributes):
    """What ends a function: `attributes {...}` and the body, each if there is one."""

    def __init__(self) -> None:
        super().__init__(keyword=True)

    def read(self, reader: Reader, reading: Reading) -> None:
        super().read(reader, reading)
        start = reader.offset
        if not reader.at_brace():
            reading.regions.append(Region())
            return
        reading.regions.append(reader.region(reading.arguments))
        if reading.regions[0].first_block is None:
            reader.fail("the body of a function cannot be empty", start)

    def write(self, writer: Writer, writing: Writing) -> str:
        attributes = super().write(writer, writing)
        body = writing.op.regions[0]
        if body.first_block is None:
            return attributes
        require(body.first_block.first_op)
        return f"{attributes} {writer.region(body, declared=True)}".lstrip()
