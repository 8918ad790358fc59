"""MLIR 22's acc dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("acc.atomic.capture", "ifCond?", regions="region", traits="recursive-effects"),
    OpSpec("acc.atomic.read", "x v ifCond?", "", "element_type"),
    OpSpec("acc.atomic.update", "x ifCond?", regions="region", traits="recursive-effects",
        reads="x", writes="x"),
    OpSpec("acc.atomic.write", "x expr ifCond?"),
    OpSpec("acc.attach", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var"),
    OpSpec("acc.bounds", "lowerbound? upperbound? extent? stride? startIdx?", "result",
        "strideInBytes? operandSegmentSizes", effects=Effect.NONE),
    OpSpec("acc.cache", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.copyin", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.copyout", "accVar var bounds* asyncOperands*", "",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar", writes="var"),
    OpSpec("acc.create", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, writes="accVar"),
    OpSpec("acc.data", "ifCond? asyncOperands* waitOperands* dataClauseOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? defaultAttr? "
        "operandSegmentSizes",
        regions="region", traits="recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.declare", "dataClauseOperands*", regions="region", traits="recursive-effects",
        effects=Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.declare_device_resident", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var"),
    OpSpec("acc.declare_enter", "dataClauseOperands*", "token",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.declare_exit", "token? dataClauseOperands*", "", "operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.declare_link", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var"),
    OpSpec("acc.delete", "accVar bounds* asyncOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? dataClause? structured? implicit? "
        "modifiers? name? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar"),
    OpSpec("acc.detach", "accVar bounds* asyncOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? dataClause? structured? implicit? "
        "modifiers? name? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar"),
    OpSpec("acc.deviceptr", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.enter_data", "ifCond? asyncOperand? waitDevnum? waitOperands* dataClauseOperands*",
        "", "async? wait? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.exit_data", "ifCond? asyncOperand? waitDevnum? waitOperands* dataClauseOperands*",
        "", "async? wait? finalize? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.firstprivate", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.firstprivate.recipe", "", "", "sym_name type",
        regions="initRegion copyRegion destroyRegion", traits="allocation-scope isolated symbol"),
    OpSpec("acc.firstprivate_map", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.get_extent", "bounds", "result", effects=Effect.NONE),
    OpSpec("acc.get_lowerbound", "bounds", "result", effects=Effect.NONE),
    OpSpec("acc.get_stride", "bounds", "result", effects=Effect.NONE),
    OpSpec("acc.get_upperbound", "bounds", "result", effects=Effect.NONE),
    OpSpec("acc.getdeviceptr", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.global_ctor", "", "", "sym_name", regions="region", traits="isolated symbol"),
    OpSpec("acc.global_dtor", "", "", "sym_name", regions="region", traits="isolated symbol"),
    OpSpec("acc.host_data", "ifCond? dataClauseOperands*", "", "ifPresent? operandSegmentSizes",
        regions="region", effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.init", "deviceNum? ifCond?", "", "device_types? operandSegmentSizes"),
    OpSpec("acc.kernel_environment", "dataClauseOperands* asyncOperands* waitOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? operandSegmentSizes",
        regions="region", traits="recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.kernels",
        "asyncOperands* waitOperands* numGangs* numWorkers* vectorLength* "
        "ifCond? selfCond? reductionOperands* privateOperands* "
        "firstprivateOperands* dataClauseOperands*",
        "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? numGangsSegments? "
        "numGangsDeviceType? numWorkersDeviceType? vectorLengthDeviceType? "
        "selfAttr? defaultAttr? combined? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.loop",
        "lowerbound* upperbound* step* gangOperands* workerNumOperands* "
        "vectorOperands* tileOperands* cacheOperands* privateOperands* "
        "firstprivateOperands* reductionOperands*",
        "results*",
        "inclusiveUpperbound? collapse? collapseDeviceType? "
        "gangOperandsArgType? gangOperandsSegments? gangOperandsDeviceType? "
        "workerNumOperandsDeviceType? vectorOperandsDeviceType? seq? "
        "independent? auto_? gang? worker? vector? tileOperandsSegments? "
        "tileOperandsDeviceType? combined? unstructured? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects",
        effects=Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.nocreate", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.parallel",
        "asyncOperands* waitOperands* numGangs* numWorkers* vectorLength* "
        "ifCond? selfCond? reductionOperands* privateOperands* "
        "firstprivateOperands* dataClauseOperands*",
        "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? numGangsSegments? "
        "numGangsDeviceType? numWorkersDeviceType? vectorLengthDeviceType? "
        "selfAttr? defaultAttr? combined? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.present", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.private", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE, writes="accVar"),
    OpSpec("acc.private.recipe", "", "", "sym_name type", regions="initRegion destroyRegion",
        traits="allocation-scope isolated symbol"),
    OpSpec("acc.reduction", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.reduction.recipe", "", "", "sym_name type reductionOperator",
        regions="initRegion combinerRegion destroyRegion",
        traits="allocation-scope isolated symbol"),
    OpSpec("acc.routine", "", "",
        "sym_name func_name bindIdName? bindStrName? bindIdNameDeviceType? "
        "bindStrNameDeviceType? worker? vector? seq? nohost? implicit? gang? "
        "gangDim? gangDimDeviceType?",
        traits="isolated"),
    OpSpec("acc.serial",
        "asyncOperands* waitOperands* ifCond? selfCond? reductionOperands* "
        "privateOperands* firstprivateOperands* dataClauseOperands*",
        "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? selfAttr? "
        "defaultAttr? combined? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.set", "defaultAsync? deviceNum? ifCond?", "", "device_type? operandSegmentSizes",
        effects=Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.shutdown", "deviceNum? ifCond?", "", "device_types? operandSegmentSizes"),
    OpSpec("acc.terminator", traits="speculatable terminator", effects=Effect.NONE),
    OpSpec("acc.update", "ifCond? asyncOperands* waitOperands* dataClauseOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? ifPresent? "
        "operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.update_device", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.update_host", "accVar var bounds* asyncOperands*", "",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar", writes="var"),
    OpSpec("acc.use_device", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.wait", "waitOperands* asyncOperand? waitDevnum? ifCond?", "",
        "async? operandSegmentSizes"),
    OpSpec("acc.yield", "operands*", traits="placed speculatable terminator", effects=Effect.NONE),
]
# fmt: on
