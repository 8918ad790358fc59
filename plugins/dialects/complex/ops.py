"""The complex dialect."""

from ....ir.models import Dialect
from ..common.families import constant_op

DIALECT = Dialect("complex", [constant_op("complex.constant")])
