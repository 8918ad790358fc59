"""Running single ops in compiled code, on a table in memory so that LLVM cannot fold them.

A row is the bits of the operands' lanes, with those that we expect of the results.
"""

import math
import struct

from kildall.ir.algebra import floats

from .llvm import mlir_opt, run_mlir
from .ops import FLOATS, sort_of


def part_of(type):
    return type[len("complex<") : -1] if type.startswith("complex") else None


def stages(type):
    """The types through which a value goes between an `i64` and `type`, and the casts each way."""
    if type.startswith("tensor"):
        element = type[len("tensor<1x") : -1]
        build = "tensor.from_elements {0} : {2}"
        return [*stages(element), (type, build, "tensor.extract {0}[%zero] : {1}")]
    cast = "arith.{} {{0}} : {{1}} to {{2}}".format
    if type == "index":
        return [(type, cast("index_cast"), cast("index_cast"))]
    if type in FLOATS:
        return [*stages(f"i{sort_of(type).width}"), (type, cast("bitcast"), cast("bitcast"))]
    return [] if type == "i64" else [(type, cast("trunci"), cast("extui"))]


def function_for(op, number):
    """A function that reads the op's operands from the table, runs it and prints its results."""
    lines = []

    def define(text):
        lines.append(f"%v{len(lines)} = {text}")
        return f"%v{len(lines) - 1}"

    def read(type):
        if part := part_of(type):
            return define(f"complex.create {read(part)}, {read(part)} : {type}")
        value, current = define("func.call @next() : () -> i64"), "i64"
        for target, forth, _ in stages(type):
            value, current = define(forth.format(value, current, target)), target
        return value

    def write(value, type):
        if part := part_of(type):
            for name in ("re", "im"):
                write(define(f"complex.{name} {value} : {type}"), part)
            return
        path = stages(type)
        sources = ["i64", *(stage[0] for stage in path)]
        for (current, _, back), target in reversed(list(zip(path, sources, strict=False))):
            value = define(back.format(value, current, target))
        lines.append(f"vector.print {value} : i64")

    operands = list(map(read, op.operand_types))
    signature = f"({', '.join(op.operand_types)}) -> ({', '.join(op.result_types)})"
    properties = f"<{{{op.properties}}}>" if op.properties else ""
    count = len(op.result_types)
    lines.append(f'%r:{count} = "{op.name}"({", ".join(operands)}) {properties} : {signature}')
    for position, type in enumerate(op.result_types):
        write(f"%r#{position}", type)
    body = "\n".join(lines)
    return f"func.func @op{number}() {{\n%zero = arith.constant 0 : index\n{body}\nreturn\n}}"


def program_for(ops, tables):
    words = [word for rows in tables for operands, _ in rows for word in operands]
    table = f"memref<{len(words)}xi64>"
    calls = "\n".join(
        f"%f{number} = func.constant @op{number} : () -> ()\n"
        f"%n{number} = arith.constant {len(rows)} : index\n"
        f"func.call @repeat(%f{number}, %n{number}) : (() -> (), index) -> ()"
        for number, rows in enumerate(tables)
    )
    functions = "\n".join(function_for(op, number) for number, op in enumerate(ops))
    return f"""
    memref.global @table : {table} = dense<"0x{struct.pack(f"<{len(words)}Q", *words).hex()}">
    memref.global @position : memref<index> = dense<0>
    func.func @next() -> i64 {{
      %table = memref.get_global @table : {table}
      %cell = memref.get_global @position : memref<index>
      %position = memref.load %cell[] : memref<index>
      %one = arith.constant 1 : index
      %following = arith.addi %position, %one : index
      memref.store %following, %cell[] : memref<index>
      %word = memref.load %table[%position] : {table}
      return %word : i64
    }}
    func.func @repeat(%function: () -> (), %count: index) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      scf.for %i = %zero to %count step %one {{ func.call_indirect %function() : () -> () }}
      return
    }}
    {functions}
    func.func @main() {{ {calls}
      return
    }}"""


def agree(ours, theirs, sort):
    both_nan = sort.is_float and all(math.isnan(floats.decode(x, sort)) for x in (ours, theirs))
    return ours == theirs or both_nan


def differences(ops, tables, *lowerings, agree=agree):
    """For each op that compiled code runs otherwise: some operands, our lane and its lane."""
    program = program_for(ops, tables)
    printed, found = iter(run_mlir(mlir_opt(program, *lowerings) if lowerings else program)), {}
    for op, rows in zip(ops, tables, strict=True):
        sorts = [sort_of(x) for x in op.result_types for _ in range(2 if part_of(x) else 1)]
        for operands, results in rows:
            for ours, sort in zip(results, sorts, strict=True):
                theirs = int(next(printed)) & sort.mask
                if not agree(ours, theirs, sort):
                    found[op] = list(map(hex, (*operands, ours, theirs)))
    assert next(printed, None) is None
    return found
