"""`kildall analyze` in each format, and `kildall explain`."""

import json
import re
from html.parser import HTMLParser

import pytest

from kildall.plugins import parse
from support import MLIR_OPT, needs_llvm

PROGRAM = """func.func @f(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %false = arith.constant false
  %r = scf.if %false -> i32 {
    %dead = arith.addi %x, %one : i32
    scf.yield %dead : i32
  } else {
    scf.yield %one : i32
  }
  %sum = arith.addi %r, %x : i32
  return %sum : i32
}
func.func @g(%x: i32) {
  return
}
"""
NAME = r"</script><img src=x>\"&amp;\\N"
HOSTILE = PROGRAM.replace("@f", f'@"{NAME}"').replace("return %sum", "// <b>\nreturn %sum")


def test_text_is_the_ir_with_comments(kildall):
    output = kildall("analyze", "-", "-a", "constant,liveness", stdin=PROGRAM).output
    assert "{  // constant: 1 | liveness: live\n" in output
    assert "%dead = arith.addi %x, %one : i32  // unreachable\n" in output
    parse(output)


def test_json_is_keyed_by_analysis(kildall, kildall_registry):
    names = list(kildall_registry.analyses)
    done = kildall("analyze", "-", "-a", ",".join(names), "--format", "json", stdin=HOSTILE)
    document = json.loads(done.output)
    assert list(document) == names
    facts = {entry["value"]: entry for entry in document["constant"]}
    assert facts["%r"] == {
        "function": '</script><img src=x>"&amp;\\N',
        "op": "scf.if",
        "value": "%r",
        "line": 4,
        "column": 3,
        "reachable": True,
        "fact": "1",
        "data": {"bits": 1, "dialects": ["arith"]},
    }
    assert (facts["%dead"]["reachable"], facts["%dead"]["fact"]) == (False, None)


def test_dot_greys_dead_code_and_keeps_names_as_text(kildall):
    output = kildall("analyze", "-", "--format", "dot", stdin=HOSTILE).output
    string = r'"(?:[^"\\]|\\.)*"'
    assert not re.search(r'["<]|script', re.sub(string, "", output))
    assert r"&lt;/script&gt;&lt;img src=x&gt;\"&amp;amp;\\N" in output
    assert ["gray" in line for line in output.splitlines() if "%dead =" in line] == [True]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)


def test_html_is_self_contained_and_keeps_names_as_text(kildall):
    page = Page(kildall("analyze", "-", "--format", "html", stdin=HOSTILE).output)
    assert [tag for tag, _ in page.tags].count("script") == 2
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert all(line.strip() in "".join(page.text) for line in HOSTILE.splitlines())
    assert [a["id"] for _, a in page.tags if a.get("class") == "line dead"] == ["L5", "L6"]
    data = json.loads(next(text for text in page.text if text.startswith('{"starts"')))
    assert any("is public" in text for _, text, _ in data["reasons"])


@needs_llvm
def test_the_lines_of_a_location_are_not_taken_for_those_of_the_file(kildall):
    text = """func.func @f() {
      %one = arith.constant 1 : i32 loc("a.c":3:7)
      %i = async.execute { async.yield }
      return
    }"""
    words = ["-", "--mlir-opt", MLIR_OPT]
    entries = json.loads(kildall("analyze", *words, "--format", "json", stdin=text).output)
    assert [entry["line"] for entry in entries["constant"]] == [None, 3]
    assert "%i is" in kildall("explain", *words, "3:7", stdin=text).output
    rows = kildall("analyze", *words, "--format", "html", stdin=text).output.splitlines()
    assert ["arith.constant" in row for row in rows if "<b>1</b>" in row] == [True]


def test_a_name_that_is_not_utf8_can_be_saved(kildall, tmp_path):
    text = r'func.func @"\FF"(%x: i32) { return }'
    assert kildall("analyze", "-", "--format", "json", "-o", "out.json", stdin=text).code == 0
    assert json.loads((tmp_path / "out.json").read_bytes())["constant"][0]["function"] == "\udcff"


@pytest.mark.parametrize("value", ["%sum", "sum", "@f:%sum", "10:3", "10", "11:11"])
def test_explain_finds_a_value_by_name_or_place(kildall, value):
    lines = kildall("explain", "-", value, stdin=PROGRAM).output.splitlines()
    assert lines[::2] == [
        "<stdin>:10:3: %sum is unknown: 'arith.addi' computes it from %x",
        "<stdin>:1:14: %x is unknown: @f is public, so its callers are not all known",
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["%x"], "2 values are named %x"),
        (["%y"], "no value is named %y"),
        (["@g:%sum"], "no value is named %sum in @g"),
        (["99:1"], "no value at 99:1"),
        (["%sum", "-a", "rnage"], "did you mean 'range'"),
    ],
)
def test_explain_says_what_it_cannot_find(kildall, words, message):
    done = kildall("explain", "-", *words, stdin=PROGRAM)
    assert (done.code, message in done.errors) == (2, True)


def test_a_long_chain_is_shortened_but_ends_at_the_cause(kildall):
    body = "".join(f"%v{n + 1} = arith.muli %v{n}, %v{n} : i32\n" for n in range(3000))
    text = f"func.func @f(%v0: i32) {{\n{body}return\n}}"
    lines = kildall("explain", "-", "%v3000", stdin=text).output.splitlines()
    assert (len(lines), "2993 more steps" in lines[8], "is public" in lines[-2]) == (17, True, True)


@pytest.mark.parametrize(
    ("name", "op", "abridged"),
    [
        ("live-values", "%v0 = ", "{...} + {%m0} - {%v0}"),
        ("live-values", "%unused = ", "{...}"),
        ("memory", "memref.store %y", "{...} + {%m7[]: %y} - {%m7[]: %x}"),
    ],
)
def test_a_large_state_is_shown_by_its_changes(kildall, name, op, abridged):
    buffer = "%m# = memref.alloca() : memref<i32>\nmemref.store %x, %m#[] : memref<i32>"
    use = "%v# = memref.load %m#[] : memref<i32>\nvector.print %v# : i32"
    before, after = ("\n".join(x.replace("#", str(n)) for n in range(120)) for x in (buffer, use))
    text = f"""func.func @f(%x: i32, %y: i32) {{
      {before}
      %unused = arith.addi %y, %y : i32
      memref.store %y, %m7[] : memref<i32>
      {after}
      return
    }}"""

    def shown(*flags):
        done = kildall("analyze", "-", "-a", name, *flags, stdin=text)
        (line,) = (line for line in done.output.splitlines() if op in line)
        return line.partition(f"// {name}: ")[2], "are abridged" in done.errors

    assert shown() == (abridged, True)
    whole, has_note = shown("--whole-states")
    assert ("%m119" in whole, "..." in whole, has_note) == (True, False, False)
