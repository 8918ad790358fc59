"""The gpu dialect: launches, buffers, and the ops whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent
from . import buffers, launch

_OPS = [
    *launch.OPS,
    *buffers.OPS,
    *convergent("gpu", "rotate shuffle subgroup_broadcast"),
    *convergent("gpu", "subgroup_mma_compute subgroup_mma_load_matrix"),
]

DIALECT = Dialect("gpu", _OPS, is_open=True)
