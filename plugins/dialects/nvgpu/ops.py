"""The ops of nvgpu whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent

DIALECT = Dialect("nvgpu", convergent("nvgpu", "ldmatrix mma.sp.sync mma.sync"))
