"""The custom forms of the scf dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import UnitAttr, i1, i64
from xdsl.ir import Block, Operation, Region

from ....ir.text import Draft, Operand, OpSyntax, Reader, Writer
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
from ..common.syntax import (
    bind,
    declared_arguments,
    read_arms,
    read_assignments,
    read_carried,
    read_results,
    types_of,
    write_arms,
    write_assignments,
    write_carried,
    write_results,
)

_YIELD = "scf.yield"
_IN_PARALLEL = "scf.forall.in_parallel"
_BOUNDS = {"=": "staticLowerBound", "to": "staticUpperBound", "step": "staticStep"}
_DYNAMIC = -(2**63)


def _read_if(reader: Reader, draft: Draft) -> None:
    draft.operands = reader.resolve([reader.operand()], [i1])
    read_arms(reader, draft, _YIELD)


def _write_if(writer: Writer, op: Operation) -> str:
    require(types_of(op.operands) == [i1])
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
    require(arguments and types_of(operands[:3]) == [arguments[0].type] * 3)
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
    assignments = read_assignments(reader) if reader.at("(") else []
    reader.expect(":")
    inputs, draft.result_types = reader.signature()
    arguments, draft.operands = bind(reader, assignments, inputs)
    draft.regions.append(reader.region(arguments))
    reader.expect_word("do")
    draft.regions.append(reader.region())
    draft.attributes = reader.attributes(keyword=True)


def _write_while(writer: Writer, op: Operation) -> str:
    before, after = op.regions
    assignments = write_assignments(writer, declared_arguments(writer, before), op.operands)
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
    require(types_of(op.operands) == [INDEX] and len(op.regions) == len(labels) + 1)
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
    require(all(types_of(each) == [INDEX] * len(counters) for each in (counters, *bounds)))
    require(types_of(initial) == types_of(op.results))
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
        assignments = read_assignments(reader)
        read_results(reader, draft)
    shared, outputs = bind(reader, assignments, draft.result_types)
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
    require(types_of(op.results) == types_of(outputs))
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
    assignments = write_assignments(writer, arguments[rank:], outputs)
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
