"""The ops of rocdl whose effects TableGen understates."""

from ....ir.models import Dialect
from ..common.families import convergent, opaque

_OPS = [
    # A bit of its last operand makes it volatile.
    *opaque("rocdl.raw.ptr.buffer", "load"),
    *convergent("rocdl.ds.load", "tr4.b64 tr6.b96 tr8.b64 tr16.b128"),
    *convergent("rocdl.ds.read", "tr4.b64 tr6.b96 tr8.b64 tr16.b64"),
    *convergent("rocdl.global.load", "tr.b64 tr.b128 tr4.b64 tr6.b96"),
    *opaque("rocdl.ds.atomic", "async.barrier.arrive.b64 barrier.arrive.rtn.b64"),
]

DIALECT = Dialect("rocdl", _OPS)
