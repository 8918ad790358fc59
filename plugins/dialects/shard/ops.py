"""The ops of shard whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent, opaque

_OPS = [
    *convergent("shard", "all_gather all_reduce all_to_all broadcast gather"),
    *convergent("shard", "reduce reduce_scatter scatter shift"),
    *opaque("shard", "update_halo"),
]

DIALECT = Dialect("shard", _OPS)
