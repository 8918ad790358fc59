"""MLIR 22's amdgpu dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("amdgpu.dpp", "old src", "result",
        "kind permArgument? row_mask? bank_mask? bound_ctrl?", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("amdgpu.ext_packed_fp8", "source", "res", "index", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("amdgpu.fat_raw_buffer_cast", "source validBytes? cacheSwizzleStride?", "result",
        "boundsCheck? resetOffset? operandSegmentSizes", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("amdgpu.gather_to_lds", "src srcIndices* dst dstIndices*", "",
        "transferType operandSegmentSizes", reads="src", writes="dst"),
    OpSpec("amdgpu.lds_barrier"),
    OpSpec("amdgpu.make_dma_base", "global global_indices* lds lds_indices*", "base",
        "operandSegmentSizes", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.make_dma_descriptor",
        "base global_dynamic_sizes* global_dynamic_strides* "
        "shared_dynamic_sizes* workgroup_mask? early_timeout? pad_amount? "
        "pad_interval? atomic_barrier_address? atomic_barrier_indices* "
        "global_increment? lds_increment? iteration_count?",
        "desc",
        "global_static_sizes global_static_strides shared_static_sizes "
        "operandSegmentSizes",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.make_gather_dma_base", "global global_indices* lds lds_indices*", "base",
        "operandSegmentSizes", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.make_gather_dma_descriptor",
        "base indices global_dynamic_sizes* global_dynamic_strides* "
        "shared_dynamic_sizes* workgroup_mask? early_timeout? pad_amount? "
        "pad_interval? atomic_barrier_address? atomic_barrier_indices* "
        "global_increment? lds_increment? iteration_count?",
        "desc",
        "global_static_sizes global_static_strides shared_static_sizes "
        "operandSegmentSizes",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.memory_counter_wait", "", "", "load? store? ds? exp? tensor?"),
    OpSpec("amdgpu.mfma", "sourceA sourceB destC", "destD",
        "m n k blocks? cbsz? abid? blgp? reducePrecision? negateA? negateB? "
        "negateC?",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.packed_scaled_trunc", "source scale existing?", "res", "index",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.packed_stoch_round_fp8", "source stochiasticParam existing?", "res",
        "storeIndex", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.packed_trunc_2xfp8", "sourceA sourceB? existing?", "res",
        "wordIndex operandSegmentSizes", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.permlane_swap", "src", "result", "row_length fetch_inactive? bound_ctrl?",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.raw_buffer_atomic_cmpswap", "src cmp memref indices* sgprOffset?", "value",
        "boundsCheck? indexOffset? operandSegmentSizes", reads="memref", writes="memref"),
    OpSpec("amdgpu.raw_buffer_atomic_fadd", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", reads="memref", writes="memref"),
    OpSpec("amdgpu.raw_buffer_atomic_fmax", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", reads="memref", writes="memref"),
    OpSpec("amdgpu.raw_buffer_atomic_smax", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", reads="memref", writes="memref"),
    OpSpec("amdgpu.raw_buffer_atomic_umin", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", reads="memref", writes="memref"),
    OpSpec("amdgpu.raw_buffer_load", "memref indices* sgprOffset?", "value",
        "boundsCheck? indexOffset? operandSegmentSizes", reads="memref"),
    OpSpec("amdgpu.raw_buffer_store", "value memref indices* sgprOffset?", "",
        "boundsCheck? indexOffset? operandSegmentSizes", writes="memref"),
    OpSpec("amdgpu.scaled_ext_packed", "source scale", "res", "index", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("amdgpu.scaled_ext_packed_matrix", "source scale", "res",
        "blockSize firstScaleLane firstScaleByte", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.scaled_mfma", "sourceA sourceB destC scalesA scalesB", "destD",
        "m n k scalesIdxA scalesIdxB", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.scaled_wmma", "sourceA sourceB destC scaleA scaleB", "destD",
        "m n k a_first_scale_lane b_first_scale_lane", traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.sched_barrier", "", "", "opts"),
    OpSpec("amdgpu.sparse_mfma", "sourceA sourceB destC sparseIdx", "destD", "m n k cbsz? abid?",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.swizzle_bitmode", "src", "result", "and_mask or_mask xor_mask",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("amdgpu.tensor_load_to_lds", "desc",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("amdgpu.tensor_store_from_lds", "desc",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("amdgpu.transpose_load", "src srcIndices*", "result", reads="src"),
    OpSpec("amdgpu.wmma", "sourceA sourceB destC", "destD",
        "m n k subwordOffset? unsignedA? unsignedB? clamp?", traits="speculatable",
        effects=Effect.NONE),
]
# fmt: on
