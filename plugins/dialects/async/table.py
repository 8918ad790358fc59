"""MLIR 22's async dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("async.add_to_group", "operand group", "rank"),
    OpSpec("async.await", "operand", "result?"),
    OpSpec("async.await_all", "operand"),
    OpSpec("async.call", "operands*", "result*", "callee arg_attrs? res_attrs?", traits="call"),
    OpSpec("async.coro.begin", "id", "handle"),
    OpSpec("async.coro.end", "handle"),
    OpSpec("async.coro.free", "id handle"),
    OpSpec("async.coro.id", "", "id"),
    OpSpec("async.coro.save", "handle", "state"),
    OpSpec("async.coro.suspend", "state", successors="suspendDest resumeDest cleanupDest",
        traits="terminator"),
    OpSpec("async.create_group", "size", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("async.execute", "dependencies* bodyOperands*", "token bodyResults*",
        "operandSegmentSizes", regions="bodyRegion", traits="allocation-scope recursive-effects"),
    OpSpec("async.func", "", "", "sym_name function_type sym_visibility? arg_attrs? res_attrs?",
        regions="body", traits="isolated symbol"),
    OpSpec("async.return", "operands*", traits="placed speculatable terminator",
        effects=Effect.NONE),
    OpSpec("async.runtime.add_ref", "operand", "", "count"),
    OpSpec("async.runtime.add_to_group", "operand group", "rank"),
    OpSpec("async.runtime.await", "operand"),
    OpSpec("async.runtime.await_and_resume", "operand handle"),
    OpSpec("async.runtime.create", "", "result"),
    OpSpec("async.runtime.create_group", "size", "result"),
    OpSpec("async.runtime.drop_ref", "operand", "", "count"),
    OpSpec("async.runtime.is_error", "operand", "is_error"),
    OpSpec("async.runtime.load", "storage", "result"),
    OpSpec("async.runtime.num_worker_threads", "", "result"),
    OpSpec("async.runtime.resume", "handle"),
    OpSpec("async.runtime.set_available", "operand"),
    OpSpec("async.runtime.set_error", "operand"),
    OpSpec("async.runtime.store", "value storage"),
    OpSpec("async.yield", "operands*", traits="placed speculatable terminator",
        effects=Effect.NONE),
]
# fmt: on
