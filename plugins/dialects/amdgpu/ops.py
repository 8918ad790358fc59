"""The ops of amdgpu whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent

_OPS = [
    *convergent("amdgpu", "dpp permlane_swap swizzle_bitmode transpose_load"),
    *convergent("amdgpu", "mfma scaled_mfma scaled_wmma sparse_mfma wmma scaled_ext_packed_matrix"),
]

DIALECT = Dialect("amdgpu", _OPS)
