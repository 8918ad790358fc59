"""MLIR 22's omp dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("omp.allocate_dir", "varList* allocator?", "", "align? operandSegmentSizes"),
    OpSpec("omp.atomic.capture", "", "", "hint? memory_order?", regions="region",
        traits="recursive-effects"),
    OpSpec("omp.atomic.read", "x v", "", "element_type hint? memory_order?"),
    OpSpec("omp.atomic.update", "x", "", "atomic_control? hint? memory_order?", regions="region",
        traits="recursive-effects", reads="x", writes="x"),
    OpSpec("omp.atomic.write", "x expr", "", "hint? memory_order?"),
    OpSpec("omp.barrier"),
    OpSpec("omp.cancel", "if_expr?", "", "cancel_directive"),
    OpSpec("omp.cancellation_point", "", "", "cancel_directive"),
    OpSpec("omp.canonical_loop", "tripCount cli?", regions="region"),
    OpSpec("omp.critical", "", "", "name?", regions="region"),
    OpSpec("omp.critical.declare", "", "", "sym_name hint?", traits="symbol"),
    OpSpec("omp.declare_mapper", "", "", "sym_name type", regions="body", traits="isolated symbol"),
    OpSpec("omp.declare_mapper.info", "map_vars*", traits="placed terminator"),
    OpSpec("omp.declare_reduction", "", "", "sym_name type byref_element_type?",
        regions="allocRegion initializerRegion reductionRegion atomicReductionRegion "
        "cleanupRegion dataPtrPtrRegion",
        traits="isolated symbol"),
    OpSpec("omp.distribute",
        "allocate_vars* allocator_vars* dist_schedule_chunk_size? private_vars*", "",
        "dist_schedule_static? order? order_mod? private_syms? "
        "private_needs_barrier? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.flush", "varList*"),
    OpSpec("omp.loop", "private_vars* reduction_vars*", "",
        "bind_kind? private_syms? private_needs_barrier? order? order_mod? "
        "reduction_mod? reduction_byref? reduction_syms? operandSegmentSizes",
        regions="region"),
    OpSpec("omp.loop_nest", "loop_lower_bounds* loop_upper_bounds* loop_steps*", "",
        "collapse_num_loops? loop_inclusive? tile_sizes?", regions="region",
        traits="recursive-effects"),
    OpSpec("omp.map.bounds", "lower_bound? upper_bound? extent? stride? start_idx?", "result",
        "stride_in_bytes? operandSegmentSizes", effects=Effect.NONE),
    OpSpec("omp.map.info", "var_ptr var_ptr_ptr? members* bounds*", "omp_ptr",
        "var_type map_type map_capture_type members_index? mapper_id? name? "
        "partial_map? operandSegmentSizes"),
    OpSpec("omp.masked", "filtered_thread_id?", regions="region"),
    OpSpec("omp.master", regions="region"),
    OpSpec("omp.new_cli", "", "result"),
    OpSpec("omp.ordered", "doacross_depend_vars*", "", "doacross_depend_type? doacross_num_loops?"),
    OpSpec("omp.ordered.region", "", "", "par_level_simd?", regions="region"),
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
        effects=Effect.WRITE | Effect.OBSERVABLE),
    OpSpec("omp.section", regions="region", traits="placed"),
    OpSpec("omp.sections", "allocate_vars* allocator_vars* private_vars* reduction_vars*", "",
        "nowait? private_syms? private_needs_barrier? reduction_mod? "
        "reduction_byref? reduction_syms? operandSegmentSizes",
        regions="region"),
    OpSpec("omp.simd",
        "aligned_vars* if_expr? linear_vars* linear_step_vars* "
        "nontemporal_vars* private_vars* reduction_vars*",
        "",
        "alignments? linear_var_types? order? order_mod? private_syms? "
        "private_needs_barrier? reduction_mod? reduction_byref? reduction_syms?"
        " safelen? simdlen? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.single", "allocate_vars* allocator_vars* copyprivate_vars* private_vars*", "",
        "copyprivate_syms? nowait? private_syms? private_needs_barrier? "
        "operandSegmentSizes",
        regions="region"),
    OpSpec("omp.target",
        "allocate_vars* allocator_vars* depend_vars* device? "
        "has_device_addr_vars* host_eval_vars* if_expr? in_reduction_vars* "
        "is_device_ptr_vars* map_vars* private_vars* thread_limit?",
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
    OpSpec("omp.target_freemem", "device heapref", effects=Effect.FREE, frees="device heapref"),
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
        "grainsize_mod? in_reduction_byref? in_reduction_syms? mergeable? "
        "nogroup? num_tasks_mod? private_syms? private_needs_barrier? "
        "reduction_mod? reduction_byref? reduction_syms? untied? "
        "operandSegmentSizes",
        regions="region", traits="allocation-scope recursive-effects"),
    OpSpec("omp.taskwait", "depend_vars*", "", "depend_kinds? nowait?"),
    OpSpec("omp.taskyield"),
    OpSpec("omp.teams",
        "allocate_vars* allocator_vars* if_expr? num_teams_lower? "
        "num_teams_upper? private_vars* reduction_vars* thread_limit?",
        "",
        "private_syms? private_needs_barrier? reduction_mod? reduction_byref? "
        "reduction_syms? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.terminator", traits="speculatable terminator", effects=Effect.NONE),
    OpSpec("omp.threadprivate", "sym_addr", "tls_addr"),
    OpSpec("omp.tile", "generatees* applyees* sizes*", "", "operandSegmentSizes"),
    OpSpec("omp.unroll_heuristic", "applyee"),
    OpSpec("omp.workdistribute", regions="region"),
    OpSpec("omp.workshare", "", "", "nowait?", regions="region", traits="recursive-effects"),
    OpSpec("omp.workshare.loop_wrapper", regions="region", traits="recursive-effects"),
    OpSpec("omp.wsloop",
        "allocate_vars* allocator_vars* linear_vars* linear_step_vars* "
        "private_vars* reduction_vars* schedule_chunk?",
        "",
        "linear_var_types? nowait? order? order_mod? ordered? private_syms? "
        "private_needs_barrier? reduction_mod? reduction_byref? reduction_syms?"
        " schedule_kind? schedule_mod? schedule_simd? operandSegmentSizes",
        regions="region", traits="recursive-effects"),
    OpSpec("omp.yield", "results*", traits="placed speculatable terminator", effects=Effect.NONE),
]
# fmt: on
