"""The ops of nvvm whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import unrepeatable

DIALECT = Dialect("nvvm", unrepeatable("nvvm.read.ptx.sreg", "smid warpid"))
