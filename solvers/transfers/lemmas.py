"""Proving a goal about wide products, quotients and shifts without their circuits.

Soundness mostly needs only that these operators are monotone. So each is replaced by a variable,
about which some lemmas are assumed. Nothing here is trusted: a lemma is first proved for the sort
at which it is used, alone, where it is easy.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from ...ir.algebra import Term, all_of, select, substitute, subterms, variable

_DIVISIONS = {"udiv": False, "urem": False, "sdiv": True, "srem": True}
"""Whether each is signed."""
_OPAQUE = frozenset((*_DIVISIONS, "mul", "shl", "lshr", "ashr"))
_NARROW = 4
"""Up to this width the circuits are cheaper than the lemmas."""


class Instance(NamedTuple):
    lemma: Callable[..., Term]
    arguments: tuple[Term, ...]

    @property
    def statement(self) -> Term:
        """The lemma for all arguments of these sorts."""
        return self.lemma(*(variable(i, x.sort) for i, x in enumerate(self.arguments)))


def _within(x: Term, limit: Term, *, signed: bool) -> Term:
    """Whether `x` lies from zero to `limit`."""
    return select(limit.slt(0), x.sle(0) & x.sge(limit), x.ule(limit)) if signed else x.ule(limit)


def _product_keeps_zeros(x: Term, y: Term) -> Term:
    return (x * y & ~x & (x - 1)).eq(0) & (x * y & ~y & (y - 1)).eq(0)


def _product_keeps_low_byte(x: Term, y: Term) -> Term:
    return ((x * y).trunc(8) ^ (x.trunc(8) * y.trunc(8))).eq(0)


def _product_keeps_sign(x: Term, y: Term) -> Term:
    return (x.sge(0) & y.sge(0)).implies((x.sext(2 * x.width) * y.sext(2 * x.width)).sge(0))


def _product_grows(x: Term, y: Term, a: Term, b: Term) -> Term:
    wide = 2 * x.width
    return (x.ule(a) & y.ule(b)).implies((x * y).zext(wide).ule(a.zext(wide) * b.zext(wide)))


def _unsigned_remainder(x: Term, y: Term) -> Term:
    rest = x.urem(y)
    return y.ne(0).implies(rest.ult(y)) & rest.ule(x) & x.ult(y).implies(rest.eq(x))


def _signed_remainder(x: Term, y: Term) -> Term:
    rest, is_plain = x.srem(y), x.sge(0) & y.sgt(0)
    return (
        _within(rest, x, signed=True)
        & y.sgt(0).implies(rest.slt(y) & rest.sgt(-y))
        & y.slt(0).implies(rest.sgt(y) & rest.sle(~y))
        & is_plain.implies(x.sdiv(y).eq(x.udiv(y)))
        & (is_plain & x.sdiv(y).eq(x.udiv(y))).implies(rest.eq(x.urem(y)))
    )


def _division_is_undone(x: Term, y: Term, *, signed: bool) -> Term:
    quotient, rest = (x.sdiv(y), x.srem(y)) if signed else (x.udiv(y), x.urem(y))
    return (x - quotient * y).eq(rest)


def _unsigned_quotient_grows(x: Term, y: Term, a: Term, b: Term) -> Term:
    return (x.ule(a) & y.uge(b) & b.ne(0)).implies(x.udiv(y).ule(a.udiv(b)))


def _unsigned_period(x: Term, y: Term, a: Term, b: Term) -> Term:
    whole, other, first, second = x - x.urem(y), a - a.urem(b), x.udiv(y), a.udiv(b)
    is_before = y.eq(b) & y.ne(0) & first.ule(second)
    return is_before.implies(whole.ule(other)) & (y.eq(b) & first.eq(second)).implies(
        whole.eq(other)
    )


def _signed_period(x: Term, y: Term, a: Term, b: Term) -> Term:
    is_before, first, second = x.sle(a) & y.eq(b), x.sdiv(y), a.sdiv(b)
    return (
        (is_before & y.sgt(0)).implies(first.sle(second))
        & (is_before & y.slt(-1)).implies(first.sge(second))
        & (y.eq(b) & first.eq(second)).implies((x - x.srem(y)).eq(a - a.srem(b)))
    )


def _right_shift_grows(x: Term, a: Term, by: Term, *, signed: bool) -> Term:
    shift, at_most = (Term.ashr, Term.sle) if signed else (Term.lshr, Term.ule)
    return at_most(x, a).implies(at_most(shift(x, by), shift(a, by)))


def _right_shift_fades(x: Term, less: Term, more: Term, *, signed: bool) -> Term:
    shift = Term.ashr if signed else Term.lshr
    far, near = shift(x, more), shift(x, less)
    is_nearer = select(x.slt(0), near.sle(far), far.sle(near)) if signed else far.ule(near)
    return less.ule(more).implies(is_nearer)


def _fits(x: Term, by: Term, *, signed: bool) -> Term:
    return (x.shl(by).ashr(by) if signed else x.shl(by).lshr(by)).eq(x)


def _left_shift_grows(x: Term, a: Term, by: Term, *, signed: bool) -> Term:
    is_smaller = _fits(x, by, signed=signed) & _within(x.shl(by), a.shl(by), signed=signed)
    return (_within(x, a, signed=signed) & _fits(a, by, signed=signed)).implies(is_smaller)


def _left_shift_swells(x: Term, less: Term, more: Term, *, signed: bool) -> Term:
    is_smaller = _fits(x, less, signed=signed) & _within(x.shl(less), x.shl(more), signed=signed)
    return (less.ule(more) & _fits(x, more, signed=signed)).implies(is_smaller)


def _left_shift_keeps_sign(x: Term, by: Term) -> Term:
    is_kept = _fits(x, by, signed=True).implies(x.shl(by).slt(0).eq(x.slt(0)))
    return is_kept & x.eq(0).implies(x.shl(by).eq(0))


def _about_one(term: Term, *, of_bits: bool) -> Iterator[Instance]:
    x, y = term.arguments
    if term.operator == "mul":
        yield Instance(_product_keeps_zeros, (x, y))
        yield Instance(_product_keeps_low_byte, (x, y))
        yield Instance(_product_keeps_sign, (x, y))
    elif term.operator == "shl":
        yield Instance(_left_shift_keeps_sign, (x, y))
    elif term.operator in _DIVISIONS:
        signed = _DIVISIONS[term.operator]
        yield Instance(_unsigned_remainder, (x, y))
        if signed:
            yield Instance(_signed_remainder, (x, y))
        if of_bits and "rem" in term.operator:
            yield Instance(partial(_division_is_undone, signed=signed), (x, y))
            yield Instance(_product_keeps_zeros, (x.sdiv(y) if signed else x.udiv(y), y))


def _about_two(actual: Term, bound: Term, *, of_bits: bool) -> Iterator[Instance]:
    """What relates an application to values, and one to their bounds."""
    (x, y), (a, b), operator = actual.arguments, bound.arguments, actual.operator
    if operator == "mul" == bound.operator and a.operator == b.operator == "zext":
        (a,), (b,) = a.arguments, b.arguments
        if a.sort is b.sort is x.sort:
            yield Instance(_product_grows, (x, y, a, b))
    elif actual.sort is not bound.sort:
        return
    elif operator in _DIVISIONS and bound.operator in _DIVISIONS:
        unsigned = [_unsigned_quotient_grows] + [_unsigned_period] * (not of_bits)
        for lemma in [_signed_period] if _DIVISIONS[bound.operator] else unsigned:
            yield from (Instance(lemma, (x, y, a, b)), Instance(lemma, (a, b, x, y)))
    elif operator == bound.operator in ("lshr", "ashr") and "shl" not in (x.operator, a.operator):
        signed = operator == "ashr"
        yield from _both_ways(_right_shift_grows, _right_shift_fades, actual, bound, signed)
    elif operator == "shl" and bound.operator in ("lshr", "ashr") and a.operator == "shl":
        signed = bound.operator == "ashr"
        yield from _both_ways(_left_shift_grows, _left_shift_swells, actual, a, signed)
        yield Instance(_left_shift_keeps_sign, a.arguments)


def _both_ways(
    by_value: Callable[..., Term],
    by_amount: Callable[..., Term],
    actual: Term,
    bound: Term,
    signed: bool,
) -> Iterator[Instance]:
    """Two shifts are related through a third, of the one's value by the other's amount."""
    (x, s), (a, t) = actual.arguments, bound.arguments
    for arguments in ((x, a, s), (a, x, s)):
        yield Instance(partial(by_value, signed=signed), arguments)
    for arguments in ((a, s, t), (a, t, s)):
        yield Instance(partial(by_amount, signed=signed), arguments)


def _is_opaque(term: Term) -> bool:
    is_varying = term.operator in _OPAQUE and all(x.bits is None for x in term.arguments)
    # The product of two bytes stays, for what is known of low bits.
    return is_varying and term.width > (8 if term.operator == "mul" else _NARROW)


def abstract(
    goal: Term, values: Collection[Term], *, of_bits: bool
) -> tuple[Term, list[Instance]] | None:
    """A goal that is satisfiable if `goal` is, provided that the lemmas hold.

    `values` are the variables that stand for an op's operands, and not for their facts. `of_bits`
    says that the facts are about bits, so that lemmas about bits are worth their cost.
    """
    terms = subterms([goal])
    actual = set(values)
    for term in terms:
        if not actual.isdisjoint(term.arguments):
            actual.add(term)
    opaque = list(filter(_is_opaque, terms))
    applied = [term for term in opaque if term in actual]
    # Z3 needs no help with the bounds of a product or a quotient, nor with the bits of a shift.
    easy = ("shl", "lshr", "ashr") if of_bits else ("mul", "udiv", "sdiv")
    if any(term.operator in easy for term in applied):
        return None
    bounds = [term for term in opaque if term not in actual]
    instances: list[Instance] = []
    for term in applied:
        if term.arguments[0].operator not in ("zext", "sext"):
            instances += _about_one(term, of_bits=of_bits)
        instances += (x for bound in bounds for x in _about_two(term, bound, of_bits=of_bits))
    for bound in bounds if not of_bits else ():
        if bound.operator in ("urem", "srem"):
            instances += _about_one(bound, of_bits=False)
    if not instances:
        return None
    goal &= all_of(dict.fromkeys(lemma(*arguments) for lemma, arguments in instances))
    hidden = enumerate(filter(_is_opaque, subterms([goal])))
    names = {term: variable(("hidden", number), term.sort) for number, term in hidden}
    return substitute([goal], names)[0], instances
