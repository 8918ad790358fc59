"""MLIR 22's amdgpu dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Enum, Flag, Integer, Type

# fmt: off
_DPP_PERM = Enum(
    "quad_perm row_shl row_shr row_ror wave_shl wave_shr wave_ror wave_rol "
    "row_mirror row_half_mirror row_bcast_15 row_bcast_31",
    "#amdgpu<dpp_perm {}>")
_SCHED_BARRIER_OPT_ENUM = Enum(
    "none non_mem_non_sideffect valu salu=4 mfma_wmma=8 all_vmem=16 "
    "vmem_read=32 vmem_write=64 all_ds=128 ds_read=256 ds_write=512 "
    "transcendental=1024",
    "#amdgpu.sched_barrier_opt<{}>", separator="|")

SPECS = [
    OpSpec("amdgpu.dpp", "old src", "result",
        "kind permArgument? row_mask? bank_mask? bound_ctrl?",
        defaults={"row_mask": "15 : i32", "bank_mask": "15 : i32", "bound_ctrl": "false"},
        traits="speculatable", effects=Effect.NONE,
        form="%old %src $kind{($permArgument)} attr-dict : type(result, old, src)",
        codecs={"kind": _DPP_PERM}),
    OpSpec("amdgpu.ext_packed_fp8", "source", "res", "index", traits="speculatable",
        effects=Effect.NONE,
        form="attr-dict %source[$index] : type(source) to type(res)",
        codecs={"index": Integer("i32")}),
    OpSpec("amdgpu.fat_raw_buffer_cast", "source validBytes? cacheSwizzleStride?", "result",
        "boundsCheck? resetOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        traits="speculatable", effects=Effect.NONE,
        form="%source {validBytes(%validBytes?) & "
        "cacheSwizzleStride(%cacheSwizzleStride?) & boundsCheck($boundsCheck) & "
        "$resetOffset} attr-dict : type(source) to type(result)",
        codecs={"boundsCheck": Integer("i1"), "resetOffset": Flag("resetOffset")},
        types={"validBytes": "i64", "cacheSwizzleStride": "i14"}),
    OpSpec("amdgpu.gather_to_lds", "src srcIndices* dst dstIndices*", "",
        "transferType operandSegmentSizes", reads="src", writes="dst",
        form="%src[%srcIndices*], %dst[%dstIndices*] attr-dict : $transferType, "
        "type(src), type(dst)",
        codecs={"transferType": Type()}, types={"srcIndices": "index", "dstIndices": "index"}),
    OpSpec("amdgpu.lds_barrier",
        form="attr-dict"),
    OpSpec("amdgpu.make_dma_base", "global global_indices* lds lds_indices*", "base",
        "operandSegmentSizes", traits="speculatable", effects=Effect.NONE,
        form="%global[%global_indices*], %lds[%lds_indices*] attr-dict : type(global), "
        "type(lds) -> type-list(base)",
        types={"global_indices": "index", "lds_indices": "index"}),
    OpSpec("amdgpu.make_dma_descriptor",
        "base global_dynamic_sizes* global_dynamic_strides* shared_dynamic_sizes* "
        "workgroup_mask? early_timeout? pad_amount? pad_interval? "
        "atomic_barrier_address? atomic_barrier_indices* global_increment? "
        "lds_increment? iteration_count?",
        "desc",
        "global_static_sizes global_static_strides shared_static_sizes "
        "operandSegmentSizes",
        traits="speculatable", effects=Effect.NONE,
        form="%base globalSize index-list(global_dynamic_sizes, global_static_sizes) "
        "globalStride index-list(global_dynamic_strides, global_static_strides) "
        "sharedSize index-list(shared_dynamic_sizes, shared_static_sizes) "
        "{padShared(%pad_amount? every %pad_interval?)} {workgroupMask "
        "%workgroup_mask? {earlyTimeout %early_timeout?}} "
        "{atomicBarrier(%atomic_barrier_address?[%atomic_barrier_indices*] : "
        "type(atomic_barrier_address))} {iterate %global_increment?, "
        "%lds_increment?, %iteration_count?} attr-dict : type(base) -> "
        "type-list(desc)",
        types={"global_dynamic_sizes": "index", "global_dynamic_strides": "index",
            "shared_dynamic_sizes": "index", "workgroup_mask": "vector<16xi1>",
            "early_timeout": "i1", "pad_amount": "i32", "pad_interval": "i32",
            "atomic_barrier_indices": "index", "global_increment": "index",
            "lds_increment": "i32", "iteration_count": "index"}),
    OpSpec("amdgpu.make_gather_dma_base", "global global_indices* lds lds_indices*", "base",
        "operandSegmentSizes", traits="speculatable", effects=Effect.NONE,
        form="%global[%global_indices*], %lds[%lds_indices*] attr-dict : type(global), "
        "type(lds) -> type-list(base)",
        types={"global_indices": "index", "lds_indices": "index"}),
    OpSpec("amdgpu.make_gather_dma_descriptor",
        "base indices global_dynamic_sizes* global_dynamic_strides* "
        "shared_dynamic_sizes* workgroup_mask? early_timeout? pad_amount? "
        "pad_interval? atomic_barrier_address? atomic_barrier_indices* "
        "global_increment? lds_increment? iteration_count?",
        "desc",
        "global_static_sizes global_static_strides shared_static_sizes "
        "operandSegmentSizes",
        traits="speculatable", effects=Effect.NONE,
        form="%base[%indices] globalSize index-list(global_dynamic_sizes, "
        "global_static_sizes) globalStride index-list(global_dynamic_strides, "
        "global_static_strides) sharedSize index-list(shared_dynamic_sizes, "
        "shared_static_sizes) {padShared(%pad_amount? every %pad_interval?)} "
        "{workgroupMask %workgroup_mask? {earlyTimeout %early_timeout?}} "
        "{atomicBarrier(%atomic_barrier_address?[%atomic_barrier_indices*] : "
        "type(atomic_barrier_address))} {iterate %global_increment?, "
        "%lds_increment?, %iteration_count?} attr-dict : type(base), type(indices) "
        "-> type-list(desc)",
        types={"global_dynamic_sizes": "index", "global_dynamic_strides": "index",
            "shared_dynamic_sizes": "index", "workgroup_mask": "vector<16xi1>",
            "early_timeout": "i1", "pad_amount": "i32", "pad_interval": "i32",
            "atomic_barrier_indices": "index", "global_increment": "index",
            "lds_increment": "i32", "iteration_count": "index"}),
    OpSpec("amdgpu.memory_counter_wait", "", "", "load? store? ds? exp? tensor?",
        form="{load({$load}) & store({$store}) & ds({$ds}) & exp({$exp}) & "
        "tensor({$tensor})} attr-dict",
        codecs={"load": Integer("i32"), "store": Integer("i32"), "ds": Integer("i32"),
            "exp": Integer("i32"), "tensor": Integer("i32")}),
    OpSpec("amdgpu.mfma", "sourceA sourceB destC", "destD",
        "m n k blocks? cbsz? abid? blgp? reducePrecision? negateA? negateB? "
        "negateC?",
        defaults={"blocks": "1 : i32", "cbsz": "0 : i32", "abid": "0 : i32",
            "blgp": "#amdgpu<mfma_perm_b none>"},
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.packed_scaled_trunc", "source scale existing?", "res", "index",
        traits="speculatable", effects=Effect.NONE,
        form="attr-dict %source into {%existing? | undef}[$index], %scale : "
        "type(source) to type(res) {into type(existing)}",
        codecs={"index": Integer("i32")}, types={"scale": "f32"}),
    OpSpec("amdgpu.packed_stoch_round_fp8", "source stochiasticParam existing?", "res",
        "storeIndex", traits="speculatable", effects=Effect.NONE,
        form="attr-dict %source + %stochiasticParam into {%existing? | "
        "undef}[$storeIndex] : type(source) to type(res) {into type(existing)}",
        codecs={"storeIndex": Integer("i32")}, types={"stochiasticParam": "i32"}),
    OpSpec("amdgpu.packed_trunc_2xfp8", "sourceA sourceB? existing?", "res",
        "wordIndex operandSegmentSizes", traits="speculatable", effects=Effect.NONE,
        form="attr-dict %sourceA, {%sourceB? | undef} into {%existing? | undef}[word "
        "$wordIndex] : type(sourceA) to type(res) {into type(existing)}",
        codecs={"wordIndex": Integer("i32")}, types={"sourceB": "f32"}),
    OpSpec("amdgpu.permlane_swap", "src", "result", "row_length fetch_inactive? bound_ctrl?",
        defaults={"fetch_inactive": "false", "bound_ctrl": "false"}, traits="speculatable",
        effects=Effect.NONE,
        form="%src $row_length attr-dict : type(result, src)",
        codecs={"row_length": Integer("i32")}),
    OpSpec("amdgpu.raw_buffer_atomic_cmpswap", "src cmp memref indices* sgprOffset?", "value",
        "boundsCheck? indexOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        reads="memref", writes="memref",
        form="attr-dict %src, %cmp -> %memref[%indices*] {sgprOffset %sgprOffset?} : "
        "type(value, src, cmp) -> type(memref), type(indices)",
        types={"sgprOffset": "i32"}),
    OpSpec("amdgpu.raw_buffer_atomic_fadd", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        reads="memref", writes="memref",
        form="attr-dict %value -> %memref[%indices*] {sgprOffset %sgprOffset?} : "
        "type(value) -> type(memref), type(indices)",
        types={"sgprOffset": "i32"}),
    OpSpec("amdgpu.raw_buffer_atomic_fmax", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        reads="memref", writes="memref",
        form="attr-dict %value -> %memref[%indices*] {sgprOffset %sgprOffset?} : "
        "type(value) -> type(memref), type(indices)",
        types={"sgprOffset": "i32"}),
    OpSpec("amdgpu.raw_buffer_atomic_smax", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        reads="memref", writes="memref",
        form="attr-dict %value -> %memref[%indices*] {sgprOffset %sgprOffset?} : "
        "type(value) -> type(memref), type(indices)",
        types={"sgprOffset": "i32"}),
    OpSpec("amdgpu.raw_buffer_atomic_umin", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        reads="memref", writes="memref",
        form="attr-dict %value -> %memref[%indices*] {sgprOffset %sgprOffset?} : "
        "type(value) -> type(memref), type(indices)",
        types={"sgprOffset": "i32"}),
    OpSpec("amdgpu.raw_buffer_load", "memref indices* sgprOffset?", "value",
        "boundsCheck? indexOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        reads="memref",
        form="attr-dict %memref[%indices*] {sgprOffset %sgprOffset?} : type(memref){, "
        "type(indices)} -> type(value)",
        types={"sgprOffset": "i32"}),
    OpSpec("amdgpu.raw_buffer_store", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", defaults={"boundsCheck": "true"},
        writes="memref",
        form="attr-dict %value -> %memref[%indices*] {sgprOffset %sgprOffset?} : "
        "type(value) -> type(memref){, type(indices)}",
        types={"sgprOffset": "i32"}),
    OpSpec("amdgpu.scaled_ext_packed", "source scale", "res", "index", traits="speculatable",
        effects=Effect.NONE,
        form="attr-dict %source[$index], %scale : type(source) to type(res)",
        codecs={"index": Integer("i32")}, types={"scale": "f32"}),
    OpSpec("amdgpu.scaled_ext_packed_matrix", "source scale", "res",
        "blockSize firstScaleLane firstScaleByte", traits="speculatable", effects=Effect.NONE,
        form="attr-dict %source scale(%scale) blockSize($blockSize) "
        "firstScaleLane($firstScaleLane) firstScaleByte($firstScaleByte) : "
        "type(source), type(scale) -> type(res)",
        codecs={"blockSize": Integer("i32"), "firstScaleLane": Integer("i32"),
            "firstScaleByte": Integer("i32")}),
    OpSpec("amdgpu.scaled_mfma", "sourceA sourceB destC scalesA scalesB", "destD",
        "m n k scalesIdxA scalesIdxB", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.scaled_wmma", "sourceA sourceB destC scaleA scaleB", "destD",
        "m n k a_first_scale_lane b_first_scale_lane", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.sched_barrier", "", "", "opts",
        form="allow = $opts attr-dict", codecs={"opts": _SCHED_BARRIER_OPT_ENUM}),
    OpSpec("amdgpu.sparse_mfma", "sourceA sourceB destC sparseIdx", "destD",
        "m n k cbsz? abid?", defaults={"cbsz": "0 : i32", "abid": "0 : i32"},
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.swizzle_bitmode", "src", "result", "and_mask or_mask xor_mask",
        traits="speculatable", effects=Effect.NONE,
        form="%src $and_mask $or_mask $xor_mask attr-dict : type(result, src)",
        codecs={"and_mask": Integer("i32"), "or_mask": Integer("i32"),
            "xor_mask": Integer("i32")}),
    OpSpec("amdgpu.tensor_load_to_lds", "desc",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE,
        form="%desc attr-dict : type(desc)"),
    OpSpec("amdgpu.tensor_store_from_lds", "desc",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE,
        form="%desc attr-dict : type(desc)"),
    OpSpec("amdgpu.transpose_load", "src srcIndices*", "result", reads="src",
        form="%src[%srcIndices*] attr-dict : type(src) -> type(result)",
        types={"srcIndices": "index"}),
    OpSpec("amdgpu.wmma", "sourceA sourceB destC", "destD",
        "m n k subwordOffset? unsignedA? unsignedB? clamp?", defaults={"subwordOffset": "0 : i32"},
        traits="speculatable", effects=Effect.NONE),
]
# fmt: on
