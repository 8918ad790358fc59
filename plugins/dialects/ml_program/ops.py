"""The ops of ml_program whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import opaque

DIALECT = Dialect("ml_program", opaque("ml_program", "global_store_graph"))
