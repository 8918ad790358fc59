"""The pages that describe the models say what the models do."""

import runpy

from kildall.ir.models.table import MAX_INTEGER_WIDTH
from kildall.ir.semantics import MAX_LANES, PRIMITIVES
from support import ROOT


def test_the_page_of_ops_is_current():
    script = runpy.run_path(ROOT / "docs" / "generate_ops.py")
    assert script["PAGE"].read_text() == script["page"](), "run python docs/generate_ops.py"


def test_the_page_of_semantics_has_every_primitive_and_limit():
    text = (ROOT / "docs" / "semantics.md").read_text()
    assert [name for name in PRIMITIVES if f"`{name}`" not in text] == []
    assert f"| `MAX_LANES` | {MAX_LANES:,} " in text
    assert f"| `MAX_INTEGER_WIDTH` | {MAX_INTEGER_WIDTH:,} " in text
