import pytest

from kildall.cli import main
from support import cases, header, mlir_opt, needs_llvm, run_mlir


@pytest.fixture
def run(tmp_path, capsys):
    def run(text, *words):
        path = tmp_path / "a.mlir"
        path.write_text(text)
        code = main(["run", str(path), *words, "--mlir-opt", "none"])
        output, errors = capsys.readouterr()
        return code, output, errors.replace(str(path), "a.mlir")

    return run


def identity(type):
    return f"func.func @id(%x: {type}) -> {type} {{\n  return %x : {type}\n}}\n"


@cases("traps")
def test_traps_print_their_output(path, run):
    code, output, errors = run(path.read_text())
    assert (code, output.split(), errors) == (0, header(path, "OUTPUT").split(), "")


FORMATS = [
    ("-1 : i1", "1"),
    ("-1 : i7", "-1"),
    ("-1 : index", "18446744073709551615"),
    ("-9223372036854775808 : i64", "-9223372036854775808"),
    ("123456789.0 : f64", "1.23457e+08"),
    ("0.00001 : f32", "1e-05"),
    ("100000.0 : f32", "100000"),
    ("0.1 : f16", "0.0999756"),
    ("1.0e10 : bf16", "9.99922e+09"),
    ("-0.0 : f32", "-0"),
    ("0xFF800000 : f32", "-inf"),
    ("0x7FC00000 : f32", "nan"),
    ("0xFFF8000000000000 : f64", "-nan"),
    ("dense<[[1, -2], [3, -4]]> : vector<2x2xi3>", "( ( 1, -2 ), ( 3, -4 ) )"),
    ("dense<[true, false]> : vector<2xi1>", "( 1, 0 )"),
    ("dense<2.5> : vector<3xf32>", "( 2.5, 2.5, 2.5 )"),
    ("dense<7> : vector<i32>", "( 7 )"),
]
PRINTS = "".join(
    f"%c{index} = arith.constant {constant}\nvector.print %c{index} :{constant.split(':')[1]}\n"
    for index, (constant, _) in enumerate(FORMATS)
)
PRINTER = f"""func.func @main() {{
  {PRINTS}
  vector.print str "caf\\C3\\A9: "
  vector.print punctuation <open>
  vector.print %c1 : i7 punctuation <comma>
  vector.print %c0 : i1 punctuation <no_punctuation>
  vector.print punctuation <close>
  vector.print punctuation <newline>
  return
}}"""
PRINTED = "".join(f"{text}\n" for _, text in FORMATS) + "café: ( -1, 1 )\n"


def test_print_formats(run):
    assert run(PRINTER) == (0, PRINTED, "")


@needs_llvm
def test_those_are_the_formats_of_mlir_runner():
    assert run_mlir(mlir_opt(PRINTER, "--convert-vector-to-scf")) == PRINTED.split()


@pytest.mark.parametrize(
    ("type", "word", "shown"),
    [
        ("i8", "-128", "-128"),
        ("i8", "255", "-1"),
        ("ui8", "200", "200"),
        ("i32", "-0x10", "-16"),
        ("i32", "010", "10"),
        ("i128", str(1 << 100), str(1 << 100)),
        ("i1", "true", "1"),
        ("i32", "poison", "poison"),
        ("f32", "-1e3", "-1000"),
        ("f32", "-.5", "-0.5"),
        ("f64", "-inf", "-inf"),
        ("f16", "nan", "nan"),
        ("vector<2xi32>", "[1, poison]", "( 1, poison )"),
        ("vector<2xf32>", "-3", "( -3, -3 )"),
        ("tensor<2x3xi8>", "[[1,2,3],[4,5,6]]", "( ( 1, 2, 3 ), ( 4, 5, 6 ) )"),
        ("memref<?x2xi8>", "[[1,2],[3,4],[5,6]]", "( ( 1, 2 ), ( 3, 4 ), ( 5, 6 ) )"),
        ("memref<?xvector<2xi8>>", "[[1,2],[3,3]]", "( ( 1, 2 ), ( 3, 3 ) )"),
        ("memref<?xi8>", "[]", "(  )"),
        ("memref<2xi8>", "7", "( 7, 7 )"),
        ("memref<i8>", "7", "7"),
        ("memref<2xi8, strided<[-2], offset: 1>>", "[1,2]", "( 1, 2 )"),
        ("memref<?x?xi8, strided<[1, ?], offset: ?>>", "[[1,2],[3,4]]", "( ( 1, 2 ), ( 3, 4 ) )"),
        ("memref<*xi8>", "[[1],[2]]", "( ( 1 ), ( 2 ) )"),
        ("!spirv.ptr<!spirv.array<2 x i8, stride=4>, Function>", "[1,2]", "( 1, 2 )"),
    ],
)
def test_arguments_and_results(run, type, word, shown):
    assert run(identity(type), word) == (0, f"{shown}\n", "")


@pytest.mark.parametrize(
    ("type", "words", "message"),
    [
        ("i8", [], "takes the arguments (i8), but got 0"),
        ("i8", ["1", "2"], "but got 2"),
        ("i8", ["256"], "does not fit in 8 bits"),
        ("i8", ["-129"], "does not fit in 8 bits"),
        ("i8", ["1.5"], "expected an integer"),
        ("i8", [""], "neither a scalar nor a list"),
        ("i8", ["[1]"], "another shape"),
        ("f32", ["one"], "expected a number"),
        ("vector<2xi8>", ["[1,2,3]"], "another shape"),
        ("vector<2xi8>", ["[1,2"], "neither a scalar nor a list"),
        ("vector<2xi8>", ["[1 2]"], "neither a scalar nor a list"),
        ("vector<2x2xi8>", ["[[1,2,3],[4]]"], "rows are of one length"),
        ("memref<?xi8>", ["1"], "needs a list"),
        ("memref<2xi8, affine_map<(i) -> (i floordiv 2)>>", ["1"], "not strided"),
        ("!some.type", ["1"], "cannot be given"),
        ("i8", ["1", "--entry", "idd"], "did you mean 'id'"),
        ("i8", ["1", "--max-steps", "0"], "must be positive"),
    ],
)
def test_bad_arguments(run, type, words, message):
    code, output, errors = run(identity(type), *words)
    assert (code, output) == (2, "")
    assert message in errors


DIVIDE = """func.func @divide(%x: i32, %y: i32) -> (i32, i32) {
  vector.print %x : i32
  %q = arith.divsi %x, %y : i32
  %r = arith.remsi %x, %y : i32
  return %q, %r : i32, i32
}
func.func @spin() {
  cf.br ^again
^again:
  cf.br ^again
}
func.func @check(%holds: i1) {
  cf.assert %holds, "it must hold"
  "some.op"() : () -> ()
  return
}
"""


def test_a_decimal_of_any_length_is_read(run):
    assert run(identity("i20000"), "1" + "0" * 5000)[:2] == (0, f"{hex(10**5000)}\n")


def test_the_module_says_how_wide_an_index_is(run):
    text = (
        f"module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32>}} {{ {identity('index')} }}"
    )
    assert run(text, "-1")[:2] == (0, f"{2**32 - 1}\n")


def test_prints_come_before_results_and_arguments_may_follow_options(run):
    assert run(DIVIDE, "--entry", "@divide", "-7", "2") == (0, "-7\n-3\n-1\n", "")


@pytest.mark.parametrize(
    ("words", "code", "output", "report"),
    [
        ("divide 7 0", 1, "7\n", "a.mlir:3:3: error: undefined behaviour in 'arith.divsi'"),
        ("check false", 1, "", "a.mlir:13:3: error: assertion failed: it must hold"),
        ("check true", 3, "", "a.mlir:14:3: error: cannot run 'some.op': an op with no model"),
        ("spin --max-steps 99", 3, "", "a.mlir:10:3: error: stopped at 'cf.br': the program takes"),
    ],
)
def test_a_run_that_stops_says_where_and_why(run, words, code, output, report):
    found = run(DIVIDE, "--entry", *words.split())
    assert found[:2] == (code, output)
    assert found[2].startswith(report)


def test_a_buffer_whose_contents_are_not_known_is_shown_by_its_shape(run):
    text = """memref.global @elsewhere : memref<2xi8>
    func.func @main() -> memref<2xi8> {
      %m = memref.get_global @elsewhere : memref<2xi8>
      return %m : memref<2xi8>
    }"""
    assert run(text) == (0, "<global buffer of shape [2]>\n", "")


def test_the_entry_may_be_in_a_nested_module_if_it_is_the_only_one(run):
    nested = f"module {{\n{identity('i8')}}}\n"
    assert run(f"module {{\n{nested}}}", "--entry", "id", "1") == (0, "1\n", "")
    assert run(nested + nested + identity("i1"), "true") == (0, "1\n", "")
    assert "several modules" in run(nested + nested, "1")[2]
    assert run("")[0] == 2
