"""Models are layered op by op: xDSL's traits, generated facts, written models, then plugins."""

import pytest

from kildall.ir import KildallError, op_name, walk
from kildall.ir.models import Dialect, Effect, LazyDialect, OpModel, OpSpec
from kildall.ir.semantics import Elementwise, primitive
from kildall.ir.text.forms import form
from kildall.plugins import Registry, analyze, hookimpl, optimize, parse, to_text
from support.transforms import returned


def plugin(name, *dialects):
    return type(name, (), {"kildall_dialects": hookimpl(lambda self: dialects)})()


def left(body, *plugins, passes="default", arguments="%x: i8", result="i8"):
    text = f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"
    module = parse(text, registry=Registry(plugins), mlir_opt="none")
    optimize(module, passes)
    return module


def names(module):
    return [name for name in map(op_name, walk(module)) if not name.startswith(("builtin", "func"))]


THREAD_ID = '"gpu.thread_id"() <{{dimension = #gpu<dim {}>}}> : () -> index'.format


def test_ops_that_tablegen_calls_pure_merge_and_go():
    body = f"""%a = {THREAD_ID("x")}\n%b = {THREAD_ID("x")}\n%c = {THREAD_ID("y")}
      %unused = {THREAD_ID("z")}
      %r = "my.mix"(%a, %b, %c) : (index, index, index) -> i8"""
    assert names(left(body)) == ["gpu.thread_id", "gpu.thread_id", "my.mix"]


@pytest.mark.parametrize(
    ("name", "value", "type"),
    [
        ("smt.constant", "true", "!smt.bool"),
        ("smt.bv.constant", "#smt.bv<5> : !smt.bv<4>", "!smt.bv<4>"),
    ],
)
def test_a_constant_that_xdsl_knows_is_one_under_the_generated_facts_too(name, value, type):
    module = left(f'%r = "{name}"() <{{value = {value}}}> : () -> {type}', result=type)
    assert names(module) == [name]
    (op,) = (op for op in walk(module) if op_name(op) == name)
    assert analyze(module, "constant")[op.results[0]].value == op.properties["value"]


def test_they_are_not_speculated():
    body = """%r = scf.for %i = %n to %m step %m iter_args(%y = %x) -> i8 {
      %q = "llvm.intr.sshl.sat"(%x, %x) : (i8, i8) -> i8
      %z = "my.mix"(%q, %y) : (i8, i8) -> i8
      scf.yield %z : i8
    }"""
    module = left(body, arguments="%x: i8, %n: index, %m: index")
    assert names(module)[:2] == ["scf.for", "llvm.intr.sshl.sat"]


@pytest.mark.parametrize(
    "op",
    [
        '"gpu.subgroup_broadcast"(%x) <{broadcast_type = #gpu<broadcast first_active_lane>}>',
        '"spirv.GroupIAdd"(%x) <{execution_scope = #spirv.scope<Subgroup>, '
        "group_operation = #spirv.group_operation<Reduce>}>",
    ],
)
def test_an_op_that_threads_run_together_stays_in_its_branch(op):
    body = f"""%all = {op} : (i8) -> i8
      %r = scf.if %p -> i8 {{
        %some = {op} : (i8) -> i8
        scf.yield %some : i8
      }} else {{
        scf.yield %all : i8
      }}"""
    name = op.split('"')[1]
    assert names(left(body, arguments="%x: i8, %p: i1"))[:3] == [name, "scf.if", name]


SPARSE = "tensor<?xi8, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>"


@pytest.mark.parametrize(
    ("op", "type"),
    [
        ("rocdl.raw.ptr.buffer.load %p, %n, %n, %n :", "i8"),
        ("sparse_tensor.new %p : !llvm.ptr<8> to", SPARSE),
    ],
)
def test_reads_of_what_others_change_do_not_merge(op, type):
    body = f'%a = {op} {type}\n%b = {op} {type}\n%r = "my.mix"(%a, %b) : ({type}, {type}) -> i8'
    assert len(names(left(body, arguments="%p: !llvm.ptr<8>, %n: i32"))) == 3


@pytest.mark.parametrize(("level", "is_folded"), [(0, True), (3, False)])
def test_a_level_out_of_range_does_not_become_a_constant(level, is_folded):
    body = f"""%a = arith.constant {level} : index\n%b = arith.addi %a, %a : index
      %r = sparse_tensor.lvl %t, %b : {SPARSE}"""
    module = left(body, passes="sccp", arguments=f"%t: {SPARSE}", result="index")
    assert ("arith.addi" not in names(module)) == is_folded


def test_a_model_of_one_op_leaves_the_traits_of_the_rest():
    one = plugin("One", Dialect("varith", [OpModel("varith.mul", effects=Effect.ANY)]))
    body = """%a = "varith.add"(%x) : (i8) -> i8\n%b = "varith.mul"(%x) : (i8) -> i8
      %r = arith.constant 1 : i8"""
    assert names(left(body, one, passes="dce")) == ["varith.mul", "arith.constant"]


POWER = Dialect("math", [OpModel("math.ipowi", meaning=Elementwise(lambda at, x, y: x * x))])


@pytest.mark.parametrize("declared", [POWER, LazyDialect("math", lambda: POWER)])
def test_a_plugin_adds_to_a_built_in_dialect(declared):
    body = """%m = arith.constant -3 : i8\n%two = arith.constant 2 : i8
      %a = math.absi %m : i8\n%r = math.ipowi %a, %two : i8"""
    assert returned(to_text(left(body, plugin("Power", declared)))) == "9"


def test_a_plugin_adds_an_op_that_mlir_lacks_in_one_place():
    twice = OpSpec(
        "arith.twice",
        "x",
        "result",
        form="%x attr-dict : type(x, result)",
        meaning=Elementwise(lambda at, x: x + x),
    )
    mine = plugin("Mine", Dialect("arith", specs=lambda: [twice]))
    body = "%a = arith.constant 4 : i8\n%b = arith.twice %a : i8\n%r = arith.addi %a, %b : i8"
    assert returned(to_text(left(body, mine))) == "12"


def test_our_rules_leave_alone_an_op_that_a_plugin_overrides():
    saturating = Elementwise(lambda at, x, y: x + y.umin(~x))
    mine = plugin("Mine", Dialect("arith", [OpModel("arith.addi", meaning=saturating)]))
    constants = "%c = arith.constant 200 : i8\n"
    assert returned(to_text(left(constants + "%r = arith.addi %c, %c : i8", mine))) == "-1"
    chain = constants + "%a = arith.addi %x, %c : i8\n%r = arith.addi %a, %c : i8"
    assert names(left(chain, mine)).count("arith.addi") == 2
    assert names(left(chain)).count("arith.addi") == 1


def test_an_override_does_not_answer_for_an_optional_property_that_it_does_not_list():
    mine = plugin("Mine", Dialect("arith", [OpModel("arith.addi", meaning=primitive("add"))]))
    for flags, purity in ("", "pure"), ("overflow<nsw>", "any effect"):
        module = left(f"%r = arith.addi %x, %x {flags} : i8", mine, passes="none")
        (op,) = (op for op in walk(module) if op_name(op) == "arith.addi")
        assert str(analyze(module, "purity")[op]).startswith(purity)


@pytest.mark.parametrize(
    ("op", "count"),
    [
        ("%{0}, %{0}_valid = gpu.shuffle xor %x, %x, %x : i32", 2),
        ('%{} = "gpu.lane_id"() : () -> i32', 1),
        ("%{} = func.call @f(%x) : (i32) -> i32", 2),
    ],
)
def test_an_override_that_states_no_effects_keeps_those_below(op, count):
    gpu = Dialect("gpu", [OpModel("gpu.shuffle"), OpModel("gpu.lane_id")])
    mine = plugin("Mine", gpu, Dialect("func", [OpModel("func.call")]))
    body = f"{op.format('a')}\n{op.format('r')}"
    module = left(body, mine, arguments="%x: i32", result="i32")
    assert sum(bool(op.results) for op in walk(module)) == count


@pytest.mark.parametrize("effects", [{"effects": Effect.OBSERVABLE}, {"writes": "x"}])
def test_a_meaning_leaves_the_effects_of_its_spec(effects):
    spec = OpSpec("toy.log", "x", "result", meaning=Elementwise(lambda at, x: x), **effects)
    body = '%a = arith.constant 4 : i8\n%r = "toy.log"(%a) : (i8) -> i8'
    assert "toy.log" in names(left(body, plugin("Mine", Dialect("toy", specs=lambda: [spec]))))


def test_a_plugin_may_model_the_shape_of_another_version():
    old = OpModel("tosa.negate", 1, 1, effects=Effect.NONE)
    body = """%unused = "tosa.negate"(%t) : (tensor<2xi8>) -> tensor<2xi8>
      %r = arith.constant 1 : i8"""
    module = left(body, plugin("Old", Dialect("tosa", [old])), arguments="%t: tensor<2xi8>")
    assert names(module) == ["arith.constant"]


TOY = OpSpec("toy.neg", "x", "result", effects=Effect.NONE)
NEGATE = OpModel("toy.neg", meaning=Elementwise(lambda at, x: -x))


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_one_plugin_models_the_op_that_another_imports(order):
    both = plugin("A", Dialect("toy", specs=lambda: [TOY])), plugin("B", Dialect("toy", [NEGATE]))
    body = '%a = arith.constant 4 : i8\n%r = "toy.neg"(%a) : (i8) -> i8'
    assert returned(to_text(left(body, *(both[index] for index in order)))) == "-4"


@pytest.mark.parametrize(
    ("dialect", "claim"),
    [
        (Dialect("toy", [NEGATE]), "model of 'toy.neg'"),
        (Dialect("tensor", [OpModel("tensor.dim")]), "model of 'tensor.dim'"),
        (Dialect("toy", specs=lambda: [TOY]), "definition of 'toy.neg'"),
        (Dialect("toy", syntax=lambda: form("toy.neg", "")), "custom form of 'toy.neg'"),
        (Dialect("toy", distinct=True), "`distinct` of 'toy'"),
    ],
)
def test_two_plugins_that_claim_one_thing_are_both_named(dialect, claim):
    with pytest.raises(KildallError, match=f"plugin 'B': plugin 'A' also gives the {claim}"):
        Registry([plugin("A", dialect), plugin("B", dialect)])


@pytest.mark.parametrize(
    "fields",
    [
        {"effects": ()},
        {"effects": "none"},
        {"operands": "2"},
        {"regions": None},
        {"properties": [1]},
        {"control": True},
        {"yields": "yes"},
        {"edits": {}},
    ],
)
def test_a_wrong_field_is_refused_when_its_plugin_loads(fields):
    (key,) = fields
    with pytest.raises(KildallError, match=f"plugin 'Mine': the `{key}` of 'my.op' must be"):
        Registry([plugin("Mine", Dialect("my", [OpModel("my.op", **fields)]))])


@pytest.mark.parametrize(
    ("dialect", "message"),
    [
        (Dialect("my", hints="hot"), "the `hints` of 'my' must be a list of names"),
        (Dialect("my", specs=[TOY]), "the `specs` of 'my' must be a function"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", meening=1)]), "did you mean 'meaning'"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", fold=1)]), "the `fold` of 'my.op'"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", traits="terminatr")]), "'terminator'"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", effects=len)]), "the `effects` of 'my.op'"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", "from", reads="form")]), "mean 'from'"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", defaults={"n": 1})]), "the `defaults` of"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", 1, 1)]), "the `operands` of 'my.op'"),
        (Dialect("my", specs=lambda: [OpSpec("my.op", defaults={"n": "1 :"})]), "default of `n`"),
        (Dialect("my", [TOY]), "expected OpModel objects"),
    ],
)
def test_so_is_a_wrong_dialect_or_spec(dialect, message):
    with pytest.raises(KildallError, match=f"plugin 'Mine': .*{message}"):
        Registry([plugin("Mine", dialect)])
