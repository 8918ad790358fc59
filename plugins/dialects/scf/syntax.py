"""The custom forms of the scf dialect."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import UnitAttr, i1, i64
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ....ir.text import Argument, Draft, Operand, OpSyntax, Reader, Unwritable, Writer
from ....ir.text.forms import (
    INDEX,
    SEGMENTS,
    Flag,
    dense_array,
    form,
    integers_of,
    read_integer,
    require,
    segment_sizes,
    split_segments,
)

_YIELD = "scf.yield"
_IN_PARALLEL = "scf.forall.in_parallel"
_BOUNDS = {"=": "staticLowerBound", "to": "staticUpperBound", "step": "staticStep"}
_DYNAMIC = -(2**63)

# The public functions here also serve affine, linalg and memref.


def _types(values: Sequence[SSAValue]) -> list[Attribute]:
    return [value.type for value in values]


def _read_assignments(reader: Reader) -> list[tuple[Argument, Operand]]:
    """`(%a = %x, %b = %y)`. The types come later."""

    def assignment() -> tuple[Argument, Operand]:
        argument = reader.argument(INDEX)
        reader.expect("=")
        return argument, reader.operand()

    return reader.enclosed("(", assignment)


def _bind(
    reader: Reader, assignments: Sequence[tuple[Argument, Operand]], types: Sequence[Attribute]
) -> tuple[list[Argument], list[SSAValue]]:
    values = reader.resolve([operand for _, operand in assignments], types)
    pairs = zip(assignments, types, strict=True)
    return [argument._replace(type=type) for (argument, _), type in pairs], values


def _write_assignments(
    writer: Writer, arguments: Sequence[SSAValue], values: Sequence[SSAValue]
) -> str:
    require(_types(arguments) == _types(values))
    pairs = zip(arguments, values, strict=True)
    return f"({', '.join(f'{writer.value(a)} = {writer.value(v)}' for a, v in pairs)})"


def declared_arguments(writer: Writer, region: Region) -> Sequence[BlockArgument]:
    """The arguments of a region, for a form that declares them and has no place for locations."""
    entry = region.first_block
    if entry is None or any(map(writer.location, entry.args)):
        raise Unwritable
    return entry.args


def read_carried(reader: Reader, draft: Draft) -> tuple[list[Argument], list[SSAValue]]:
    """An optional `iter_args(%a = %x) -> (i32)`, which also gives the op its results."""
    if not reader.accept_word("iter_args"):
        return [], []
    assignments = _read_assignments(reader)
    reader.expect("->")
    draft.result_types = reader.result_types()
    return _bind(reader, assignments, draft.result_types)


def write_carried(
    writer: Writer, op: Operation, arguments: Sequence[SSAValue], values: Sequence[SSAValue]
) -> str:
    assignments = _write_assignments(writer, arguments, values)
    require(_types(op.results) == _types(values))
    return f" iter_args{assignments}{write_results(writer, op)}" if values else ""


def read_results(reader: Reader, draft: Draft) -> None:
    if reader.accept("->"):
        draft.result_types = reader.result_types()


def write_results(writer: Writer, op: Operation) -> str:
    return f" -> ({writer.types(op.results)})" if op.results else ""


def read_arms(reader: Reader, draft: Draft, terminator: str) -> None:
    """`-> (i32) {...} else {...} {attributes}`."""
    read_results(reader, draft)
    draft.regions.append(reader.region(terminator=terminator))
    has_else = reader.accept_word("else")
    draft.regions.append(reader.region(terminator=terminator) if has_else else Region())
    draft.attributes = reader.attributes()


def write_arms(writer: Writer, op: Operation, terminator: str) -> str:
    arms = op.regions if op.regions[1].first_block else op.regions[:1]
    require(not any(declared_arguments(writer, arm) for arm in arms))
    texts = [writer.region(arm, declared=True, terminator=terminator) for arm in arms]
    return f"{write_results(writer, op)} {' else '.join(texts)}"


def _read_if(reader: Reader, draft: Draft) -> None:
    draft.operands = reader.resolve([reader.operand()], [i1])
    read_arms(reader, draft, _YIELD)


def _write_if(writer: Writer, op: Operation) -> str:
    require(_types(op.operands) == [i1])
    return f" {writer.values(op.operands)}{write_arms(writer, op, _YIELD)}{writer.attributes(op)}"


def _write_flag(writer: Writer, op: Operation, name: str, word: str) -> str:
    return f" {Flag(word).write(writer, op.properties[name])}" if name in op.properties else ""


def _read_for(reader: Reader, draft: Draft) -> None:
    if reader.accept_word("unsigned"):
        draft.properties["unsignedCmp"] = UnitAttr()
    counter = reader.argument(INDEX)
    reader.expect("=")
    bounds = [reader.operand()]
    for word in ("to", "step"):
        reader.expect_word(word)
        bounds.append(reader.operand())
    arguments, initial = read_carried(reader, draft)
    type = reader.type() if reader.accept(":") else INDEX
    draft.operands = reader.resolve(bounds, [type] * 3) + initial
    draft.regions = [reader.region([counter._replace(type=type), *arguments], terminator=_YIELD)]
    draft.attributes = reader.attributes()


def _write_for(writer: Writer, op: Operation) -> str:
    arguments, operands = declared_arguments(writer, op.regions[0]), tuple(op.operands)
    require(arguments and _types(operands[:3]) == [arguments[0].type] * 3)
    counter, lower, upper, step = map(writer.value, (arguments[0], *operands[:3]))
    return (
        f"{_write_flag(writer, op, 'unsignedCmp', 'unsigned')}"
        f" {counter} = {lower} to {upper} step {step}"
        f"{write_carried(writer, op, arguments[1:], operands[3:])}"
        f"{'' if arguments[0].type == INDEX else ' : ' + writer.types(arguments[:1])}"
        f" {writer.region(op.regions[0], declared=True, terminator=_YIELD)}"
        f"{writer.attributes(op, ('unsignedCmp',))}"
    )


def _read_while(reader: Reader, draft: Draft) -> None:
    assignments = _read_assignments(reader) if reader.at("(") else []
    reader.expect(":")
    inputs, draft.result_types = reader.signature()
    arguments, draft.operands = _bind(reader, assignments, inputs)
    draft.regions.append(reader.region(arguments))
    reader.expect_word("do")
    draft.regions.append(reader.region())
    draft.attributes = reader.attributes(keyword=True)


def _write_while(writer: Writer, op: Operation) -> str:
    before, after = op.regions
    assignments = _write_assignments(writer, declared_arguments(writer, before), op.operands)
    require(before.first_block and before.first_block.first_op)
    return (
        f"{' ' + assignments if op.operands else ''}"
        f" : ({writer.types(op.operands)}) -> {writer.result_types(op.results)}"
        f" {writer.region(before, declared=True)} do {writer.region(after)}"
        f"{writer.attributes(op, keyword=True)}"
    )


def _read_execute_region(reader: Reader, draft: Draft) -> None:
    read_results(reader, draft)
    if reader.accept_word("no_inline"):
        draft.properties["no_inline"] = UnitAttr()
    draft.regions = [reader.region()]
    draft.attributes = reader.attributes()


def _write_execute_region(writer: Writer, op: Operation) -> str:
    require(not op.operands)
    return (
        f"{write_results(writer, op)}{_write_flag(writer, op, 'no_inline', 'no_inline')}"
        f" {writer.region(op.regions[0])}{writer.attributes(op, ('no_inline',))}"
    )


def _read_index_switch(reader: Reader, draft: Draft) -> None:
    draft.operands = reader.resolve([reader.operand()], [INDEX])
    draft.attributes = reader.attributes()
    if reader.accept("->"):
        draft.result_types = reader.types()
    numbers: list[int] = []
    while reader.accept_word("case"):
        numbers.append(reader.integer())
        draft.regions.append(reader.region(terminator=_YIELD))
    reader.expect_word("default")
    draft.regions.insert(0, reader.region(terminator=_YIELD))
    draft.properties["cases"] = dense_array(numbers, i64)


def _write_index_switch(writer: Writer, op: Operation) -> str:
    labels = [f"case {number}" for number in integers_of(op.properties.get("cases"), i64)]
    require(_types(op.operands) == [INDEX] and len(op.regions) == len(labels) + 1)
    text = f" {writer.values(op.operands)}{writer.attributes(op, ('cases',))}"
    if op.results:
        text += f" -> {writer.types(op.results)}"
    arms = zip([*labels, "default"], [*op.regions[1:], op.regions[0]], strict=True)
    return text + "".join(
        f"{writer.line_break}{label} {writer.region(arm, terminator=_YIELD, implicit=False)}"
        for label, arm in arms
    )


def _read_parallel(reader: Reader, draft: Draft) -> None:
    counters = reader.enclosed("(", lambda: reader.argument(INDEX))
    for word in ("=", "to", "step"):
        reader.expect(word)
        bounds = reader.enclosed("(", reader.operand)
        draft.operands += reader.resolve(bounds, [INDEX] * len(counters))
    initial = reader.enclosed("(", reader.operand) if reader.accept_word("init") else []
    read_results(reader, draft)
    draft.operands += reader.resolve(initial, draft.result_types)
    draft.properties |= segment_sizes(*[len(counters)] * 3, len(initial))
    draft.regions = [reader.region(counters, terminator="scf.reduce")]
    draft.attributes = reader.attributes()


def _write_parallel(writer: Writer, op: Operation) -> str:
    counters = declared_arguments(writer, op.regions[0])
    *bounds, initial = split_segments(op.operands, op.properties.get(SEGMENTS), 4)
    require(all(_types(each) == [INDEX] * len(counters) for each in (counters, *bounds)))
    require(_types(initial) == _types(op.results))
    text = " ({}) = ({}) to ({}) step ({})".format(*map(writer.values, (counters, *bounds)))
    if initial:
        text += f" init ({writer.values(initial)}){write_results(writer, op)}"
    body = writer.region(op.regions[0], declared=True, terminator="scf.reduce")
    return f"{text} {body}{writer.attributes(op, (SEGMENTS,))}"


def _read_forall(reader: Reader, draft: Draft) -> None:
    start = reader.offset
    counters = reader.enclosed("(", lambda: reader.argument(INDEX))
    lists: dict[str, list[int | Operand]] = {"=": [0] * len(counters), "step": [1] * len(counters)}

    def bound() -> int | Operand:
        return reader.operand() if reader.at("%") else read_integer(reader, i64)

    if reader.accept_word("in"):
        lists["to"] = reader.enclosed("(", bound)
    else:
        for word in _BOUNDS:
            reader.expect(word)
            lists[word] = reader.enclosed("(", bound)
    sizes: list[int] = []
    for word, name in _BOUNDS.items():
        if len(lists[word]) != len(counters):
            reader.fail("each counter needs its bounds and its step", start)
        values = [each for each in lists[word] if isinstance(each, Operand)]
        numbers = [_DYNAMIC if isinstance(each, Operand) else each for each in lists[word]]
        draft.operands += reader.resolve(values, [INDEX] * len(values))
        draft.properties[name] = dense_array(numbers, i64)
        sizes.append(len(values))
    assignments = []
    if reader.accept_word("shared_outs"):
        assignments = _read_assignments(reader)
        read_results(reader, draft)
    shared, outputs = _bind(reader, assignments, draft.result_types)
    draft.operands += outputs
    draft.properties |= segment_sizes(*sizes, len(outputs))
    draft.regions = [reader.region([*counters, *shared], terminator=_IN_PARALLEL)]
    last = draft.regions[0].blocks[-1].last_op
    if last is not None and not last.regions:
        last.add_region(Region(Block()))
    draft.attributes = reader.attributes()


def _write_forall(writer: Writer, op: Operation) -> str:
    *groups, outputs = split_segments(op.operands, op.properties.get(SEGMENTS), 4)
    arguments = declared_arguments(writer, op.regions[0])
    rank = max(len(arguments) - len(outputs), 0)
    require(_types(op.results) == _types(outputs))
    lists: list[list[str]] = []
    for name, values in zip(_BOUNDS.values(), groups, strict=True):
        numbers, names = integers_of(op.properties.get(name), i64), map(writer.value, values)
        require(len(numbers) == rank and numbers.count(_DYNAMIC) == len(values))
        require(all(each.type == INDEX for each in (*arguments[:rank], *values)))
        lists.append([next(names) if each == _DYNAMIC else str(each) for each in numbers])
    is_normal = lists[0] == ["0"] * rank and lists[2] == ["1"] * rank
    bounds = ("in ({1})" if is_normal else "= ({}) to ({}) step ({})").format(
        *map(", ".join, lists)
    )
    assignments = _write_assignments(writer, arguments[rank:], outputs)
    shared = f" shared_outs{assignments}{write_results(writer, op)}" if outputs else ""
    body = writer.region(op.regions[0], declared=True, terminator=_IN_PARALLEL, implicit=False)
    require((last := op.regions[0].block.last_op) and last.regions)
    attributes = writer.attributes(op, (SEGMENTS, *_BOUNDS.values()))
    return f" ({writer.values(arguments[:rank])}) {bounds}{shared} {body}{attributes}"


def _read_reduce(reader: Reader, draft: Draft) -> None:
    if reader.accept("("):
        draft.operands = reader.typed_operands()
        reader.expect(")")
    if reader.at("{"):
        draft.regions = reader.separated(reader.region)
    draft.attributes = reader.attributes()


def _write_reduce(writer: Writer, op: Operation) -> str:
    require(not op.results and (op.regions or not writer.attributes(op)))
    values = f"({writer.typed_values(op.operands)})" if op.operands else ""
    regions = ", ".join(map(writer.region, op.regions))
    return f"{values} {regions}{writer.attributes(op)}".rstrip()


FORMS = [
    OpSyntax("scf.if", _read_if, _write_if, regions=2),
    OpSyntax("scf.for", _read_for, _write_for, properties=["unsignedCmp"], regions=1),
    OpSyntax("scf.while", _read_while, _write_while, regions=2),
    OpSyntax(
        "scf.execute_region",
        _read_execute_region,
        _write_execute_region,
        properties=["no_inline"],
        regions=1,
    ),
    OpSyntax(
        "scf.index_switch",
        _read_index_switch,
        _write_index_switch,
        properties=["cases"],
        regions=None,
    ),
    OpSyntax("scf.parallel", _read_parallel, _write_parallel, properties=[SEGMENTS], regions=1),
    OpSyntax(
        "scf.forall",
        _read_forall,
        _write_forall,
        properties=[SEGMENTS, "mapping", *_BOUNDS.values()],
        regions=1,
    ),
    *form(_IN_PARALLEL, "single-block attr-dict"),
    OpSyntax("scf.reduce", _read_reduce, _write_reduce, regions=None),
    *form("scf.reduce.return", "%value attr-dict : type(value)"),
    *form("scf.yield", "attr-dict {%values* : type(values)}"),
    *form(
        "scf.condition",
        "(%condition) attr-dict {%values* : type(values)}",
        types={"condition": i1},
    ),
]
