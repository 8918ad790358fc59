"""MLIR 22's nvgpu dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("nvgpu.device_async_copy", "dst dstIndices* src srcIndices* srcElements?", "asyncToken",
        "dstElements bypassL1? operandSegmentSizes", reads="src", writes="dst"),
    OpSpec("nvgpu.device_async_create_group", "inputTokens*", "asyncToken"),
    OpSpec("nvgpu.device_async_wait", "asyncDependencies", "", "numGroups?"),
    OpSpec("nvgpu.ldmatrix", "srcMemref indices*", "res", "transpose numTiles",
        effects=Effect.READ, reads="srcMemref"),
    OpSpec("nvgpu.mbarrier.arrive", "barriers mbarId", "token"),
    OpSpec("nvgpu.mbarrier.arrive.expect_tx", "barriers txcount mbarId predicate?"),
    OpSpec("nvgpu.mbarrier.arrive.nocomplete", "barriers mbarId count", "token"),
    OpSpec("nvgpu.mbarrier.create", "", "barriers"),
    OpSpec("nvgpu.mbarrier.get", "barriers mbarId", "mbarrierPointer"),
    OpSpec("nvgpu.mbarrier.init", "barriers count mbarId predicate?"),
    OpSpec("nvgpu.mbarrier.test.wait", "barriers token mbarId", "waitComplete"),
    OpSpec("nvgpu.mbarrier.try_wait.parity", "barriers phaseParity ticks mbarId"),
    OpSpec("nvgpu.mma.sp.sync", "matrixA matrixB matrixC sparseMetadata", "res",
        "mmaShape sparsitySelector? tf32Enabled?", traits="speculatable", effects=Effect.NONE),
    OpSpec("nvgpu.mma.sync", "matrixA matrixB matrixC", "res", "mmaShape tf32Enabled?",
        traits="speculatable", effects=Effect.NONE),
    OpSpec("nvgpu.rcp", "in", "out", "rounding? ftz?", traits="speculatable", effects=Effect.NONE),
    OpSpec("nvgpu.tma.async.load",
        "dst barriers tensorMapDescriptor coordinates* mbarId multicastMask? "
        "predicate?",
        "", "operandSegmentSizes", writes="dst"),
    OpSpec("nvgpu.tma.async.store", "src tensorMapDescriptor coordinates* predicate?", "",
        "operandSegmentSizes", reads="src", writes="tensorMapDescriptor"),
    OpSpec("nvgpu.tma.create.descriptor", "tensor boxDimensions*", "tensorMap"),
    OpSpec("nvgpu.tma.fence.descriptor", "tensorMapDescriptor"),
    OpSpec("nvgpu.tma.prefetch.descriptor", "tensorMapDescriptor predicate?"),
    OpSpec("nvgpu.warpgroup.generate.descriptor", "tensor tensorMap", "descriptor", reads="tensor"),
    OpSpec("nvgpu.warpgroup.mma", "descriptorA descriptorB matrixC", "matrixD",
        "waitGroup? transposeA? transposeB?"),
    OpSpec("nvgpu.warpgroup.mma.init.accumulator", "", "matrixC"),
    OpSpec("nvgpu.warpgroup.mma.store", "matrixD dstMemref", writes="dstMemref"),
]
# fmt: on
