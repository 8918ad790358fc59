"""MLIR 22's func dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import input_types, result_types

# fmt: off
SPECS = [
    OpSpec("func.call", "operands*", "result*", "callee arg_attrs? res_attrs? no_inline?",
        traits="call",
        form="@callee(%operands*) attr-dict : signature(operands -> result*)"),
    OpSpec("func.call_indirect", "callee callee_operands*", "results*",
        "arg_attrs? res_attrs?", traits="call",
        form="%callee(%callee_operands*) attr-dict : type(callee)",
        types={"callee_operands": (input_types, "callee"),
            "results": (result_types, "callee")}),
    OpSpec("func.constant", "", "result", "value", traits="constant speculatable",
        effects=Effect.NONE,
        form="attr-dict @value : type-list(result)"),
    OpSpec("func.func", "", "",
        "sym_name function_type sym_visibility? arg_attrs? res_attrs? no_inline?", regions="body",
        traits="allocation-scope isolated symbol"),
    OpSpec("func.return", "operands*", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="attr-dict {%operands* : type(operands)}"),
]
# fmt: on
