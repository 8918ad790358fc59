"""The ops of xevm whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent

DIALECT = Dialect("xevm", convergent("xevm", "blockload blockload2d"))
