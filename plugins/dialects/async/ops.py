"""The ops of async whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import unrepeatable

DIALECT = Dialect("async", unrepeatable("async", "create_group"))
