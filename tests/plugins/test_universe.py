"""Under `xdsl-opt`, what a pass leaves must satisfy xDSL's own classes."""

from contextlib import suppress
from pathlib import Path

import pytest
from xdsl.parser import Parser
from xdsl.utils.exceptions import DiagnosticException, ParseError
from xdsl.xdsl_opt_main import xDSLOptMain

from kildall.plugins import parse, to_text
from kildall.plugins.host.universe import UNIVERSE
from support import CASES
from support.rewritings import rewritings

# xDSL's `arith.trunci` and `arith.truncf` lack a property that MLIR's have.
TRUNCATIONS = """func.func @f(%x: i32, %y: f32) -> (i8, f16) {
  %a = arith.trunci %x : i32 to i16
  %b = arith.trunci %a : i16 to i8
  %c = arith.extf %y : f32 to f64
  %d = arith.truncf %c : f64 to f16
  func.return %b, %d : i8, f16
}"""


@pytest.fixture(scope="module")
def modules():
    """The traps and the structural samples that xDSL accepts, as it reads them."""
    context, accepted = xDSLOptMain(args=["--allow-unregistered-dialect"]).ctx, []
    texts = [path.read_text() for path in sorted((CASES / "traps").iterdir())]
    for text in (*texts, *rewritings(Path(__file__).parent / "structure/rewritings.mlir").values()):
        generic = to_text(parse(text), generic=True)
        # xDSL's `vector.print` does not have this property.
        generic = generic.replace("<{punctuation = #vector.punctuation<newline>}>", "")
        with suppress(ParseError, DiagnosticException):
            module = Parser(context, generic).parse_module()
            module.verify()
            accepted.append(module)
    return [*accepted, Parser(context, TRUNCATIONS).parse_module()]


@pytest.mark.parametrize("name", UNIVERSE.all_passes)
def test_xdsl_verifies_and_prints_the_result(name, modules):
    changed = 0
    for module in modules:
        copy = module.clone()
        UNIVERSE.all_passes[name]()().apply(None, copy)
        copy.verify()
        changed += str(copy) != str(module)
    assert changed > 0
    assert len(modules) > 70
