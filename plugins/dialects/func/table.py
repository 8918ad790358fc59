"""MLIR 22's func dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("func.call", "operands*", "result*", "callee arg_attrs? res_attrs? no_inline?",
        traits="call"),
    OpSpec("func.call_indirect", "callee callee_operands*", "results*", "arg_attrs? res_attrs?",
        traits="call"),
    OpSpec("func.constant", "", "result", "value", traits="constant speculatable",
        effects=Effect.NONE),
    OpSpec("func.func", "", "",
        "sym_name function_type sym_visibility? arg_attrs? res_attrs? "
        "no_inline?",
        regions="body", traits="allocation-scope isolated symbol"),
    OpSpec("func.return", "operands*", traits="placed speculatable terminator",
        effects=Effect.NONE),
]
# fmt: on
