"""The spirv dialect."""

from xdsl.ir import Attribute, Operation

from ....ir.adapter.nodes import op_name
from ....ir.models import Buffer, Dialect, Environment, keywords_of
from . import arithmetic, constants, memory, numerics, structure
from .addresses import place, pointee_of
from .targets import float_modes, storage_only
from .types import buffer_of, lay_out, members


def _is_promise(name: str, value: Attribute) -> bool:
    if name in ("function_control", "spirv.decoration"):
        return not keywords_of(value).isdisjoint(("Pure", "Const", "Restrict", "RestrictPointer"))
    return name == "alignment"


def _buffer(type: Attribute) -> Buffer | None:
    cells = buffer_of(type)
    return cells and cells._replace(pointee=pointee_of(type))


def _environment(op: Operation) -> Environment:
    if op_name(op) == "spirv.func":
        return Environment(storage_only=storage_only(op))
    if op_name(op) != "spirv.module":
        return Environment()
    memory.survey_globals(op)
    return float_modes(op)


DIALECT = Dialect(
    "spirv",
    [*constants.OPS, *arithmetic.OPS, *numerics.OPS, *memory.OPS, *structure.OPS],
    materialize=constants.materialize,
    layout=lay_out,
    members=members,
    placement=place,
    buffer=_buffer,
    is_promise=_is_promise,
    environment=_environment,
    conventions=(
        *("binding", "built_in", "descriptor_set", "function_control", "linkage_attributes"),
        *("location", "spirv.entry_point_abi", "spirv.interface_var_abi"),
    ),
    hints=("branch_weights", "loop_control", "selection_control"),
)
