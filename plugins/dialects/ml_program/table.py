"""MLIR 22's ml_program dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("ml_program.func", "", "",
        "sym_name function_type arg_attrs? res_attrs? sym_visibility?", regions="body",
        traits="isolated symbol"),
    OpSpec("ml_program.global", "", "", "sym_name type is_mutable? value? sym_visibility?",
        traits="symbol"),
    OpSpec("ml_program.global_load", "", "result", "global", effects=Effect.READ,
        form="@global : type(result) attr-dict"),
    OpSpec("ml_program.global_load_const", "", "result", "global", traits="speculatable",
        effects=Effect.NONE,
        form="@global : type(result) attr-dict"),
    OpSpec("ml_program.global_load_graph", "consumeTokens*", "result produceToken", "global",
        effects=Effect.READ),
    OpSpec("ml_program.global_store", "value", "", "global",
        effects=Effect.WRITE | Effect.OBSERVABLE,
        form="@global = %value : type(value) attr-dict"),
    OpSpec("ml_program.global_store_graph", "value consumeTokens*", "produceToken", "global",
        effects=Effect.READ),
    OpSpec("ml_program.output", "operands*", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="attr-dict {%operands* : type(operands)}"),
    OpSpec("ml_program.return", "operands*", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="attr-dict {%operands* : type(operands)}"),
    OpSpec("ml_program.subgraph", "", "",
        "sym_name function_type arg_attrs? res_attrs? sym_visibility?", regions="body",
        traits="graph isolated symbol"),
    OpSpec("ml_program.token", "", "token", traits="speculatable", effects=Effect.NONE,
        form="attr-dict", types={"token": "!ml_program.token"}),
]
# fmt: on
