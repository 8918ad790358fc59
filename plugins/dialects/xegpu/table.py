"""MLIR 22's xegpu dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Enum, Integer

# fmt: off
_ATOMIC_RMW_KIND = Enum(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins "
    "minu mulf muli ori xori",
    "i64")
_MEMORY_SPACE = Enum("global slm=3", "#xegpu<memory_space {}>")
_FENCE_SCOPE = Enum("workgroup gpu", "#xegpu<fence_scope {}>")

SPECS = [
    OpSpec("xegpu.alloc_nbarrier", "", "", "nbarrier_num",
        form="$nbarrier_num attr-dict", codecs={"nbarrier_num": Integer("i64")}),
    OpSpec("xegpu.atomic_rmw", "tensorDesc mask value", "result", "kind layout?",
        traits="speculatable", effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE,
        form="$kind %tensorDesc, %mask, %value attr-dict : type(tensorDesc), "
        "type(mask), type(value) -> type(result)",
        codecs={"kind": _ATOMIC_RMW_KIND}),
    OpSpec("xegpu.convert_layout", "source", "result", "input_layout target_layout",
        traits="speculatable", effects=Effect.NONE,
        form="%source prop-dict attr-dict : type(source, result)"),
    OpSpec("xegpu.create_mem_desc", "source", "mem_desc", traits="speculatable",
        effects=Effect.NONE,
        form="%source prop-dict attr-dict: type(source) -> type(mem_desc)"),
    OpSpec("xegpu.create_nd_tdesc", "source offsets* shape* strides*", "TensorDesc",
        "const_offsets? const_shape? const_strides? operandSegmentSizes", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("xegpu.create_tdesc", "source offsets", "TensorDesc", traits="speculatable",
        effects=Effect.NONE,
        form="%source, %offsets attr-dict : type(source), type(offsets) -> "
        "type(TensorDesc)"),
    OpSpec("xegpu.dpas", "lhs rhs acc?", "result", "layout_a? layout_b? layout_cd?",
        traits="speculatable", effects=Effect.NONE,
        form="%lhs, %rhs{, %acc?} attr-dict : type(lhs), type(rhs){, type(acc)} -> "
        "type(result)"),
    OpSpec("xegpu.fence", "", "", "memory_kind fence_scope",
        form="memory_kind = $memory_kind, fence_scope = $fence_scope attr-dict",
        codecs={"memory_kind": _MEMORY_SPACE, "fence_scope": _FENCE_SCOPE}),
    OpSpec("xegpu.init_nbarrier", "nbarrier_id participant_thread_num", "result",
        form="%nbarrier_id, %participant_thread_num attr-dict : type(nbarrier_id), "
        "type(participant_thread_num) -> type(result)"),
    OpSpec("xegpu.load", "source offsets? mask", "value",
        "chunk_size? l1_hint? l2_hint? l3_hint? layout?", effects=Effect.READ,
        form="%source{[%offsets?]}, %mask prop-dict attr-dict : type-list(source, "
        "offsets, mask) -> type(value)"),
    OpSpec("xegpu.load_matrix", "mem_desc offsets*", "res",
        "const_offsets subgroup_block_io? layout?", effects=Effect.READ,
        form="%mem_desc``index-list(offsets, const_offsets) prop-dict attr-dict: "
        "type-list(mem_desc, offsets) -> type-list(res)"),
    OpSpec("xegpu.load_nd", "TensorDesc offsets*", "value",
        "const_offsets? packed? transpose? l1_hint? l2_hint? l3_hint? layout?",
        effects=Effect.READ),
    OpSpec("xegpu.nbarrier_arrive", "nbarrier",
        form="%nbarrier attr-dict : type(nbarrier)"),
    OpSpec("xegpu.nbarrier_wait", "nbarrier",
        form="%nbarrier attr-dict : type(nbarrier)"),
    OpSpec("xegpu.prefetch", "source offsets?", "",
        "l1_hint? l2_hint? l3_hint? offset_align_byte? layout?",
        form="%source{[%offsets?]} prop-dict attr-dict : type-list(source, offsets)"),
    OpSpec("xegpu.prefetch_nd", "TensorDesc offsets*", "",
        "const_offsets? l1_hint? l2_hint? l3_hint? layout?"),
    OpSpec("xegpu.store", "value dest offsets? mask", "",
        "chunk_size? l1_hint? l2_hint? l3_hint? layout?", effects=Effect.WRITE | Effect.OBSERVABLE,
        form="%value, %dest{[%offsets?]}, %mask prop-dict attr-dict : type-list(value, "
        "dest, offsets, mask)"),
    OpSpec("xegpu.store_matrix", "data mem_desc offsets*", "",
        "const_offsets subgroup_block_io? layout?", effects=Effect.WRITE | Effect.OBSERVABLE,
        form="%data, %mem_desc``index-list(offsets, const_offsets) prop-dict attr-dict: "
        "type-list(data, mem_desc, offsets)"),
    OpSpec("xegpu.store_nd", "value TensorDesc offsets*", "",
        "const_offsets? l1_hint? l2_hint? l3_hint? layout?",
        effects=Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("xegpu.update_nd_offset", "TensorDesc offsets*", "result", "const_offsets",
        traits="speculatable", effects=Effect.NONE,
        form="%TensorDesc, index-list(offsets, const_offsets) attr-dict : type(result, "
        "TensorDesc)",
        types={"offsets": "index"}),
    OpSpec("xegpu.update_offset", "TensorDesc offsets", "result",
        form="%TensorDesc, %offsets attr-dict : type(TensorDesc, result), type(offsets)"),
]
# fmt: on
