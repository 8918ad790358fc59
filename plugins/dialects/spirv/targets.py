"""What a SPIR-V module says of its target: its version, capabilities and modes of floats."""

from __future__ import annotations

import re

from xdsl.ir import Operation

from ....ir.adapter.nodes import ancestors, blocks_of, get_property, op_name, ops_of
from ....ir.attributes import attribute_text
from ....ir.models import Environment, keywords_of

_STORES_16 = r"16BitAccess|Storage\w+16\b|Float16Buffer"
_NARROW = (
    ("i8", "Int8", r"8BitAccess|Storage\w+8\b"),
    ("i16", "Int16", _STORES_16),
    ("f16", "Float16", _STORES_16),
)
_triples = re.compile(r"#spirv\.vce<[^>]*").findall
_version = re.compile(r"#spirv\.vce<\s*v(\d+)\.(\d+)").search
_leaves_floats_alone = re.compile(
    r"ContractionOff|DenormPreserve|RoundingModeRTE|SignedZeroInfNanPreserve"
    r"|FloatingPointModeIEEEINTEL|Initializer|Finalizer|Invocations|VecTypeHint|Xfb"
    r"|PointMode|Triangles|Quads|Isolines|PixelCenterInteger|PostDepthCoverage"
    r"|(LocalSize|Subgroup|Input|Output|Origin|Depth|Spacing|VertexOrder|Early|StencilRef"
    r"|DerivativeGroup|\w*Interlock|MaxWork|NoGlobalOffset|NumSIMD|SharedLocalMemory)\w*"
).fullmatch


def _targets(op: Operation) -> list[str]:
    """Each version, with its capabilities, that `op` or one around it names."""
    keys = ("vce_triple", "spirv.target_env", "targets")
    said = (get_property(outer, key) for outer in (op, *ancestors(op)) for key in keys)
    return [found for x in said if x is not None for found in _triples(attribute_text(x))]


def is_at_least(op: Operation, major: int, minor: int) -> bool:
    """Whether the ops around `op` allow that version. They do if they name none."""
    versions = map(_version, _targets(op))
    return all(x is not None and (int(x[1]), int(x[2])) >= (major, minor) for x in versions)


def storage_only(op: Operation) -> frozenset[str]:
    """The narrow types that a target has a capability to store, but none to compute with."""
    return frozenset(
        type
        for target in _targets(op)
        for type, capability, storage in _NARROW
        if re.search(storage, target) and not re.search(rf"\b{capability}\b", target)
    )


def float_modes(module: Operation) -> Environment:
    """A mode of one entry point counts for every function, since it may call any."""
    members = (op for block in blocks_of(module.regions[0]) for op in ops_of(block))
    modes = {
        mode
        for op in members
        if op_name(op).startswith("spirv.ExecutionMode")
        for mode in keywords_of(get_property(op, "execution_mode")) or [""]
        if not _leaves_floats_alone(mode)
    }
    return Environment(None, bool(modes), bool(modes - {"DenormFlushToZero"}))
