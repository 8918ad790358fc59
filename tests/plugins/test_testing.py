"""The test kit must catch the faults that it exists for, and pass our own analyses."""

import pytest

from kildall.dataflow import transfer
from kildall.lattices import Powerset
from kildall.plugins.host.registry import default_registry
from kildall.plugins.testing import check_execution, check_laws, check_wants
from support import CASES
from support.analyses import Parity


def test_a_right_analysis_passes():
    check_laws(Parity)
    assert check_execution(Parity) > 1000


@pytest.mark.parametrize("name", default_registry().analyses)
def test_the_built_in_analyses_are_lawful(name):
    check_laws(name)


@pytest.mark.parametrize("name", ["constant", "range", "known-bits"])
def test_the_built_in_facts_agree_with_execution_on_the_traps(name):
    assert check_execution(name, *sorted((CASES / "traps").iterdir())) > 1000


def test_a_join_that_is_not_commutative_is_caught():
    class FirstWins(Powerset):
        def join(self, a, b):
            return a or b

    class Broken(Parity):
        lattice = FirstWins({0, 1})

    with pytest.raises(AssertionError, match=r"join is not commutative, for \{0\} and \{1\}"):
        check_laws(Broken)


def test_a_transfer_that_is_not_monotone_is_caught():
    class Broken(Parity):
        @transfer("mul")
        def multiply(self, a, b):
            return frozenset({0}) if len(a) == 2 else frozenset({0, 1})

    with pytest.raises(AssertionError, match=r"the transfer for 'arith\.muli' is not monotone"):
        check_laws(Broken)


def test_an_unsound_transfer_is_caught():
    class Broken(Parity):
        @transfer("lshr")
        def shift(self, a, b):
            return a

    check_laws(Broken)
    with pytest.raises(AssertionError, match=r"%r\d+ was \d, but 'parity' gives it the fact \{0\}"):
        check_execution(Broken)


def test_a_run_that_checks_nothing_does_not_pass():
    with pytest.raises(AssertionError, match="nothing was checked"):
        check_execution(Parity, "func.func @f() { return }")


def test_a_wrong_want_says_what_was_found():
    text = "%a = arith.constant 3 : i8  // want parity: {1}  // want constant: 4\n"
    with pytest.raises(AssertionError, match=r"^<input>:1: want constant: 4, but found %a = 3$"):
        check_wants(text, Parity)


@pytest.mark.parametrize("text", ["", "func.func @f() {\nreturn // want constant: 1\n}"])
def test_wants_about_nothing_do_not_pass(text):
    with pytest.raises(AssertionError):
        check_wants(text)


def test_pytest_collects_files_with_wants(pytester):
    pytester.makefile(
        ".mlir",
        good="%a = arith.constant 3 : i8 // want constant: 3",
        bad="%a = arith.constant 3 : i8 // want constant: 4",
        plain="%a = arith.constant 3 : i8",
    )
    pytester.runpytest_inprocess().assert_outcomes(passed=1, failed=1)
