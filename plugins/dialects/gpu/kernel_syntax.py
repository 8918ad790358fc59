"""The custom forms of gpu's kernels, and of the ops that launch them."""

from __future__ import annotations

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr, UnitAttr, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ....ir.attributes import integer_attr
from ....ir.text import Argument, Draft, Operand, OpSyntax, Reader, Unwritable, Writer
from ....ir.text.forms import (
    INDEX,
    Attributes,
    Element,
    FunctionHead,
    Keyword,
    Reading,
    SymbolName,
    Writing,
    array_of,
    attribute_texts,
    form,
    read_signature,
    require,
    write_signature,
)
from ..common.syntax import are_indices, write_assignments

_COUNT, _KERNEL, _NAME = "workgroup_attributions", "gpu.kernel", "sym_name"
_SPACES = {"workgroup": "workgroup_attrib_attrs", "private": "private_attrib_attrs"}
_LEVELS = {"clusters": (12, 15), "blocks": (0, 6), "threads": (3, 9)}
"""Where the three ids and the three sizes of each level are among a launch's arguments."""
_SIZES = {level: [level + axis for axis in "XYZ"] for level in _LEVELS}
_ORDER = " ".join(name for level in ("blocks", "threads", "clusters") for name in _SIZES[level])
_TOKEN = "!gpu.async.token"
_ASYNC = "type(token?) {[%awaited*]} "
_CODECS = {"token": Keyword({"async": _TOKEN})}
_MEMORY = " {dynamic_shared_memory_size %memory?} "


def _read_attributions(reader: Reader, draft: Draft, *, annotated: bool) -> list[Argument]:
    """`workgroup(%a : memref<4xf32, 3>) private(...)`: buffers that are the last arguments."""

    def attribution() -> tuple[Argument, Attribute]:
        argument = reader.argument()
        attributes = DictionaryAttr(reader.attributes() if annotated else {})
        return reader.with_location(argument), attributes

    arguments: list[Argument] = []
    for space, key in _SPACES.items():
        pairs = reader.enclosed("(", attribution) if reader.accept_word(space) else []
        arguments += [argument for argument, _ in pairs]
        draft.attributes.setdefault(_COUNT, integer_attr(len(pairs), i64))
        if any(attributes != DictionaryAttr({}) for _, attributes in pairs):
            draft.properties[key] = array_of([attributes for _, attributes in pairs])
    return arguments


def _write_attributions(writer: Writer, op: Operation, first: int) -> str:
    count, entry = op.attributes.get(_COUNT), op.regions[0].first_block
    if entry is None or not isinstance(count, IntegerAttr) or count.type != i64:
        raise Unwritable
    split, text = first + count.value.data, ""
    require(first <= split <= len(entry.args))
    groups = entry.args[first:split], entry.args[split:]
    for (space, key), group in zip(_SPACES.items(), groups, strict=True):
        attributes = attribute_texts(writer, op.properties.get(key), len(group))
        items = [
            f"{writer.typed_values([each])}{dictionary}{writer.location(each)}"
            for each, dictionary in zip(group, attributes, strict=True)
        ]
        text += f" {space}({', '.join(items)})" if items else ""
    return text


def _write_body(writer: Writer, op: Operation) -> str:
    require(op.regions[0].first_block and op.regions[0].first_block.first_op)
    return writer.region(op.regions[0], declared=True)


def _read_function(reader: Reader, draft: Draft) -> None:
    draft.attributes[_NAME] = SymbolName().read(reader)
    start = reader.offset
    signature, arguments = read_signature(reader, draft.properties)
    if len(arguments) != len(signature.inputs):
        reader.fail("the arguments of a gpu function need names", start)
    draft.properties["function_type"] = FunctionHead().to_type(reader, signature)
    arguments += _read_attributions(reader, draft, annotated=True)
    if reader.accept_word("kernel"):
        draft.attributes[_KERNEL] = UnitAttr()
    draft.attributes |= reader.attributes(keyword=True)
    draft.regions = [reader.region(arguments)]


def _write_function(writer: Writer, op: Operation) -> str:
    require(_NAME in op.attributes and not op.operands and not op.results)
    signature = FunctionHead().from_type(op.properties.get("function_type"))
    is_kernel = op.attributes.get(_KERNEL) == UnitAttr()
    shown = (*FunctionHead.properties, *_SPACES.values())
    without = (_NAME, _COUNT, _KERNEL) if is_kernel else (_NAME, _COUNT)
    return (
        f" {SymbolName().write(writer, op.attributes[_NAME])}"
        f"{write_signature(writer, op, signature, is_prefix=True)}"
        f"{_write_attributions(writer, op, len(signature.inputs))}{' kernel' if is_kernel else ''}"
        f"{writer.attributes(op, shown, keyword=True, without=without)} {_write_body(writer, op)}"
    )


def _sizes_by_level(writing: Writing) -> dict[str, list[SSAValue]]:
    """Only the levels that the op has, each of which must have all three sizes."""
    sizes = {x: [each for name in _SIZES[x] for each in writing.values[name]] for x in _LEVELS}
    require(len(sizes["clusters"]) in (0, 3))
    return {level: values for level, values in sizes.items() if values}


class _Grid(Element):
    """`blocks(%x, %y, %z) in (%sx = %a, %sy = %b, %sz = %c)`, and the same for the other levels."""

    operands = tuple(f"{name}?" if "clusters" in name else name for name in _ORDER.split())

    def read(self, reader: Reader, reading: Reading) -> None:
        arguments: dict[int, Argument] = {}

        def size() -> Argument:
            argument = reader.argument(INDEX)
            reader.expect("=")
            sizes.append(reader.operand())
            return argument

        for level, (first_id, first_size) in _LEVELS.items():
            start, sizes = reader.offset, []
            if level == "clusters" and reader.peek_word() != level:
                continue
            reader.expect_word(level)
            ids = reader.enclosed("(", lambda: reader.argument(INDEX))
            reader.expect_word("in")
            arguments |= enumerate(reader.enclosed("(", size), first_size)
            if not len(ids) == len(sizes) == 3:
                reader.fail(f"the {level} need three ids and three sizes", start)
            arguments |= enumerate(ids, first_id)
            reading.uses |= {name: [use] for name, use in zip(_SIZES[level], sizes, strict=True)}
        reading.arguments = [arguments[index] for index in sorted(arguments)]

    def write(self, writer: Writer, writing: Writing) -> str:
        levels, entry = _sizes_by_level(writing), writing.op.regions[0].first_block
        arguments = entry.args[: 6 * len(levels)] if entry else ()
        require(len(arguments) == 6 * len(levels) and are_indices(arguments))
        require(not any(map(writer.location, arguments)))
        # MLIR 22 reads what a launch waits for only if the launch has a token itself.
        require(writing.values["token"] or not writing.values["awaited"])
        texts: list[str] = []
        for level, values in levels.items():
            ids, sizes = (arguments[first : first + 3] for first in _LEVELS[level])
            texts.append(
                f"{level}({writer.values(ids)}) in {write_assignments(writer, sizes, values)}"
            )
        return " ".join(texts)


class _LaunchBody(Attributes):
    def read(self, reader: Reader, reading: Reading) -> None:
        attributions = _read_attributions(reader, reading, annotated=False)
        reading.regions.append(reader.region([*reading.arguments, *attributions]))
        super().read(reader, reading)

    def write(self, writer: Writer, writing: Writing) -> str:
        op = writing.op
        attributions = _write_attributions(writer, op, 6 * len(_sizes_by_level(writing)))
        attributes = writer.attributes(op, writing.shown, without=(_COUNT,))
        return f"{attributions} {_write_body(writer, op)}{attributes}".lstrip()


class _SizeType(Element):
    """`: i32`, unless the sizes are indices."""

    def read(self, reader: Reader, reading: Reading) -> None:
        type = reader.type() if reader.accept(":") else INDEX
        reading.types |= {name: [type] for name in _ORDER.split()}

    def write(self, writer: Writer, writing: Writing) -> str:
        sizes = [each for values in _sizes_by_level(writing).values() for each in values]
        require(all(each.type == sizes[0].type for each in sizes))
        return "" if are_indices(sizes) else f": {writer.types(sizes[:1])}"


class _Arguments(Element):
    """An optional `args(%a : f32, %b : i32)`."""

    operands = ("arguments*",)

    def read(self, reader: Reader, reading: Reading) -> None:
        types = reading.types["arguments"] = []

        def argument() -> Operand:
            operand = reader.operand()
            reader.expect(":")
            types.append(reader.type())
            return operand

        if reader.accept_word("args"):
            reading.uses["arguments"] = reader.enclosed("(", argument)

    def write(self, writer: Writer, writing: Writing) -> str:
        texts = [writer.typed_values([each]) for each in writing.values["arguments"]]
        return f"args({', '.join(texts)})" if texts else ""


KERNEL_FORMS = [
    OpSyntax("gpu.func", _read_function, _write_function, regions=1),
    *form(
        "gpu.launch",
        _ASYNC,
        _Grid(),
        _MEMORY + "{module(@module)} {function(@function)} ",
        _LaunchBody(),
        codecs=_CODECS,
        types={**dict.fromkeys(_ORDER.split(), INDEX), "awaited": _TOKEN, "memory": i32},
        segments=True,
        regions=1,
    ),
    *form(
        "gpu.launch_func",
        _ASYNC,
        "{<%stream? : type(stream)>} @kernel {clusters in (%clustersX?, %clustersY?, %clustersZ?)}"
        " blocks in (%blocksX, %blocksY, %blocksZ) threads in (%threadsX, %threadsY, %threadsZ) ",
        _SizeType(),
        _MEMORY,
        _Arguments(),
        " attr-dict",
        codecs=_CODECS,
        types={"awaited": _TOKEN, "memory": i32},
        operands=f"awaited {_ORDER} memory arguments stream",
        segments=True,
    ),
]
