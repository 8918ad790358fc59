"""`kildall prove`, PDL, and `kildall opt --patterns`."""

import json

import pytest

from kildall.cli import main
from support import CASES, cases, header

RULES = """
from kildall.plugins.rules import Rewrite, Value, arith, pattern, rule, widths

@rule(types=widths(8, 32))
def double(x: Value):
    return Rewrite(arith.addi(x, x), arith.shli(x, AMOUNT))

@pattern("arith.addi")
def by_hand(op, rewriter):
    '''Does nothing.'''
    return False
"""
PROGRAM = """func.func @f(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %x overflow<nsw> : i32
  return %r : i32
}"""


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        code = main([*map(str, words)])
        return code, "".join(capsys.readouterr())

    return run


@cases("pdl")
def test_a_pdl_case_is_decided_rightly(run, path):
    assert run("prove", path)[0] == {"sound": 0, "unsound": 1}[header(path, "EXPECT")]


def test_a_python_file_is_proved_and_other_patterns_are_listed_apart(run):
    code, text = run("prove", "good.py", good_py=RULES.replace("AMOUNT", "1"))
    assert code == 0
    assert text.startswith("double: proved at i8, i32\n")
    assert text.endswith("  by_hand: Does nothing.\n\n1 proved, 1 not proved\n")
    assert run("prove", "good.py", "--only", "by_*")[0] == 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_json_holds_the_counterexample(run, jobs):
    words = ("prove", "bad.py", CASES / "pdl/select-not.mlir", "--format=json", "-j", jobs)
    code, text = run(*words, bad_py=RULES.replace("AMOUNT", "2"))
    bad, good = json.loads(text)["rules"]
    assert (code, bad["verdict"], good["verdict"]) == (1, "refuted", "proved")
    assert bad["counterexample"]["inputs"] == {"x": "1 : i8"}


def test_installed_rules_are_chosen_by_name(run):
    code, text = run("prove", "--only", "tosa_select_on_*", "-j1")
    assert (code, text.splitlines()[-1]) == (0, "2 proved")


@pytest.mark.parametrize(
    "words, files, message",
    [
        (["missing.py"], {}, "no such file"),
        (["missing.mlir"], {}, "No such file"),
        (["empty.py"], {"empty_py": ""}, "has no rule"),
        (["empty.mlir"], {"empty_mlir": ""}, "has no pdl.pattern"),
        (["broken.py"], {"broken_py": "1 / 0"}, "ZeroDivisionError"),
        (["wrong.py"], {"wrong_py": RULES.replace("AMOUNT", "x + 1")}, "wrong.py:6:5: error: rule"),
        (["--only", "nothing"], {}, "no rule or analysis is named"),
    ],
)
def test_bad_input_is_reported(run, words, files, message):
    code, text = run("prove", *words, **files)
    assert code == 2
    assert message in text


def pdl(source, rewrite, name="@p"):
    return f"pdl.pattern {name} : benefit(1) {{\n{source}\npdl.rewrite %root {{\n{rewrite}\n}}\n}}"


def operation(name, op, operands="", attributes="", types="%t"):
    kinds = ", ".join(["!pdl.value"] * len(operands.split(",")))
    listed = f"({operands} : {kinds})" if operands else ""
    results = f"-> ({types} : !pdl.type)" if types else ""
    return f"""{name} = pdl.operation "{op}" {listed} {attributes and f"{{{attributes}}}"} {results}
               {name}_r = pdl.result 0 of {name}\n"""


def typed(type=""):
    return f"%t = pdl.type {type and f': {type}'}\n%x = pdl.operand : %t\n%y = pdl.operand : %t\n"


def constant(name, value):
    attribute = f"{name}_a = pdl.attribute {value and f'= {value}'}\n"
    return attribute + operation(name, "arith.constant", attributes=f'"value" = {name}_a')


def by_lanes(op, lanes):
    vector = typed("vector<2xi8>") + constant("%c", f"dense<{lanes}> : vector<2xi8>")
    return vector + operation("%root", op, "%x, %c_r")


BY_X, BY_NEW = "pdl.replace %root with (%x : !pdl.value)", "pdl.replace %root with %new"
FLAGS = '"overflowFlags" = %f'
PREDICATE = '"predicate" = %p'
TWICE = typed("i32") + operation("%root", "arith.addi", "%x, %x")
COMPARE = typed("i8") + "%b = pdl.type\n%p = pdl.attribute\n"

PATTERNS = {
    "shared flags": (
        typed("i8") + "%f = pdl.attribute\n" + operation("%root", "arith.addi", "%x, %y", FLAGS),
        operation("%new", "arith.addi", "%y, %x", FLAGS, types="") + BY_NEW,
        "proved at i8",
    ),
    "flags that do not move": (
        typed("i8") + "%f = pdl.attribute\n" + constant("%c", "1 : i8")
        + operation("%root", "arith.addi", "%x, %c_r", FLAGS),
        constant("%k", "-1 : i8") + operation("%new", "arith.subi", "%x, %k_r", FLAGS) + BY_NEW,
        "refuted at i8",
    ),
    "any predicate": (
        COMPARE + operation("%root", "arith.cmpi", "%x, %y", PREDICATE, "%b"),
        operation("%new", "arith.cmpi", "%y, %x", PREDICATE, "%b") + BY_NEW,
        "refuted at i8",
    ),
    "any constant": (
        typed("i8") + constant("%c", "") + operation("%root", "arith.addi", "%x, %c_r"),
        BY_X,
        "refuted at i8",
    ),
    "a constant's attribute reused": (
        typed() + constant("%c", "") + operation("%root", "arith.andi", "%c_r, %x"),
        operation("%k", "arith.constant", attributes='"value" = %c_a')
        + operation("%new", "arith.andi", "%x, %k_r") + BY_NEW,
        "proved at i1 to i64, index",
    ),
    "no types at all": (
        "%x = pdl.operand\n%t = pdl.type\n" + operation("%root", "arith.ori", "%x, %x"),
        BY_X,
        "proved at i1 to i64, index",
    ),
    "a type that a constant fixes": (
        typed() + constant("%c", "0 : i16") + operation("%root", "arith.addi", "%x, %c_r"),
        BY_X,
        "proved at i16\n",
    ),
    "a type that only the rewrite fixes": (
        typed() + operation("%root", "arith.subi", "%x, %x"),
        constant("%new", "0 : i32") + BY_NEW,
        "proved at i32: at other types the rewrite is ill-typed",
    ),
    "untyped floats": (
        typed() + operation("%n", "arith.negf", "%x") + operation("%root", "arith.negf", "%n_r"),
        BY_X,
        "proved at f16, bf16, f32, f64",
    ),
    "a float constant": (
        typed("f32") + constant("%c", "0.0 : f32") + operation("%root", "arith.addf", "%x, %c_r"),
        BY_X,
        "refuted at f32",
    ),
    "a splat": (
        typed("vector<4xi8>") + constant("%c", "dense<1> : vector<4xi8>")
        + operation("%root", "arith.muli", "%x, %c_r"),
        BY_X,
        "proved at vector<4xi8>",
    ),
    "a vector constant": (
        by_lanes("arith.muli", "[2, 8]"),
        constant("%k", "dense<[1, 3]> : vector<2xi8>")
        + operation("%new", "arith.shli", "%x, %k_r") + BY_NEW,
        "proved at vector<2xi8>",
    ),
    "one wrong lane": (by_lanes("arith.muli", "[1, 2]"), BY_X, "refuted at vector<2xi8>"),
    "one undefined lane": (by_lanes("arith.divui", "[2, 0]"), BY_X, "vacuous"),
    "a scalar for a vector": (
        typed("vector<2xi8>") + operation("%root", "arith.xori", "%x, %x"),
        "%s = pdl.type : i8\n%a = pdl.attribute = 0 : i8\n"
        + operation("%new", "arith.constant", "", '"value" = %a', "%s") + BY_NEW,
        "unsupported: the target has type i8",
    ),
    "an unused constant": (by_lanes("arith.muli", "1"), constant("%k", "0 : i8") + BY_X, "proved"),
    "two open types": (
        typed() + "%u = pdl.type\n" + operation("%n", "arith.trunci", "%x", types="%u")
        + operation("%root", "arith.extui", "%n_r"),
        BY_X,
        "refuted",
    ),
    "ranges": (
        """%ts = pdl.types
           %xs = pdl.operands
           %root = pdl.operation "arith.andi"(%xs : !pdl.range<value>)
             -> (%ts : !pdl.range<type>)""",
        """%new = pdl.operation "arith.ori"(%xs : !pdl.range<value>) -> (%ts : !pdl.range<type>)
           %all = pdl.results of %new
           pdl.replace %root with (%all : !pdl.range<value>)""",
        "refuted",
    ),
    "always undefined": (
        typed("i8") + constant("%c", "0 : i8") + operation("%root", "arith.divui", "%x, %c_r"),
        BY_X,
        "vacuous",
    ),
    "a native constraint": (
        TWICE + 'pdl.apply_native_constraint "isZero"(%x : !pdl.value)',
        BY_X,
        "unsupported: the native constraint 'isZero' is unknown",
    ),
    "a native rewrite": (
        TWICE,
        '%v = pdl.apply_native_rewrite "make"(%x : !pdl.value) : !pdl.value\n'
        "pdl.replace %root with (%v : !pdl.value)",
        "unsupported: the native rewrite 'make' is unknown",
    ),
    "an unknown op": (
        typed("i8") + operation("%root", "toy.add", "%x, %y"),
        BY_X,
        "unsupported: the op toy.add has no meaning",
    ),
    "erasing": (TWICE, "pdl.erase %root", "unsupported"),
    "an op beside the root": (
        TWICE + operation("%other", "arith.divui", "%y, %x"), BY_X, "unsupported",
    ),
    "a dead op that may trap": (
        typed("i8") + operation("%root", "arith.ori", "%x, %x"),
        operation("%new", "arith.divui", "%x, %x") + BY_X,
        "unsupported",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", PATTERNS)
def test_pdl_as_it_is_really_written(run, name):
    source, rewrite, expected = PATTERNS[name]
    code, text = run("prove", "p.mlir", p_mlir=pdl(source, rewrite))
    assert text.startswith(f"p: {expected}")
    assert code == {"pro": 0, "ref": 1}.get(expected[:3], 3)


def test_a_file_may_hold_several_patterns_and_need_not_name_them(run):
    patterns = pdl(*PATTERNS["a splat"][:2], name="") + "\n" + pdl(TWICE, BY_X)
    code, text = run("prove", "p.mlir", p_mlir=patterns)
    assert (code, text.splitlines()[-1]) == (1, "1 proved, 1 refuted")
    assert text.startswith("pattern at line 1: proved")


def test_opt_runs_pdl_and_python_rules(run):
    rewrite = constant("%k", "2 : i32") + operation("%new", "arith.muli", "%x, %k_r") + BY_NEW
    files = {"p_mlir": pdl(TWICE, rewrite), "f_mlir": PROGRAM, "r_py": RULES.replace("AMOUNT", "1")}
    assert "arith.muli %x" in run("opt", "f.mlir", "--patterns", "p.mlir", **files)[1]
    assert "arith.shli %x" in run("opt", "f.mlir", "-p", "canonicalize", "--patterns", "r.py")[1]


def test_a_pdl_scalar_type_does_not_match_vectors(run):
    files = {"p_mlir": pdl(TWICE, BY_X), "f_mlir": PROGRAM.replace("i32", "vector<2xi32>")}
    assert "arith.addi" in run("opt", "f.mlir", "--patterns", "p.mlir", **files)[1]


@pytest.mark.parametrize("lanes", ["[2, 8]", "[8, 2]", "2", "8"])
def test_a_vector_constant_matches_only_itself(run, lanes):
    program = f"""func.func @f(%x: vector<2xi8>) -> vector<2xi8> {{
      %c = arith.constant dense<{lanes}> : vector<2xi8>
      %r = arith.muli %x, %c : vector<2xi8>
      return %r : vector<2xi8>
    }}"""
    files = {"p_mlir": pdl(*PATTERNS["a vector constant"][:2]), "f_mlir": program}
    code, text = run("opt", "f.mlir", "--patterns", "p.mlir", "--validate", **files)
    assert (code, "dense<[1, 3]>" in text) == (0, lanes == "[2, 8]")


def test_opt_runs_a_wrong_pattern_and_validation_catches_it(run):
    files = {"p_mlir": pdl(TWICE, BY_X), "f_mlir": PROGRAM}
    assert "return %x" in run("opt", "f.mlir", "--patterns", "p.mlir", **files)[1]
    assert run("opt", "f.mlir", "--patterns", "p.mlir", "--validate")[0] == 1


def test_opt_refuses_a_pattern_that_it_cannot_run(run):
    files = {"p_mlir": pdl(*PATTERNS["a native constraint"][:2]), "f_mlir": PROGRAM}
    code, text = run("opt", "f.mlir", "--patterns", "p.mlir", **files)
    assert code == 2
    assert text.startswith("p.mlir:1:1: error: 'p' cannot be run")
