"""A transfer that can never run is refused, and every other is accepted."""

import pytest

from kildall.dataflow.keys import check_keys
from kildall.ir import KildallError
from kildall.ir.models import Control, Dialect, Effect, Jump, LazyDialect, OpModel
from kildall.plugins import Registry, hookimpl, parse

FORWARD, BACKWARD, DENSE = KINDS = "sparse forward", "sparse backward", "dense"
SOURCE = '"my.conceal"() : () -> ()\n"my.addi"() : () -> ()\n"arith.from_later"() : () -> ()'


def enter(op):
    return Control([Jump(op.regions[0], op.operands)])


class Plugin:
    @hookimpl
    def kildall_dialects(self):
        steering = {"regions": 1, "control": enter, "resume": lambda op, last: None}
        strict = [
            OpModel("strict.scope", **steering),
            OpModel("strict.lock", effects=Effect.WRITE, **steering),
        ]
        return [
            Dialect("part", [OpModel("part.reveal", 1, 1), OpModel("part.unwrap", **steering)]),
            Dialect("strict", strict, keeps_types=True),
            LazyDialect("unloadable", lambda: 1 / 0),
        ]


MODELS = Registry([Plugin()]).models


def check(kind, *keys, module=None):
    check_keys("mine", keys, kind, MODELS, module or parse(SOURCE))


@pytest.mark.parametrize(
    ("kind", "key", "advice"),
    [
        (FORWARD, "arith.add", "no such op. Did you mean 'arith.add"),
        (FORWARD, "arith.adi", "'arith.addi'"),
        (DENSE, "memref.free", "no such op"),
        (FORWARD, "airth.addi", "'arith.addi'"),
        (FORWARD, "Arith.addi", "'arith.addi'"),
        (FORWARD, "part.reveel", "'part.reveal'"),
        (FORWARD, "my.concael", "'my.conceal'"),
        (FORWARD, "my.concel", "'my.conceal'"),
        (FORWARD, "scf.if", r"implicit\(fact, conditions\)"),
        (FORWARD, "scf.for", "`counter`"),
        (FORWARD, "cf.cond_br", "`assume`"),
        (FORWARD, "scf.yield", "refine"),
        (FORWARD, "func.func", "refine"),
        (FORWARD, "memref.store", "no results"),
        (FORWARD, "gpu.return", "no results"),
        (FORWARD, "strict.lock", "implicit"),
        (BACKWARD, "scf.while", "`steer`"),
        (BACKWARD, "func.return", "`exit`"),
        (BACKWARD, "arith.constant", "no operands"),
        (BACKWARD, "constant", "no operands"),
        (DENSE, "cf.cond_br", r"assume\(state, guard\)"),
        (DENSE, "scf.yield", r"cross\(state, passage\)"),
        (DENSE, "llvm.return", r"boundary\(function\)"),
        (DENSE, "strict.scope", "cross"),
        (DENSE, "add", "an action"),
        (DENSE, "constant", "an action"),
    ],
)
def test_a_dead_transfer_is_told_what_to_write(kind, key, advice):
    with pytest.raises(KildallError, match=f"'{key}' in the analysis 'mine' can never.*{advice}"):
        check(kind, key)


@pytest.mark.parametrize("kind", KINDS)
def test_an_op_that_may_be_met_is_accepted(kind):
    check(kind, "*", "arith.addi", "func.call", "llvm.call", "llvm.invoke", "part.unwrap")
    check(kind, "scf.parallel", "linalg.generic", "arith.from_later", "my.conceal")
    check(kind, "my.addf", "my.add", "my.subi", "my.absent", "part.other", "mhlo.add", "x.y")


def test_each_kind_has_ops_of_its_own():
    check(FORWARD, "constant", "add", "arith.constant", "linalg.index")
    check(BACKWARD, "add", "memref.store", "scf.reduce", "gpu.return")
    check(DENSE, "func.func", "llvm.unreachable", "strict.lock", "memref.store", "arith.constant")
    check(DENSE, "affine.dma_start", "affine.dma_wait", "transform.structured.match")


def test_a_name_is_no_slip_for_one_that_has_a_transfer_too():
    check(FORWARD, "my.concel", "my.conceal")


def test_an_edit_does_not_make_a_key_wrong():
    module = parse(SOURCE)
    check(FORWARD, "arith.from_later", module=module)
    module.body.block.last_op.detach()
    check(FORWARD, "arith.from_later", module=module)


def test_known_ops_need_no_look_at_the_module():
    check(FORWARD, "arith.addi", "func.call", module=object())
