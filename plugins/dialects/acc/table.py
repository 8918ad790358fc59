"""MLIR 22's acc dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Enum, SymbolName, Type

# fmt: off
_REDUCTION_OPERATOR = Enum("none add mul max min iand ior xor eqv neqv land lor",
    "#acc.reduction_operator<{}>")

SPECS = [
    OpSpec("acc.atomic.capture", "ifCond?", regions="region", traits="recursive-effects",
        form="{if(%ifCond?)} single-block(acc.terminator) attr-dict", types={"ifCond": "i1"}),
    OpSpec("acc.atomic.read", "x v ifCond?", "", "element_type",
        form="{if(%ifCond?)} %v = %x : type(v), type(x), $element_type attr-dict",
        codecs={"element_type": Type()}, types={"ifCond": "i1"}),
    OpSpec("acc.atomic.update", "x ifCond?", regions="region", traits="recursive-effects",
        reads="x", writes="x",
        form="{if(%ifCond?)} %x : type(x) single-block(acc.yield) attr-dict",
        types={"ifCond": "i1"}),
    OpSpec("acc.atomic.write", "x expr ifCond?",
        form="{if(%ifCond?)} %x = %expr : type(x), type(expr) attr-dict", types={"ifCond": "i1"}),
    OpSpec("acc.attach", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_attach>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var"),
    OpSpec("acc.bounds", "lowerbound? upperbound? extent? stride? startIdx?", "result",
        "strideInBytes? operandSegmentSizes", defaults={"strideInBytes": "false"},
        effects=Effect.NONE,
        form="{lowerbound(%lowerbound? : type(lowerbound)) & upperbound(%upperbound? : "
        "type(upperbound)) & extent(%extent? : type(extent)) & stride(%stride? : "
        "type(stride)) & startIdx(%startIdx? : type(startIdx))} attr-dict",
        types={"result": "!acc.data_bounds_ty"}),
    OpSpec("acc.cache", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_cache>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.copyin", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_copyin>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.copyout", "accVar var bounds* asyncOperands*", "",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_copyout>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar", writes="var"),
    OpSpec("acc.create", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_create>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, writes="accVar"),
    OpSpec("acc.data", "ifCond? asyncOperands* waitOperands* dataClauseOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? defaultAttr? "
        "operandSegmentSizes",
        regions="region", traits="recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.declare", "dataClauseOperands*", regions="region", traits="recursive-effects",
        effects=Effect.WRITE | Effect.OBSERVABLE,
        form="dataOperands(%dataClauseOperands* : type(dataClauseOperands)) region "
        "attr-dict-with-keyword"),
    OpSpec("acc.declare_device_resident", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_declare_device_resident>",
            "structured": "true", "implicit": "false",
            "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var"),
    OpSpec("acc.declare_enter", "dataClauseOperands*", "token",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE,
        form="{dataOperands(%dataClauseOperands* : type(dataClauseOperands))} "
        "attr-dict-with-keyword",
        types={"token": "!acc.declare_token"}),
    OpSpec("acc.declare_exit", "token? dataClauseOperands*", "", "operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE,
        form="{token(%token?) & dataOperands(%dataClauseOperands* : "
        "type(dataClauseOperands))} attr-dict-with-keyword",
        types={"token": "!acc.declare_token"}),
    OpSpec("acc.declare_link", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_declare_link>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="var"),
    OpSpec("acc.delete", "accVar bounds* asyncOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? dataClause? structured? implicit? "
        "modifiers? name? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_delete>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar"),
    OpSpec("acc.detach", "accVar bounds* asyncOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? dataClause? structured? implicit? "
        "modifiers? name? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_detach>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar"),
    OpSpec("acc.deviceptr", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_deviceptr>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.enter_data",
        "ifCond? asyncOperand? waitDevnum? waitOperands* dataClauseOperands*", "",
        "async? wait? operandSegmentSizes", effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.exit_data",
        "ifCond? asyncOperand? waitDevnum? waitOperands* dataClauseOperands*", "",
        "async? wait? finalize? operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.firstprivate", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_firstprivate>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.firstprivate.recipe", "", "", "sym_name type",
        regions="initRegion copyRegion destroyRegion", traits="allocation-scope isolated symbol",
        form="$sym_name : $type attr-dict-with-keyword init region copy region {destroy "
        "region}",
        codecs={"sym_name": SymbolName(), "type": Type()}),
    OpSpec("acc.firstprivate_map", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_firstprivate>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.get_extent", "bounds", "result", effects=Effect.NONE,
        form="%bounds attr-dict : (type(bounds)) -> type(result)"),
    OpSpec("acc.get_lowerbound", "bounds", "result", effects=Effect.NONE,
        form="%bounds attr-dict : (type(bounds)) -> type(result)"),
    OpSpec("acc.get_stride", "bounds", "result", effects=Effect.NONE,
        form="%bounds attr-dict : (type(bounds)) -> type(result)"),
    OpSpec("acc.get_upperbound", "bounds", "result", effects=Effect.NONE,
        form="%bounds attr-dict : (type(bounds)) -> type(result)"),
    OpSpec("acc.getdeviceptr", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_getdeviceptr>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.global_ctor", "", "", "sym_name", regions="region", traits="isolated symbol",
        form="$sym_name region attr-dict-with-keyword", codecs={"sym_name": SymbolName()}),
    OpSpec("acc.global_dtor", "", "", "sym_name", regions="region", traits="isolated symbol",
        form="$sym_name region attr-dict-with-keyword", codecs={"sym_name": SymbolName()}),
    OpSpec("acc.host_data", "ifCond? dataClauseOperands*", "",
        "ifPresent? operandSegmentSizes", regions="region",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE,
        form="{if(%ifCond?) & dataOperands(%dataClauseOperands* : "
        "type(dataClauseOperands))} region attr-dict-with-keyword",
        types={"ifCond": "i1"}),
    OpSpec("acc.init", "deviceNum? ifCond?", "", "device_types? operandSegmentSizes",
        form="{device_num(%deviceNum? : type(deviceNum)) & if(%ifCond?)} "
        "attr-dict-with-keyword",
        types={"ifCond": "i1"}),
    OpSpec("acc.kernel_environment", "dataClauseOperands* asyncOperands* waitOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? operandSegmentSizes",
        regions="region", traits="recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.kernels",
        "asyncOperands* waitOperands* numGangs* numWorkers* vectorLength* ifCond? "
        "selfCond? reductionOperands* privateOperands* firstprivateOperands* "
        "dataClauseOperands*",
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
        "inclusiveUpperbound? collapse? collapseDeviceType? gangOperandsArgType? "
        "gangOperandsSegments? gangOperandsDeviceType? "
        "workerNumOperandsDeviceType? vectorOperandsDeviceType? seq? independent? "
        "auto_? gang? worker? vector? tileOperandsSegments? "
        "tileOperandsDeviceType? combined? unstructured? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects",
        effects=Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.nocreate", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_no_create>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.parallel",
        "asyncOperands* waitOperands* numGangs* numWorkers* vectorLength* ifCond? "
        "selfCond? reductionOperands* privateOperands* firstprivateOperands* "
        "dataClauseOperands*",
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
        defaults={"dataClause": "#acc<data_clause acc_present>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.private", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_private>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE, writes="accVar"),
    OpSpec("acc.private.recipe", "", "", "sym_name type", regions="initRegion destroyRegion",
        traits="allocation-scope isolated symbol",
        form="$sym_name : $type attr-dict-with-keyword init region {destroy region}",
        codecs={"sym_name": SymbolName(), "type": Type()}),
    OpSpec("acc.reduction", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_reduction>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.reduction.recipe", "", "", "sym_name type reductionOperator",
        regions="initRegion combinerRegion destroyRegion",
        traits="allocation-scope isolated symbol",
        form="$sym_name : $type attr-dict-with-keyword reduction_operator "
        "$reductionOperator init region combiner region {destroy region}",
        codecs={"sym_name": SymbolName(), "type": Type(),
            "reductionOperator": _REDUCTION_OPERATOR}),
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
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? selfAttr? defaultAttr? "
        "combined? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.set", "defaultAsync? deviceNum? ifCond?", "",
        "device_type? operandSegmentSizes", effects=Effect.WRITE | Effect.OBSERVABLE,
        form="{default_async(%defaultAsync? : type(defaultAsync)) & "
        "device_num(%deviceNum? : type(deviceNum)) & if(%ifCond?)} "
        "attr-dict-with-keyword",
        types={"ifCond": "i1"}),
    OpSpec("acc.shutdown", "deviceNum? ifCond?", "", "device_types? operandSegmentSizes",
        form="{device_num(%deviceNum? : type(deviceNum)) & if(%ifCond?)} "
        "attr-dict-with-keyword",
        types={"ifCond": "i1"}),
    OpSpec("acc.terminator", traits="speculatable terminator", effects=Effect.NONE,
        form="attr-dict"),
    OpSpec("acc.update", "ifCond? asyncOperands* waitOperands* dataClauseOperands*", "",
        "asyncOperandsDeviceType? asyncOnly? waitOperandsSegments? "
        "waitOperandsDeviceType? hasWaitDevnum? waitOnly? ifPresent? "
        "operandSegmentSizes",
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("acc.update_device", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_update_device>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE, reads="var", writes="accVar"),
    OpSpec("acc.update_host", "accVar var bounds* asyncOperands*", "",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_update_host>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.WRITE | Effect.OBSERVABLE, reads="accVar", writes="var"),
    OpSpec("acc.use_device", "var varPtrPtr? bounds* asyncOperands*", "accVar",
        "varType asyncOperandsDeviceType? asyncOnly? dataClause? structured? "
        "implicit? modifiers? name? recipe? operandSegmentSizes",
        defaults={"dataClause": "#acc<data_clause acc_use_device>", "structured": "true",
            "implicit": "false", "modifiers": "#acc<data_clause_modifier none>"},
        effects=Effect.READ | Effect.OBSERVABLE),
    OpSpec("acc.wait", "waitOperands* asyncOperand? waitDevnum? ifCond?", "",
        "async? operandSegmentSizes"),
    OpSpec("acc.yield", "operands*", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="attr-dict {%operands* : type(operands)}"),
]
# fmt: on
