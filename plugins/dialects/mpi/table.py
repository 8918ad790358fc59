"""MLIR 22's mpi dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec

# fmt: off
SPECS = [
    OpSpec("mpi.allreduce", "sendbuf recvbuf comm", "retval?", "op"),
    OpSpec("mpi.barrier", "comm", "retval?"),
    OpSpec("mpi.comm_rank", "comm", "retval? rank", traits="speculatable", effects=Effect.NONE),
    OpSpec("mpi.comm_size", "comm", "retval? size", traits="speculatable", effects=Effect.NONE),
    OpSpec("mpi.comm_split", "comm color key", "retval? newcomm", traits="speculatable",
        effects=Effect.NONE),
    OpSpec("mpi.comm_world", "", "comm", traits="speculatable", effects=Effect.NONE),
    OpSpec("mpi.error_class", "val", "errclass"),
    OpSpec("mpi.finalize", "", "retval?"),
    OpSpec("mpi.init", "", "retval?"),
    OpSpec("mpi.irecv", "ref tag source comm", "retval? req"),
    OpSpec("mpi.isend", "ref tag dest comm", "retval? req"),
    OpSpec("mpi.recv", "ref tag source comm", "retval?"),
    OpSpec("mpi.retval_check", "val", "res", "errclass"),
    OpSpec("mpi.send", "ref tag dest comm", "retval?"),
    OpSpec("mpi.wait", "req", "retval?"),
]
# fmt: on
