"""The ops of emitc whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import opaque

DIALECT = Dialect("emitc", opaque("emitc", "literal"))
