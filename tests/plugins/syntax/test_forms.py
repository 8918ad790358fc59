"""The built-in custom forms, against MLIR's own reading and on ops that passes have changed."""

import random

import pytest
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import OpResult, SSAValues

from kildall.ir.adapter.nodes import NAME_KEY, op_name, walk
from kildall.ir.attributes import parse_attribute
from kildall.ir.errors import KildallError
from support import CASES, CORPUS, MLIR_OPT, mlir_opt, needs_corpus, needs_llvm
from support.text import FORMS, SAMPLES, SYNTAX, as_mlir_reads, read, write

each_sample = pytest.mark.parametrize("sample", SAMPLES)


def contents(module):
    """What a module holds, whatever the order of its dictionaries and the defaults it omits."""
    numbers = {}

    def describe(op):
        form = SYNTAX.form(op_name(op))
        entries = {**(form.defaults if form else {}), **op.properties, **op.attributes}
        entries.pop(NAME_KEY, None)
        blocks = [list(region.blocks) for region in op.regions]
        defined = [*op.results, *(x for each in blocks for b in each for x in (b, *b.args))]
        links = [
            numbers.setdefault(x, len(numbers)) for x in (*defined, *op.operands, *op.successors)
        ]
        types = [getattr(each, "type", None) for each in defined]
        return op_name(op), entries, [len(each) for each in blocks], links, types

    return [describe(op) for op in walk(module)]


def test_every_form_has_a_sample():
    sampled = {op_name(op) for text in SAMPLES.values() for op in walk(read(text))}
    assert {form.name for load in FORMS.values() for form in load()} <= sampled


@each_sample
def test_what_we_write_reads_back_the_same(sample):
    module = read(SAMPLES[sample])
    for generic in (False, True):
        assert contents(read(write(module, generic=generic))) == contents(module)


@each_sample
def test_ops_are_written_in_their_custom_form(sample):
    module = read(SAMPLES[sample])
    text = write(module)
    forms = {SYNTAX.form(op_name(op)) for op in walk(module)}
    assert not [form.name for form in forms if form and form.write and f'"{form.name}"(' in text]


@needs_llvm
@each_sample
def test_mlir_reads_each_form_as_we_do(sample):
    expected = as_mlir_reads(SAMPLES[sample])
    module = read(SAMPLES[sample])
    for ours, theirs in zip(walk(module), walk(read(expected)), strict=True):
        assert ours.properties.keys() == theirs.properties.keys(), op_name(ours)
    assert as_mlir_reads(write(module, generic=True)) == expected
    assert as_mlir_reads(write(module)) == expected
    reprinted = mlir_opt(SAMPLES[sample])
    assert as_mlir_reads(write(read(reprinted))) == as_mlir_reads(reprinted)


@needs_llvm
@each_sample
@pytest.mark.parametrize("change", ["attribute", "location"])
def test_no_form_drops_an_attribute_or_a_location(sample, change):
    module = read(as_mlir_reads(SAMPLES[sample], "--mlir-print-debuginfo"))
    if change == "attribute":
        for op in walk(module):
            op.attributes["my.note with spaces"] = UnitAttr()
    custom, generic = write(module), write(module, generic=True)
    flag = "--mlir-print-debuginfo"
    assert as_mlir_reads(custom, flag) == as_mlir_reads(generic, flag)
    assert write(read(custom)).count(" loc(") == generic.count(" loc(")


ODD_VALUES = [
    parse_attribute(text)
    for text in (
        *("unit", "7", "-1 : i32", "0 : index", "1.0", '"text"', "@a::@b", "[]", "[{}]", "[1]"),
        *("array<i32: 1, 0>", "array<i64>", "i32", "() -> ()", "#my.own<1>"),
        *("dense<1> : vector<2xi8>", "affine_map<(i, j) -> (j, i)>", "affine_map<() -> ()>"),
    )
]
ODD_TYPES = [
    parse_attribute(text) for text in ("i1", "index", "vector<3xf64>", "() -> ()", "!my.t")
]


def damage(op, chance):
    """Change `op` as a careless pass might."""
    form = SYNTAX.form(op_name(op))
    kind = chance.randrange(7)
    if kind < 2:
        names = sorted(form.properties) if form and form.properties else ["unheard_of"]
        op.properties[chance.choice(names)] = chance.choice(ODD_VALUES)
    elif kind == 2 and op.properties:
        del op.properties[chance.choice(sorted(op.properties))]
    elif kind == 3 and op.operands:
        op.operands = chance.choices(list(op.operands), k=chance.randrange(len(op.operands) + 2))
    elif kind == 4 and op.results:
        chance.choice(op.results)._type = chance.choice(ODD_TYPES)
    elif kind == 5 and op.parent:
        op.results = SSAValues((*op.results, OpResult(ODD_TYPES[0], op, len(op.results))))
    elif kind == 6 and op.regions and op.regions[0].first_block and op.parent:
        op.regions[0].first_block.insert_arg(chance.choice(ODD_TYPES), 0)


@each_sample
def test_a_changed_op_is_written_without_loss(sample):
    for seed in range(15):
        chance = random.Random(seed)
        module = read(SAMPLES[sample])
        for op in list(walk(module)):
            if chance.random() < 0.4:
                damage(op, chance)
        expected = contents(read(write(module, generic=True)))
        for found, wanted in zip(contents(read(write(module))), expected, strict=True):
            assert found == wanted


def test_every_case_reads_without_llvm():
    # The other folders have some ops that we leave to mlir-opt.
    folders = ("constants", "pdl", "reduced", "transforms", "traps")
    paths = [path for folder in folders for path in (CASES / folder).glob("*.mlir")]
    assert paths
    for path in paths:
        module = read(path.read_bytes(), filename=path.name)
        assert contents(read(write(module))) == contents(module)


@pytest.mark.parametrize(
    ("op", "column", "message"),
    [
        ("arith.addi %i %i : i32", 15, "expected ','"),
        ("arith.addi %i, %i overflow<never> : i32", 28, "expected one of none, nsw, nuw"),
        ("arith.cmpi less, %i, %i : i32", 12, "expected one of eq"),
        ("arith.constant 256 : i8", 16, "out of range for i8"),
        ("arith.constant 1 : f32", 16, "needs a decimal point"),
        ("memref.load %i[] : i32", 13, "cannot take i32"),
        ("func.call @f(%i) : () -> ()", 20, "found 1 operands, but types for 0"),
        ("scf.for %k = %i to %i step %i {}", 14, "%i is used as index, but its type is i32"),
        ("vector.transfer_read %i[], %i : i32, vector<i32>", 33, "a ranked memref or tensor"),
        ("vector.to_elements %i : vector<99999x99999xi32>", 20, "cannot take such operands"),
        ("vector.contract {iterator_types = [1]} %i", 17, 'is "parallel" or "reduction"'),
        ("gpu.launch blocks(%x) in (%size = %i)", 12, "need three ids and three sizes"),
        ("affine.apply affine_map<(d) -> (d)>()", 14, "takes 1 dimensions and 0 symbols"),
    ],
)
@pytest.mark.parametrize("tool", [None, pytest.param(str(MLIR_OPT), marks=needs_llvm)])
def test_a_slip_in_a_known_form_is_reported_at_its_place(op, column, message, tool):
    with pytest.raises(KildallError, match=message) as caught:
        read(f"func.func @f(%i: i32) {{\n{op}\nreturn\n}}", mlir_opt=tool)
    assert caught.value.position[1:3] == (2, column)


@needs_llvm
@needs_corpus
def test_corpus_programs_come_back_unchanged():
    programs = sorted(CORPUS.glob("programs/**/*.mlir"))
    texts = [path.read_text() for path in programs]
    marker, flag = "\n// -----\n", "--split-input-file"
    expected = as_mlir_reads(marker.join(texts), flag)
    generic = mlir_opt(marker.join(texts), flag, "--mlir-print-op-generic").split(marker)
    assert len(generic) == len(programs) > 0
    for sources, tool in (generic, None), (texts, str(MLIR_OPT)):
        written = [write(read(text, mlir_opt=tool)) for text in sources]
        assert as_mlir_reads(marker.join(written), flag).splitlines() == expected.splitlines()


@needs_llvm
@each_sample
def test_mlir_reads_what_we_write_when_each_operand_is_one_of_a_group(sample):
    module = read(SAMPLES[sample])
    for op in [op for op in walk(module) if op.operands]:
        group = SYNTAX.factory.create("my.group", (), [*op.operand_types, ODD_TYPES[0]])
        op.parent.insert_op_before(group, op)
        op.operands = group.results[:-1]
    flags = ("--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=0")
    custom, generic = write(module), write(module, generic=True)
    assert "#0" in custom
    assert as_mlir_reads(custom, *flags) == as_mlir_reads(generic, *flags)


def test_an_op_that_names_a_group_twice_does_not_share_the_text_of_another():
    text = """func.func @f(%i: index, %j: index, %m: memref<4x4xi32>) {
      %n:2 = "my.indices"() : () -> (index, index)
      %a = affine.load %m[%i, %j] : memref<4x4xi32>
      %b = affine.load %m[%n#1, %j] : memref<4x4xi32>
      %c = affine.load %m[%n#0, %n#1] : memref<4x4xi32>
      %d = affine.load %m[%n#1, %n#1] : memref<4x4xi32>
    }"""
    lines = write(read(text)).splitlines()
    assert ['"affine.load"' in line for line in lines[3:7]] == [False, False, True, True]
