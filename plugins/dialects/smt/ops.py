"""The smt dialect."""

from ....ir.models import Dialect
from ..common.families import constant_op

DIALECT = Dialect("smt", [constant_op("smt.constant"), constant_op("smt.bv.constant")])
