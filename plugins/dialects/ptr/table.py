"""MLIR 22's ptr dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.attributes import attribute_type
from ....ir.models import Effect, OpSpec
from ....ir.text.forms import (
    Boxed,
    Enum,
    Flag,
    Integer,
    Parameters,
    String,
    Type,
    boolean_like,
)

# fmt: off
_ATOMIC_ORDERING = Enum("not_atomic unordered monotonic acquire release acq_rel seq_cst", "i32")
_PTR_DIFF_FLAGS = Enum("none nuw nsw", "i8", separator="|")

SPECS = [
    OpSpec("ptr.constant", "", "result", "value", traits="constant speculatable",
        effects=Effect.NONE,
        form="attr-dict $value", types={"result": (attribute_type, "$value")}),
    OpSpec("ptr.from_ptr", "ptr metadata?", "result", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("ptr.gather", "ptrs mask passthrough", "result", "alignment?",
        defaults={"alignment": "[]"}, native="alignment",
        form="%ptrs, %mask, %passthrough {alignment = $alignment} attr-dict : "
        "type(ptrs) -> type(result, passthrough)",
        codecs={"alignment": Boxed(Integer("i64"))}, types={"mask": (boolean_like, "result")}),
    OpSpec("ptr.get_metadata", "ptr", "result", traits="speculatable", effects=Effect.NONE),
    OpSpec("ptr.load", "ptr", "value",
        "alignment? volatile_? nontemporal? invariant? invariantGroup? ordering? "
        "syncscope?",
        defaults={"alignment": "[]", "volatile_": "false", "nontemporal": "false",
            "invariant": "false", "invariantGroup": "false", "ordering": "0 : i32"},
        native="alignment volatile_ nontemporal invariant invariantGroup ordering",
        form="{$volatile_} %ptr {atomic {syncscope($syncscope)} $ordering} "
        "{$nontemporal & $invariant & $invariantGroup & alignment = $alignment} "
        "attr-dict : type(ptr) -> type(value)",
        codecs={"volatile_": Flag("volatile"), "syncscope": String(),
            "ordering": _ATOMIC_ORDERING, "nontemporal": Flag("nontemporal"),
            "invariant": Flag("invariant"), "invariantGroup": Flag("invariant_group"),
            "alignment": Boxed(Integer("i64"))}),
    OpSpec("ptr.masked_load", "ptr mask passthrough", "result", "alignment?",
        defaults={"alignment": "[]"}, native="alignment",
        form="%ptr, %mask, %passthrough {alignment = $alignment} attr-dict : type(ptr) "
        "-> type(result, passthrough)",
        codecs={"alignment": Boxed(Integer("i64"))}, types={"mask": (boolean_like, "result")}),
    OpSpec("ptr.masked_store", "value ptr mask", "", "alignment?",
        defaults={"alignment": "[]"}, native="alignment",
        form="%value, %ptr, %mask {alignment = $alignment} attr-dict : type(value), "
        "type(ptr)",
        codecs={"alignment": Boxed(Integer("i64"))}, types={"mask": (boolean_like, "value")}),
    OpSpec("ptr.ptr_add", "base offset", "result", "flags?", defaults={"flags": "0 : i32"},
        native="flags", traits="speculatable", effects=Effect.NONE),
    OpSpec("ptr.ptr_diff", "lhs rhs", "result", "flags?", defaults={"flags": "0 : i8"},
        native="flags", traits="speculatable", effects=Effect.NONE,
        form="{$flags} %lhs, %rhs attr-dict : type(lhs, rhs) -> type(result)",
        codecs={"flags": _PTR_DIFF_FLAGS}),
    OpSpec("ptr.scatter", "value ptrs mask", "", "alignment?", defaults={"alignment": "[]"},
        native="alignment",
        form="%value, %ptrs, %mask {alignment = $alignment} attr-dict : type(value), "
        "type(ptrs)",
        codecs={"alignment": Boxed(Integer("i64"))}, types={"mask": (boolean_like, "value")}),
    OpSpec("ptr.store", "value ptr", "",
        "alignment? volatile_? nontemporal? invariantGroup? ordering? syncscope?",
        defaults={"alignment": "[]", "volatile_": "false", "nontemporal": "false",
            "invariantGroup": "false", "ordering": "0 : i32"},
        native="alignment volatile_ nontemporal invariantGroup ordering",
        form="{$volatile_} %value, %ptr {atomic {syncscope($syncscope)} $ordering} "
        "{$nontemporal & $invariantGroup & alignment = $alignment} attr-dict : "
        "type(value), type(ptr)",
        codecs={"volatile_": Flag("volatile"), "syncscope": String(),
            "ordering": _ATOMIC_ORDERING, "nontemporal": Flag("nontemporal"),
            "invariantGroup": Flag("invariant_group"), "alignment": Boxed(Integer("i64"))}),
    OpSpec("ptr.to_ptr", "ptr", "result", traits="speculatable", effects=Effect.NONE,
        form="%ptr attr-dict : type(ptr) -> type(result)",
        codecs={"result": Parameters("!ptr.ptr")}),
    OpSpec("ptr.type_offset", "", "result", "elementType", traits="speculatable",
        effects=Effect.NONE,
        form="$elementType attr-dict : type(result)", codecs={"elementType": Type()}),
]
# fmt: on
