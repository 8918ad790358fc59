"""MLIR 22's ptr dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("ptr.constant", "", "result", "value", traits="constant speculatable",
        effects=Effect.NONE),
    OpSpec("ptr.from_ptr", "ptr metadata?", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("ptr.gather", "ptrs mask passthrough", "result", "alignment?", native="alignment"),
    OpSpec("ptr.get_metadata", "ptr", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("ptr.load", "ptr", "value",
        "alignment? volatile_? nontemporal? invariant? invariantGroup? "
        "ordering? syncscope?",
        native="alignment volatile_ nontemporal invariant invariantGroup ordering"),
    OpSpec("ptr.masked_load", "ptr mask passthrough", "result", "alignment?", native="alignment"),
    OpSpec("ptr.masked_store", "value ptr mask", "", "alignment?", native="alignment"),
    OpSpec("ptr.ptr_add", "base offset", "result", "flags?", native="flags", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("ptr.ptr_diff", "lhs rhs", "result", "flags?", native="flags", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("ptr.scatter", "value ptrs mask", "", "alignment?", native="alignment"),
    OpSpec("ptr.store", "value ptr", "",
        "alignment? volatile_? nontemporal? invariantGroup? ordering? "
        "syncscope?",
        native="alignment volatile_ nontemporal invariantGroup ordering"),
    OpSpec("ptr.to_ptr", "ptr", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("ptr.type_offset", "", "result", "elementType", traits="speculatable",
        effects=Effect.NONE),
]
# fmt: on
