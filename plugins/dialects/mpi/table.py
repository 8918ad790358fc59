"""MLIR 22's mpi dialect. `python -m kildall.plugins.tablegen.tables` writes this file."""

from ....ir.models import Effect, OpSpec
from ....ir.text.forms import Enum

# fmt: off
_MPI_REDUCTION_OP_ENUM = Enum(
    "MPI_OP_NULL MPI_MAX MPI_MIN MPI_SUM MPI_PROD MPI_LAND MPI_BAND MPI_LOR "
    "MPI_BOR MPI_LXOR MPI_BXOR MPI_MINLOC MPI_MAXLOC MPI_REPLACE",
    "i32")
_MPI_ERROR_CLASS_ENUM = Enum(
    "MPI_SUCCESS MPI_ERR_ACCESS MPI_ERR_AMODE MPI_ERR_ARG MPI_ERR_ASSERT "
    "MPI_ERR_BAD_FILE MPI_ERR_BASE MPI_ERR_BUFFER MPI_ERR_COMM "
    "MPI_ERR_CONVERSION MPI_ERR_COUNT MPI_ERR_DIMS MPI_ERR_DISP "
    "MPI_ERR_DUP_DATAREP MPI_ERR_ERRHANDLER MPI_ERR_FILE MPI_ERR_FILE_EXISTS "
    "MPI_ERR_FILE_IN_USE MPI_ERR_GROUP MPI_ERR_INFO MPI_ERR_INFO_KEY "
    "MPI_ERR_INFO_NOKEY MPI_ERR_INFO_VALUE MPI_ERR_IN_STATUS MPI_ERR_INTERN "
    "MPI_ERR_IO MPI_ERR_KEYVAL MPI_ERR_LOCKTYPE MPI_ERR_NAME MPI_ERR_NO_MEM "
    "MPI_ERR_NO_SPACE MPI_ERR_NO_SUCH_FILE MPI_ERR_NOT_SAME MPI_ERR_OP "
    "MPI_ERR_OTHER MPI_ERR_PENDING MPI_ERR_PORT MPI_ERR_PROC_ABORTED "
    "MPI_ERR_QUOTA MPI_ERR_RANK MPI_ERR_READ_ONLY MPI_ERR_REQUEST "
    "MPI_ERR_RMA_ATTACH MPI_ERR_RMA_CONFLICT MPI_ERR_RMA_FLAVOR "
    "MPI_ERR_RMA_RANGE MPI_ERR_RMA_SHARED MPI_ERR_RMA_SYNC MPI_ERR_ROOT "
    "MPI_ERR_SERVICE MPI_ERR_SESSION MPI_ERR_SIZE MPI_ERR_SPAWN MPI_ERR_TAG "
    "MPI_ERR_TOPOLOGY MPI_ERR_TRUNCATE MPI_ERR_TYPE MPI_ERR_UNKNOWN "
    "MPI_ERR_UNSUPPORTED_DATAREP MPI_ERR_UNSUPPORTED_OPERATION "
    "MPI_ERR_VALUE_TOO_LARGE MPI_ERR_WIN MPI_ERR_LASTCODE",
    "#mpi.errclass<{}>")

SPECS = [
    OpSpec("mpi.allreduce", "sendbuf recvbuf comm", "retval?", "op",
        form="(%sendbuf, %recvbuf, $op, %comm) attr-dict : type(sendbuf), type(recvbuf) "
        "{-> type(retval?)}",
        codecs={"op": _MPI_REDUCTION_OP_ENUM}, types={"comm": "!mpi.comm"}),
    OpSpec("mpi.barrier", "comm", "retval?",
        form="(%comm) attr-dict {-> type(retval?)}", types={"comm": "!mpi.comm"}),
    OpSpec("mpi.comm_rank", "comm", "retval? rank", traits="speculatable", effects=Effect.NONE,
        form="(%comm) attr-dict : type-list(all_results*)", types={"comm": "!mpi.comm"}),
    OpSpec("mpi.comm_size", "comm", "retval? size", traits="speculatable", effects=Effect.NONE,
        form="(%comm) attr-dict : type-list(all_results*)", types={"comm": "!mpi.comm"}),
    OpSpec("mpi.comm_split", "comm color key", "retval? newcomm", traits="speculatable",
        effects=Effect.NONE,
        form="(%comm, %color, %key) attr-dict : type-list(all_results*)",
        types={"comm": "!mpi.comm", "color": "i32", "key": "i32"}),
    OpSpec("mpi.comm_world", "", "comm", traits="speculatable", effects=Effect.NONE,
        form="attr-dict : type-list(comm)"),
    OpSpec("mpi.error_class", "val", "errclass",
        form="%val attr-dict : type(val)", types={"errclass": "!mpi.retval"}),
    OpSpec("mpi.finalize", "", "retval?",
        form="attr-dict {: type(retval?)}"),
    OpSpec("mpi.init", "", "retval?",
        form="attr-dict {: type(retval?)}"),
    OpSpec("mpi.irecv", "ref tag source comm", "retval? req",
        form="(%ref, %tag, %source, %comm) attr-dict : type(ref), type(tag), "
        "type(source) -> type-list(all_results*)",
        types={"comm": "!mpi.comm"}),
    OpSpec("mpi.isend", "ref tag dest comm", "retval? req",
        form="(%ref, %tag, %dest, %comm) attr-dict : type(ref), type(tag), type(dest) "
        "-> type-list(all_results*)",
        types={"comm": "!mpi.comm"}),
    OpSpec("mpi.recv", "ref tag source comm", "retval?",
        form="(%ref, %tag, %source, %comm) attr-dict : type(ref), type(tag), "
        "type(source) {-> type(retval?)}",
        types={"comm": "!mpi.comm"}),
    OpSpec("mpi.retval_check", "val", "res", "errclass",
        form="%val = $errclass attr-dict : type(res)", codecs={"errclass": _MPI_ERROR_CLASS_ENUM},
        types={"val": "!mpi.retval"}),
    OpSpec("mpi.send", "ref tag dest comm", "retval?",
        form="(%ref, %tag, %dest, %comm) attr-dict : type(ref), type(tag), type(dest) "
        "{-> type(retval?)}",
        types={"comm": "!mpi.comm"}),
    OpSpec("mpi.wait", "req", "retval?",
        form="(%req) attr-dict : type(req) {-> type(retval?)}"),
]
# fmt: on
