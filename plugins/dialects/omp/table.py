"""MLIR 22's omp dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Enum, Flag, Integer, SymbolName, Type

# fmt: off
_CLAUSE_DEPEND = Enum("dependsource dependsink", "#omp<clause_depend({})>")

SPECS = [
    OpSpec("omp.allocate_dir", "varList* allocator?", "", "align? operandSegmentSizes",
        form="(%varList* : type(varList)) {align({$align}) & allocator(%allocator?)} "
        "attr-dict",
        codecs={"align": Integer("i64")}, types={"allocator": "i64"}),
    OpSpec("omp.atomic.capture", "", "", "hint? memory_order?", regions="region",
        traits="recursive-effects"),
    OpSpec("omp.atomic.read", "x v", "", "element_type hint? memory_order?"),
    OpSpec("omp.atomic.update", "x", "", "atomic_control? hint? memory_order?",
        regions="region", traits="recursive-effects", reads="x", writes="x"),
    OpSpec("omp.atomic.write", "x expr", "", "hint? memory_order?"),
    OpSpec("omp.barrier",
        form="attr-dict"),
    OpSpec("omp.cancel", "if_expr?", "", "cancel_directive"),
    OpSpec("omp.cancellation_point", "", "", "cancel_directive"),
    OpSpec("omp.canonical_loop", "tripCount cli?", regions="region"),
    OpSpec("omp.critical", "", "", "name?", regions="region",
        form="{(@name)} region attr-dict"),
    OpSpec("omp.critical.declare", "", "", "sym_name hint?", traits="symbol"),
    OpSpec("omp.declare_mapper", "", "", "sym_name type", regions="body",
        traits="isolated symbol",
        form="$sym_name : $type single-block attr-dict",
        codecs={"sym_name": SymbolName(), "type": Type()}),
    OpSpec("omp.declare_mapper.info", "map_vars*", traits="placed terminator",
        form="{map_entries(%map_vars* : type(map_vars))} attr-dict"),
    OpSpec("omp.declare_reduction", "", "", "sym_name type byref_element_type?",
        regions="allocRegion initializerRegion reductionRegion atomicReductionRegion "
        "cleanupRegion dataPtrPtrRegion",
        traits="isolated symbol",
        form="$sym_name : $type attr-dict-with-keyword {alloc region} init region "
        "combiner region {atomic region} {cleanup region} {data_ptr_ptr region}",
        codecs={"sym_name": SymbolName(), "type": Type()}),
    OpSpec("omp.distribute",
        "allocate_vars* allocator_vars* dist_schedule_chunk_size? private_vars*", "",
        "dist_schedule_static? order? order_mod? private_syms? "
        "private_needs_barrier? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.flush", "varList*",
        form="{(%varList* : type(varList))} attr-dict"),
    OpSpec("omp.loop", "private_vars* reduction_vars*", "",
        "bind_kind? private_syms? private_needs_barrier? order? order_mod? "
        "reduction_mod? reduction_byref? reduction_syms? operandSegmentSizes",
        regions="region"),
    OpSpec("omp.loop_nest", "loop_lower_bounds* loop_upper_bounds* loop_steps*", "",
        "collapse_num_loops? loop_inclusive? tile_sizes?", regions="region",
        traits="recursive-effects"),
    OpSpec("omp.map.bounds", "lower_bound? upper_bound? extent? stride? start_idx?", "result",
        "stride_in_bytes? operandSegmentSizes", defaults={"stride_in_bytes": "false"},
        effects=Effect.NONE,
        form="{lower_bound(%lower_bound? : type(lower_bound)) & "
        "upper_bound(%upper_bound? : type(upper_bound)) & extent(%extent? : "
        "type(extent)) & stride(%stride? : type(stride)) & start_idx(%start_idx? : "
        "type(start_idx))} attr-dict",
        types={"result": "!omp.map_bounds_ty"}),
    OpSpec("omp.map.info", "var_ptr var_ptr_ptr? members* bounds*", "omp_ptr",
        "var_type map_type map_capture_type members_index? mapper_id? name? "
        "partial_map? operandSegmentSizes",
        defaults={"partial_map": "false"}),
    OpSpec("omp.masked", "filtered_thread_id?", regions="region",
        form="{filter(%filtered_thread_id? : type(filtered_thread_id))} region attr-dict"),
    OpSpec("omp.master", regions="region",
        form="region attr-dict"),
    OpSpec("omp.new_cli", "", "result",
        form="attr-dict", types={"result": "!omp.cli"}),
    OpSpec("omp.ordered", "doacross_depend_vars*", "",
        "doacross_depend_type? doacross_num_loops?",
        form="{depend_type$doacross_depend_type} {depend_vec(%doacross_depend_vars* : "
        "type(doacross_depend_vars))} attr-dict",
        codecs={"doacross_depend_type": _CLAUSE_DEPEND}),
    OpSpec("omp.ordered.region", "", "", "par_level_simd?", regions="region",
        form="{$par_level_simd} region attr-dict",
        codecs={"par_level_simd": Flag("par_level_simd")}),
    OpSpec("omp.parallel",
        "allocate_vars* allocator_vars* if_expr? num_threads? private_vars* "
        "reduction_vars*",
        "",
        "private_syms? private_needs_barrier? proc_bind_kind? reduction_mod? "
        "reduction_byref? reduction_syms? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects"),
    OpSpec("omp.private", "", "", "sym_name type data_sharing_type",
        regions="init_region copy_region dealloc_region", traits="isolated"),
    OpSpec("omp.scan", "inclusive_vars* exclusive_vars*", "", "operandSegmentSizes",
        effects=Effect.WRITE | Effect.OBSERVABLE,
        form="{inclusive(%inclusive_vars* : type(inclusive_vars)) & "
        "exclusive(%exclusive_vars* : type(exclusive_vars))} attr-dict"),
    OpSpec("omp.section", regions="region", traits="placed",
        form="region attr-dict"),
    OpSpec("omp.sections", "allocate_vars* allocator_vars* private_vars* reduction_vars*", "",
        "nowait? private_syms? private_needs_barrier? reduction_mod? "
        "reduction_byref? reduction_syms? operandSegmentSizes",
        regions="region"),
    OpSpec("omp.simd",
        "aligned_vars* if_expr? linear_vars* linear_step_vars* nontemporal_vars* "
        "private_vars* reduction_vars*",
        "",
        "alignments? linear_var_types? order? order_mod? private_syms? "
        "private_needs_barrier? reduction_mod? reduction_byref? reduction_syms? "
        "safelen? simdlen? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.single", "allocate_vars* allocator_vars* copyprivate_vars* private_vars*", "",
        "copyprivate_syms? nowait? private_syms? private_needs_barrier? "
        "operandSegmentSizes",
        regions="region"),
    OpSpec("omp.target",
        "allocate_vars* allocator_vars* depend_vars* device? has_device_addr_vars* "
        "host_eval_vars* if_expr? in_reduction_vars* is_device_ptr_vars* map_vars* "
        "private_vars* thread_limit?",
        "",
        "bare? depend_kinds? in_reduction_byref? in_reduction_syms? nowait? "
        "private_syms? private_needs_barrier? private_maps? operandSegmentSizes",
        regions="region", traits="isolated"),
    OpSpec("omp.target_allocmem", "device typeparams* shape*", "result",
        "in_type uniq_name? bindc_name? operandSegmentSizes", effects=Effect.ALLOCATE),
    OpSpec("omp.target_data",
        "device? if_expr? map_vars* use_device_addr_vars* use_device_ptr_vars*", "",
        "operandSegmentSizes", regions="region"),
    OpSpec("omp.target_enter_data", "depend_vars* device? if_expr? map_vars*", "",
        "depend_kinds? nowait? operandSegmentSizes"),
    OpSpec("omp.target_exit_data", "depend_vars* device? if_expr? map_vars*", "",
        "depend_kinds? nowait? operandSegmentSizes"),
    OpSpec("omp.target_freemem", "device heapref", effects=Effect.FREE, frees="device heapref",
        form="%device, %heapref attr-dict : type(device), type(heapref)"),
    OpSpec("omp.target_update", "depend_vars* device? if_expr? map_vars*", "",
        "depend_kinds? nowait? operandSegmentSizes"),
    OpSpec("omp.task",
        "allocate_vars* allocator_vars* depend_vars* final? if_expr? "
        "in_reduction_vars* priority? private_vars* event_handle?",
        "",
        "depend_kinds? in_reduction_byref? in_reduction_syms? mergeable? "
        "private_syms? private_needs_barrier? untied? operandSegmentSizes",
        regions="region", traits="allocation-scope"),
    OpSpec("omp.taskgroup", "allocate_vars* allocator_vars* task_reduction_vars*", "",
        "task_reduction_byref? task_reduction_syms? operandSegmentSizes", regions="region",
        traits="allocation-scope"),
    OpSpec("omp.taskloop",
        "allocate_vars* allocator_vars* final? grainsize? if_expr? "
        "in_reduction_vars* num_tasks? priority? private_vars* reduction_vars*",
        "",
        "grainsize_mod? in_reduction_byref? in_reduction_syms? mergeable? nogroup? "
        "num_tasks_mod? private_syms? private_needs_barrier? reduction_mod? "
        "reduction_byref? reduction_syms? untied? operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects"),
    OpSpec("omp.taskwait", "depend_vars*", "", "depend_kinds? nowait?"),
    OpSpec("omp.taskyield",
        form="attr-dict"),
    OpSpec("omp.teams",
        "allocate_vars* allocator_vars* if_expr? num_teams_lower? num_teams_upper? "
        "private_vars* reduction_vars* thread_limit?",
        "",
        "private_syms? private_needs_barrier? reduction_mod? reduction_byref? "
        "reduction_syms? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.terminator", traits="speculatable terminator", effects=Effect.NONE,
        form="attr-dict"),
    OpSpec("omp.threadprivate", "sym_addr", "tls_addr",
        form="%sym_addr : type(sym_addr) -> type(tls_addr) attr-dict"),
    OpSpec("omp.tile", "generatees* applyees* sizes*", "", "operandSegmentSizes"),
    OpSpec("omp.unroll_heuristic", "applyee"),
    OpSpec("omp.workdistribute", regions="region",
        form="region attr-dict"),
    OpSpec("omp.workshare", "", "", "nowait?", regions="region", traits="recursive-effects",
        form="{$nowait} region attr-dict", codecs={"nowait": Flag("nowait")}),
    OpSpec("omp.workshare.loop_wrapper", regions="region", traits="recursive-effects",
        form="single-block attr-dict"),
    OpSpec("omp.wsloop",
        "allocate_vars* allocator_vars* linear_vars* linear_step_vars* "
        "private_vars* reduction_vars* schedule_chunk?",
        "",
        "linear_var_types? nowait? order? order_mod? ordered? private_syms? "
        "private_needs_barrier? reduction_mod? reduction_byref? reduction_syms? "
        "schedule_kind? schedule_mod? schedule_simd? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.yield", "results*", traits="placed speculatable terminator",
        effects=Effect.NONE,
        form="{(%results* : type(results))} attr-dict"),
]
# fmt: on
