"""The ops of xegpu whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent

DIALECT = Dialect("xegpu", convergent("xegpu", "convert_layout dpas load_matrix load_nd"))
