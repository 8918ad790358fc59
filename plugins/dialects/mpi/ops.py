"""The ops of mpi whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent

DIALECT = Dialect("mpi", convergent("mpi", "comm_split"))
