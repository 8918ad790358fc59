"""MLIR 22's builtin dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import SymbolName

# fmt: off
SPECS = [
    OpSpec("builtin.module", "", "", "sym_name? sym_visibility?", regions="bodyRegion",
        traits="graph isolated symbol symbol-table",
        form="{$sym_name} attr-dict-with-keyword single-block", codecs={"sym_name": SymbolName()}),
    OpSpec("builtin.unrealized_conversion_cast", "inputs*", "outputs*", traits="speculatable",
        effects=Effect.NONE,
        form="{%inputs* : type(inputs)} to type(outputs*) attr-dict"),
]
# fmt: on
