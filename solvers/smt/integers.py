"""Terms as unbounded integers, in which multiplication and division are algebra, not circuits.

After Zohar et al., "Bit-precise reasoning via int-blasting", 2022. Each term is an integer that is
congruent to its bits, with its unsigned and signed readings. Intervals leave out the reductions
that cannot change a value. What integers say badly (floats, most bitwise logic) is left almost
unconstrained, so a proof here is a proof but a model may be spurious.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ...ir.algebra import BOOL, Sort, Term
from .bitvectors import DIVISIONS
from .script import Script

_RING = {"add": "+", "sub": "-", "mul": "*"}
_SIGNED = frozenset(("sdiv", "srem", "sext", "ashr", "slt", "smin", "smax"))
_UNSIGNED = frozenset(("udiv", "urem", "zext", "lshr", "ult", "umin", "umax"))
_MAX_RELATED = 3


class _Number(NamedTuple):
    text: str
    low: int
    high: int


def _literal(value: int) -> _Number:
    return _Number(str(value) if value >= 0 else f"(- {-value})", value, value)


def _limits(sort: Sort, signed: bool) -> tuple[int, int]:
    return (-sort.sign_bit, sort.sign_bit - 1) if signed else (0, sort.mask)


def _within(number: _Number, low: int, high: int) -> str:
    return f"(and (<= {_literal(low).text} {number.text}) (<= {number.text} {_literal(high).text}))"


def encode_integers(terms: Sequence[Term]) -> Script:
    """The query that the last of `terms`, which are in dependency order, is true."""
    votes = sum(
        ((term.operator in _SIGNED) - (term.operator in _UNSIGNED))
        * (8 if term.operator in DIVISIONS else 1)
        for term in terms
    )
    encoder = _Encoder(signed=votes > 0)
    for term in terms:
        encoder.add(term)
    encoder.relate_quotients()
    encoder.script.require(encoder.truths[terms[-1]])
    return encoder.script


class _Encoder:
    def __init__(self, *, signed: bool) -> None:
        self.script = Script("integers")
        self.truths: dict[Term, str] = {}
        self._signed = signed
        """How to read a value where either way would do."""
        self._congruent: dict[Term, _Number] = {}
        self._readings: dict[tuple[Term, bool], _Number] = {}
        self._unwrapped: dict[tuple[Term, bool], _Number] = {}
        """What a sum, difference or product would be if it did not overflow."""
        self._divisions: dict[tuple[Term, Term, bool], tuple[_Number, _Number]] = {}

    def add(self, term: Term) -> None:
        truth = self._truth(term) if term.sort is BOOL else None
        if truth is None:
            number = self._value(term)
        else:
            truth = self.script.define("Bool", truth)
            number = self._choose(truth, _literal(1), _literal(0))
        self._congruent[term] = number
        for signed in (False, True):
            self._readings[term, signed] = self._read(term, signed)
        if term.sort is BOOL:
            self.truths[term] = truth or f"(= {self._readings[term, False].text} 1)"

    def relate_quotients(self) -> None:
        """Hint that a multiple of a divisor is 0 or at least as large, as in `(x + y) % y`."""
        divisions = list(self._divisions.items())[:_MAX_RELATED]
        for ((x, y, signed), (first, _)), (key, (second, _)) in combinations(divisions, 2):
            # Where no dividend is a sum, the hints only distract.
            has_sum = bool({x.operator, key[0].operator} & {"add", "sub"})
            if key[1] is not y or key[2] != signed or y.bits is not None or not has_sum:
                continue
            products = (term.arguments for term in self._congruent if term.operator == "mul")
            factors = [pair[pair[0] is y] for pair in products if y in pair][:_MAX_RELATED]
            divisor = self._readings[y, signed].text
            for step in ("1", *(self._readings[factor, signed].text for factor in factors)):
                for sign in "+-":
                    gap = f"({sign} (- {first.text} {second.text}) {step})"
                    multiple, size = f"(* {gap} {divisor})", f"(abs {divisor})"
                    is_large = f"(or (>= {multiple} {size}) (<= {multiple} (- {size})))"
                    self.script.require(f"(ite (= {gap} 0) (= {multiple} 0) {is_large})")

    def _number(self, expression: str, low: int, high: int) -> _Number:
        if low == high:
            return _literal(low)
        return _Number(self.script.define("Int", expression), low, high)

    def _fresh(self, low: int, high: int, variable: Term | None = None) -> _Number:
        number = _Number(self.script.declare("Int", variable), low, high)
        self.script.require(_within(number, low, high))
        return number

    def _choose(self, condition: str, x: _Number, y: _Number) -> _Number:
        expression = f"(ite {condition} {x.text} {y.text})"
        return self._number(expression, min(x.low, y.low), max(x.high, y.high))

    def _combine(self, symbol: str, x: _Number, y: _Number) -> _Number:
        if symbol == "*":
            ends = [a * b for a in (x.low, x.high) for b in (y.low, y.high)]
        elif symbol == "+":
            ends = [x.low + y.low, x.high + y.high]
        else:
            ends = [x.low - y.high, x.high - y.low]
        return self._number(f"({symbol} {x.text} {y.text})", min(ends), max(ends))

    def _floor(self, x: _Number, divisor: int) -> _Number:
        return self._number(f"(div {x.text} {divisor})", x.low // divisor, x.high // divisor)

    def _wrap(self, x: _Number, low: int, high: int) -> _Number:
        """The number from `low` to `high` that is congruent to `x`."""
        size = high - low + 1
        first, last = (x.low - low) // size, (x.high - low) // size
        lowered = self._combine("-", x, _literal(first * size)) if first else x
        if first == last:
            return lowered
        if first + 1 == last:
            wrapped = f"(- {lowered.text} (ite (<= {lowered.text} {high}) 0 {size}))"
        else:
            wrapped = f"(- (mod (+ {x.text} {-low}) {size}) {-low})"
        return self._number(wrapped, low, high)

    def _read(self, term: Term, signed: bool) -> _Number:
        low, high = _limits(term.sort, signed)
        wrapped = self._wrap(self._congruent[term], low, high)
        if term.operator not in _RING:
            return wrapped
        x, y = (self._readings[argument, signed] for argument in term.arguments)
        exact = self._unwrapped[term, signed] = self._combine(_RING[term.operator], x, y)
        if low <= exact.low and exact.high <= high:
            return exact
        # Where overflow is ruled out, this simplifies to a polynomial.
        return self._number(
            f"(ite {_within(exact, low, high)} {exact.text} {wrapped.text})", low, high
        )

    def _truth(self, term: Term) -> str | None:
        operator, arguments = term.operator, term.arguments
        if term.bits is not None:
            return "true" if term.bits else "false"
        if not arguments:
            return self.script.declare("Bool", term)
        if operator in ("and", "or", "xor", "select"):
            name = "ite" if operator == "select" else operator
            return f"({name} {' '.join(self.truths[argument] for argument in arguments)})"
        if operator in ("ult", "slt"):
            x, y = (self._readings[argument, operator == "slt"] for argument in arguments)
            return f"(< {x.text} {y.text})"
        return self._equal(*arguments) if operator == "eq" else None

    def _equal(self, x: Term, y: Term) -> str:
        if y.operator in ("sext", "zext") and x.operator == y.arguments[0].operator in _RING:
            signed, narrow = y.operator == "sext", y.arguments[0]
            exact = self._unwrapped[narrow, signed]
            if exact == self._readings[x, signed]:  # The test for overflow.
                return _within(exact, *_limits(narrow.sort, signed))
        same = f"(= {self._readings[x, self._signed].text} {self._readings[y, self._signed].text})"
        return f"(or (= {self._congruent[x].text} {self._congruent[y].text}) {same})"

    def _value(self, term: Term) -> _Number:
        operator, sort, arguments = term.operator, term.sort, term.arguments
        if term.bits is not None:
            is_negative = self._signed or term.bits > sort.mask - (sort.mask >> 8)
            return _literal(sort.signed(term.bits) if is_negative else term.bits)
        if not arguments:
            return self._fresh(*_limits(sort, self._signed), term)
        congruent = [self._congruent[argument] for argument in arguments]
        read = [self._readings[argument, operator in _SIGNED] for argument in arguments]
        if operator in _RING:
            number = self._combine(_RING[operator], *congruent)
            # A chain of products would otherwise double the length of its bounds at each step.
            is_vast = (number.high - number.low).bit_length() > 4 * sort.width + 8
            return self._wrap(number, *_limits(sort, self._signed)) if is_vast else number
        if operator in ("trunc", "bitcast"):
            return congruent[0]
        if operator in ("zext", "sext"):
            return read[0]
        if operator == "select":
            return self._choose(self.truths[arguments[0]], *congruent[1:])
        if operator in ("umin", "smin", "umax", "smax"):
            x, y = read
            return self._choose(f"({'<' if 'min' in operator else '>'} {x.text} {y.text})", x, y)
        if operator in DIVISIONS:
            key = (arguments[0], arguments[1], operator in _SIGNED)
            if key not in self._divisions:
                self._divisions[key] = self._divide(*read, signed=operator in _SIGNED)
            return self._divisions[key]["rem" in operator]
        if operator in ("shl", "lshr", "ashr"):
            return self._shift(term, congruent[0] if operator == "shl" else read[0])
        if operator == "clz":
            count = _literal(sort.width)
            for index in range(sort.width):
                is_reached = f"(>= {read[0].text} {1 << index})"
                count = self._choose(is_reached, _literal(sort.width - 1 - index), count)
            return count
        if operator in ("and", "or", "xor"):
            # x + y counts the common bits twice.
            common = self._common_bits(term, read[0], read[1])
            if operator == "and":
                return common
            twice = self._combine("*", _literal(1 if operator == "or" else 2), common)
            total = self._combine("-", self._combine("+", *read), twice)
            return total._replace(low=0, high=sort.mask)
        self.script.is_exact = False
        return self._fresh(0, sort.mask)

    def _divide(self, x: _Number, y: _Number, *, signed: bool) -> tuple[_Number, _Number]:
        if y.low == y.high and y.low:
            quotient = self._floor(x, abs(y.low))
            if x.low < 0:
                negated = self._floor(self._combine("-", _literal(0), x), abs(y.low))
                upwards = self._combine("-", _literal(0), negated)
                quotient = self._choose(f"(< {x.text} 0)", upwards, quotient)
            quotient = self._combine("*", _literal(-1), quotient) if y.low < 0 else quotient
            rest = self._combine("-", x, self._combine("*", quotient, y))
            most = abs(y.low) - 1
            return quotient, rest._replace(low=-most if x.low < 0 else 0, high=most)
        size = max(-x.low, x.high, 1)
        quotient = self._fresh(-size if signed else -1, size)
        rest = self._fresh(min(x.low, 0), max(x.high, 0))
        a, b, q, r = x.text, y.text, quotient.text, rest.text
        self.script.require(f"(= {a} (+ (* {q} {b}) {r}))")
        size_b = f"(abs {b})" if signed else b
        smaller = f"(ite (< {a} 0) (and (< (- {size_b}) {r}) (<= {a} {r} 0)) "
        smaller += f"(and (<= 0 {r} {a}) (< {r} {size_b})))"
        self.script.require(f"(ite (= {b} 0) (= {q} (ite (< {a} 0) 1 (- 1))) {smaller})")
        return quotient, rest

    def _shift(self, term: Term, x: _Number) -> _Number:
        def by(amount: int) -> _Number:
            if term.operator == "shl":
                return self._combine("*", _literal(1 << amount), x)
            return self._floor(x, 1 << amount)

        amount = self._readings[term.arguments[1], False]
        last = min(amount.high, term.width)
        shifted = by(last)
        for case in range(amount.low, last):
            shifted = self._choose(f"(= {amount.text} {case})", by(case), shifted)
        return shifted

    def _common_bits(self, term: Term, x: _Number, y: _Number) -> _Number:
        sort, mask = term.sort, term.arguments[1].bits
        if mask is not None and (mask ^ mask << 1).bit_count() <= 8:
            # Each run of ones is the difference of two remainders.
            edges = [bit for bit in range(sort.width + 1) if (mask ^ mask << 1) >> bit & 1]
            common = _literal(0)
            for index, edge in enumerate(edges):
                below = self._wrap(x, 0, (1 << edge) - 1) if edge else _literal(0)
                common = self._combine("+" if index % 2 else "-", common, below)
            return common._replace(low=0, high=min(mask, x.high))
        self.script.is_exact = False
        common = self._fresh(0, min(x.high, y.high))
        a, b, c, top = x.text, y.text, common.text, sort.sign_bit
        either = f"(- (+ {a} {b}) {c})"
        self.script.require(f"(and (<= {c} {a}) (<= {c} {b}) (<= {either} {sort.mask}))")
        self.script.require(f"(= (>= {c} {top}) (and (>= {a} {top}) (>= {b} {top})))")
        self.script.require(f"(= (>= {either} {top}) (or (>= {a} {top}) (>= {b} {top})))")
        signs_differ = f"(xor (>= {a} {top}) (>= {b} {top}))"
        self.script.require(f"(= (>= (- {either} {c}) {top}) {signs_differ})")
        return common
