"""The example analyses, under the test kit."""

import runpy

import pytest
from xdsl.ir import Operation, SSAValue

from kildall.dataflow import TOP, transfer
from kildall.ir.models import Store
from kildall.plugins import parse
from kildall.plugins.testing import check_dependence, check_edits, check_execution, check_laws
from kildall.plugins.testing.programs import stock_program
from support import CASES, ROOT
from support.generator import generate


def example(file, name):
    return runpy.run_path(str(ROOT / "examples" / "analyses" / f"{file}.py"))[name]


Secretness, Varied, Useful = (
    example("secretness", "Secretness"),
    example("activity", "Varied"),
    example("activity", "Useful"),
)
FLOW = stock_program(control_flow_only=True)
MARKED = FLOW.replace("%x: i4, %p: i1", "%x: i4 {enzyme.active}, %p: i1 {secret.secret}")


def covers_the_nearest(state, run, touches):
    """For each byte of each buffer, the nearest of `touches` must be in its fact."""
    touches = [(step, touched) for step, touched in touches if touched]
    for buffer, ops in state.items():
        left = run.bytes_of(buffer) if isinstance(buffer, SSAValue | Operation) else ()
        for step, touched in touches if left and ops is not TOP else ():
            if not left.isdisjoint(touched) and not step.is_in(ops):
                return False
            left -= touched
    return True


class LastModified(example("last_modified", "LastModified")):
    def holds(self, state, run):
        return covers_the_nearest(state, run, ((x, x.writes | x.frees) for x in run.past))


class NextAccess(example("next_access", "NextAccess")):
    def holds(self, state, run):
        return covers_the_nearest(
            state, run, ((x, x.reads | x.writes | x.frees) for x in run.future)
        )


def test_secretness_and_activity_agree_with_pairs_of_runs():
    names = "calls", "loops", "choice-of-branch", "through-memory", "bodies-of-structured-ops"
    cases = [CASES / "secretness" / f"{name}.mlir" for name in names]
    assert check_dependence(Secretness, MARKED, *cases, runs=2)
    assert check_dependence(Varied, MARKED, runs=4)
    assert check_dependence(Useful, MARKED, runs=4)


def test_a_flow_that_is_forgotten_is_caught():
    class NoMemory(Secretness):
        through_memory = False

    class NoStores(Useful):
        @transfer(Store)
        def store(self):
            return frozenset()

    with pytest.raises(AssertionError, match=r"gives %(loaded|last) the fact public"):
        check_dependence(NoMemory, MARKED)
    with pytest.raises(AssertionError, match="the fact not useful, is changed"):
        check_dependence(NoStores, MARKED)


@pytest.mark.parametrize("analysis", [LastModified, NextAccess])
def test_the_nearest_accesses_are_those_of_runs(analysis):
    assert check_execution(analysis, FLOW, parse(generate(1, size=5)), runs=2)

    class Shallow(analysis):
        def leave(self, state, returned, call):
            return state

    with pytest.raises(AssertionError, match="does not hold"):
        check_execution(Shallow, FLOW)


@pytest.mark.parametrize("analysis", [Secretness, Useful, LastModified, NextAccess])
def test_they_are_lawful_and_follow_edits(analysis):
    check_laws(analysis, MARKED)
    check_edits(analysis, MARKED, edits=6)
