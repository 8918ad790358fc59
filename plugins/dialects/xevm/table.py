"""MLIR 22's xevm dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import OpSpec

# fmt: off
SPECS = [
    OpSpec("xevm.blockload", "ptr", "res", "cache_control?", reads="ptr"),
    OpSpec("xevm.blockload2d", "ptr base_width base_height base_pitch x y", "res",
        "elem_size_in_bits tile_width tile_height v_blocks transpose "
        "pack_register cache_control?",
        reads="ptr"),
    OpSpec("xevm.blockprefetch2d", "ptr base_width base_height base_pitch x y", "",
        "elem_size_in_bits tile_width tile_height v_blocks cache_control?"),
    OpSpec("xevm.blockstore", "ptr val", "", "cache_control?", writes="ptr"),
    OpSpec("xevm.blockstore2d", "ptr base_width base_height base_pitch x y stored_val", "",
        "elem_size_in_bits tile_width tile_height cache_control?", writes="ptr"),
    OpSpec("xevm.group_count.x", "", "res", "range?"),
    OpSpec("xevm.group_count.y", "", "res", "range?"),
    OpSpec("xevm.group_count.z", "", "res", "range?"),
    OpSpec("xevm.group_id.x", "", "res", "range?"),
    OpSpec("xevm.group_id.y", "", "res", "range?"),
    OpSpec("xevm.group_id.z", "", "res", "range?"),
    OpSpec("xevm.lane_id", "", "res", "range?"),
    OpSpec("xevm.local_id.x", "", "res", "range?"),
    OpSpec("xevm.local_id.y", "", "res", "range?"),
    OpSpec("xevm.local_id.z", "", "res", "range?"),
    OpSpec("xevm.local_size.x", "", "res", "range?"),
    OpSpec("xevm.local_size.y", "", "res", "range?"),
    OpSpec("xevm.local_size.z", "", "res", "range?"),
    OpSpec("xevm.memfence", "", "", "scope addrspace?"),
    OpSpec("xevm.mma", "a b c?", "d", "shape types"),
    OpSpec("xevm.prefetch", "ptr", "", "cache_control?"),
    OpSpec("xevm.subgroup_id", "", "res", "range?"),
    OpSpec("xevm.subgroup_size", "", "res", "range?"),
]
# fmt: on
