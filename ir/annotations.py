"""The attributes that are written on a value, such as `%key: i32 {secret.secret}`.

MLIR keeps them on ops: in `arg_attrs` and `res_attrs`, each an array with a dictionary a value.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, SymbolRefAttr
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from .adapter.nodes import ancestors, blocks_of, get_property, ops_of
from .symbols import references_of, symbol_name
from .text.positions import note


def has_attribute(value: SSAValue, name: str) -> bool:
    """Whether `get_attribute` finds one. An attribute may itself be falsy, as the integer 0 is."""
    return get_attribute(value, name) is not None


def get_attribute(value: SSAValue, name: str) -> Attribute | None:
    """For a function's argument, its entry in `arg_attrs`. For a result, its entry in the op's
    `res_attrs`, or else the op's own attribute, or else its entry in the callee's `res_attrs`.
    The address of a global has the attributes of the global."""
    if isinstance(value, BlockArgument):
        op = value.block.parent_op()
        if op is None or value.block is not op.regions[0].first_block:
            return None
        return _entry(op, "arg_attrs", value.index, name)
    if not isinstance(value, OpResult):
        raise TypeError(f"expected an SSA value, but got a {type(value).__name__}")
    op = value.op
    found = _entry(op, "res_attrs", value.index, name)
    if found is None:
        found = op.properties.get(name, op.attributes.get(name))
    if found is not None:
        return found
    if isinstance(path := get_property(op, "callee"), SymbolRefAttr):
        callee = _resolve(op, [x.data for x in (path.root_reference, *path.nested_references)])
        return callee and _entry(callee, "res_attrs", value.index, name)
    paths = () if op.operands else references_of(op)
    symbol = _resolve(op, paths[0]) if len(paths) == 1 else None
    is_global = symbol is not None and get_property(symbol, "function_type") is None
    return symbol.attributes.get(name) if symbol and is_global else None


def _entry(op: Operation, key: str, index: int, name: str) -> Attribute | None:
    listed = get_property(op, key)
    entry = listed.data[index] if isinstance(listed, ArrayAttr) and index < len(listed) else None
    return entry.data.get(name) if isinstance(entry, DictionaryAttr) else None


def _resolve(user: Operation, path: Sequence[str]) -> Operation | None:
    """A symbol that `user` names, in the table that holds the function or global around it."""
    found = None
    for found in ancestors(user):
        if get_property(found, "function_type") is not None:
            found = found.parent_op()
            break
        if symbol_name(found) is not None:
            # It may be no table, but a global with an initializer.
            found = found if _member(found, path[0]) else found.parent_op()
            break
    for name in path:
        found = None if found is None else _member(found, name)
    return found


def _member(table: Operation, name: str) -> Operation | None:
    """The index is noted on the table, and made anew when an edit has made its answer wrong."""
    found = getattr(table, "_members", {}).get(name)
    if found is None or found.parent_op() is not table or symbol_name(found) != name:
        ops = (op for region in table.regions for x in blocks_of(region) for op in ops_of(x))
        note(table, "_members", members := {symbol_name(op): op for op in ops})
        found = members.get(name)
    return found
