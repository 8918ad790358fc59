"""The custom forms of scf's parallel loops."""

from __future__ import annotations

from xdsl.dialects.builtin import i64
from xdsl.ir import Block, Operation, Region

from ....ir.text import Draft, Operand, OpSyntax, Reader, Writer
from ....ir.text.forms import (
    INDEX,
    SEGMENTS,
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
    read_assignments,
    read_counter,
    read_results,
    types_of,
    write_assignments,
    write_results,
)

_IN_PARALLEL = "scf.forall.in_parallel"
_BOUNDS = {"=": "staticLowerBound", "to": "staticUpperBound", "step": "staticStep"}
_DYNAMIC = -(2**63)


def _read_parallel(reader: Reader, draft: Draft) -> None:
    counters = reader.enclosed("(", lambda: read_counter(reader))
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
    counters = reader.enclosed("(", lambda: read_counter(reader))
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


PARALLEL_FORMS = [
    OpSyntax("scf.parallel", _read_parallel, _write_parallel, regions=1),
    OpSyntax("scf.forall", _read_forall, _write_forall, regions=1),
    *form(_IN_PARALLEL, "single-block attr-dict"),
]
