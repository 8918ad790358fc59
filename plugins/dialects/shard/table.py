"""MLIR 22's shard dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Enum, Flag, Integer, IntegerArray

# fmt: off
_REDUCTION_KIND = Enum(
    "sum=1 max min product average bitwise_and bitwise_or bitwise_xor "
    "generic=100",
    "#shard<partial {}>")

SPECS = [
    OpSpec("shard.all_gather", "input", "result", "grid grid_axes? gather_axis",
        defaults={"grid_axes": "array<i16>"}, traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} gather_axis = $gather_axis "
        "attr-dict : type(input) -> type(result)",
        codecs={"grid_axes": IntegerArray("i16"), "gather_axis": Integer("index")}),
    OpSpec("shard.all_reduce", "input", "result", "grid grid_axes? reduction?",
        defaults={"grid_axes": "array<i16>", "reduction": "#shard<partial sum>"},
        traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} {reduction = $reduction} "
        "attr-dict : type(input) -> type(result)",
        codecs={"grid_axes": IntegerArray("i16"), "reduction": _REDUCTION_KIND}),
    OpSpec("shard.all_slice", "input", "result", "grid grid_axes? slice_axis",
        defaults={"grid_axes": "array<i16>"}, traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} slice_axis = $slice_axis "
        "attr-dict : type(input) -> type(result)",
        codecs={"grid_axes": IntegerArray("i16"), "slice_axis": Integer("index")}),
    OpSpec("shard.all_to_all", "input", "result", "grid grid_axes? split_axis concat_axis",
        defaults={"grid_axes": "array<i16>"}, traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} split_axis = $split_axis "
        "concat_axis = $concat_axis attr-dict : type(input) -> type(result)",
        codecs={"grid_axes": IntegerArray("i16"), "split_axis": Integer("index"),
            "concat_axis": Integer("index")}),
    OpSpec("shard.broadcast", "input root_dynamic*", "result", "grid grid_axes? root",
        defaults={"grid_axes": "array<i16>"}, traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} root = index-list(root_dynamic, "
        "root) attr-dict : signature(input, root_dynamic -> result)",
        codecs={"grid_axes": IntegerArray("i16")}),
    OpSpec("shard.gather", "input root_dynamic*", "result", "grid grid_axes? gather_axis root",
        defaults={"grid_axes": "array<i16>"}, traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} gather_axis = $gather_axis root "
        "= index-list(root_dynamic, root) attr-dict : signature(input, "
        "root_dynamic -> result)",
        codecs={"grid_axes": IntegerArray("i16"), "gather_axis": Integer("index")}),
    OpSpec("shard.get_sharding", "source", "result", traits="speculatable",
        effects=Effect.NONE,
        form="%source attr-dict : type(source) -> type(result)"),
    OpSpec("shard.grid", "", "", "sym_name shape", traits="speculatable symbol",
        effects=Effect.NONE),
    OpSpec("shard.grid_shape", "", "result*", "grid axes?", defaults={"axes": "array<i16>"},
        traits="speculatable", effects=Effect.NONE,
        form="@grid {axes = $axes} attr-dict : type(result*)",
        codecs={"axes": IntegerArray("i16")}),
    OpSpec("shard.neighbors_linear_indices", "device*", "neighbor_down neighbor_up",
        "grid split_axes", traits="speculatable", effects=Effect.NONE,
        form="on @grid[%device*] split_axes = $split_axes attr-dict : "
        "type-list(neighbor_down, neighbor_up)",
        codecs={"split_axes": IntegerArray("i16")}, types={"device": "index"}),
    OpSpec("shard.process_linear_index", "", "result", "grid", traits="speculatable",
        effects=Effect.NONE,
        form="on @grid attr-dict : type(result)"),
    OpSpec("shard.process_multi_index", "", "result*", "grid axes?",
        defaults={"axes": "array<i16>"}, traits="speculatable", effects=Effect.NONE,
        form="on @grid {axes = $axes} attr-dict : type(result*)",
        codecs={"axes": IntegerArray("i16")}),
    OpSpec("shard.recv", "input source_dynamic*", "result", "grid grid_axes? source?",
        defaults={"grid_axes": "array<i16>"},
        form="%input on @grid {grid_axes = $grid_axes} {source = "
        "index-list(source_dynamic, source)} attr-dict : signature(input, "
        "source_dynamic -> result)",
        codecs={"grid_axes": IntegerArray("i16")}),
    OpSpec("shard.reduce", "input root_dynamic*", "result", "grid grid_axes? reduction? root",
        defaults={"grid_axes": "array<i16>", "reduction": "#shard<partial sum>"},
        traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} {reduction = $reduction} root = "
        "index-list(root_dynamic, root) attr-dict : signature(input, root_dynamic "
        "-> result)",
        codecs={"grid_axes": IntegerArray("i16"), "reduction": _REDUCTION_KIND}),
    OpSpec("shard.reduce_scatter", "input", "result",
        "grid grid_axes? reduction? scatter_axis",
        defaults={"grid_axes": "array<i16>", "reduction": "#shard<partial sum>"},
        traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} {reduction = $reduction} "
        "scatter_axis = $scatter_axis attr-dict : type(input) -> type(result)",
        codecs={"grid_axes": IntegerArray("i16"), "reduction": _REDUCTION_KIND,
            "scatter_axis": Integer("index")}),
    OpSpec("shard.scatter", "input root_dynamic*", "result",
        "grid grid_axes? scatter_axis root", defaults={"grid_axes": "array<i16>"},
        traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} scatter_axis = $scatter_axis "
        "root = index-list(root_dynamic, root) attr-dict : signature(input, "
        "root_dynamic -> result)",
        codecs={"grid_axes": IntegerArray("i16"), "scatter_axis": Integer("index")}),
    OpSpec("shard.send", "input destination_dynamic*", "result", "grid grid_axes? destination",
        defaults={"grid_axes": "array<i16>"},
        form="%input on @grid {grid_axes = $grid_axes} destination = "
        "index-list(destination_dynamic, destination) attr-dict : signature(input, "
        "destination_dynamic -> result)",
        codecs={"grid_axes": IntegerArray("i16")}),
    OpSpec("shard.shard", "src sharding", "result", "annotate_for_users?",
        traits="speculatable", effects=Effect.NONE,
        form="%src to %sharding {$annotate_for_users} attr-dict : type(result, src)",
        codecs={"annotate_for_users": Flag("annotate_for_users")},
        types={"sharding": "!shard.sharding"}),
    OpSpec("shard.shard_shape", "dims_dynamic* sharding device_dynamic*", "result*",
        "dims device operandSegmentSizes", traits="speculatable", effects=Effect.NONE,
        form="dims = index-list(dims_dynamic, dims) sharding = %sharding device = "
        "index-list(device_dynamic, device) attr-dict : type-list(result*)",
        types={"dims_dynamic": "index", "sharding": "!shard.sharding",
            "device_dynamic": "index"}),
    OpSpec("shard.sharding", "dynamic_sharded_dims_offsets* dynamic_halo_sizes*", "result",
        "grid split_axes static_sharded_dims_offsets? static_halo_sizes? "
        "operandSegmentSizes",
        defaults={"static_sharded_dims_offsets": "array<i64>",
            "static_halo_sizes": "array<i64>"},
        traits="speculatable", effects=Effect.NONE),
    OpSpec("shard.shift", "input", "result", "grid grid_axes? shift_axis offset rotate?",
        defaults={"grid_axes": "array<i16>"}, traits="speculatable", effects=Effect.NONE,
        form="%input on @grid {grid_axes = $grid_axes} shift_axis = $shift_axis offset "
        "= $offset {$rotate} attr-dict : type(input) -> type(result)",
        codecs={"grid_axes": IntegerArray("i16"), "shift_axis": Integer("index"),
            "offset": Integer("i64"), "rotate": Flag("rotate")}),
    OpSpec("shard.update_halo", "destination halo_sizes*", "result",
        "grid split_axes static_halo_sizes?", defaults={"static_halo_sizes": "array<i64>"},
        traits="speculatable", effects=Effect.NONE),
]
# fmt: on
