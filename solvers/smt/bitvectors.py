"""Terms as SMT-LIB bit-vectors and floats: the direct encoding, for bit-blasting.

A float term has two forms, its bits and its value. Operators use the value, so the bits of a
result are computed only where a bitcast asks for them. An `i1` is a Boolean.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.algebra import BOOL, F64, Sort, Term, floats
from ...ir.algebra.operators import COMMUTATIVE_OPERATORS
from ..resources import checkpoint
from .script import Script

_ON_BOOLEANS = {"and": "(and {0} {1})", "or": "(or {0} {1})", "xor": "(xor {0} {1})"}
_PREDICATES = {"eq": "(= {0} {1})", "ult": "(bvult {0} {1})", "slt": "(bvslt {0} {1})"}
_SAME_NAME = ("add", "sub", "mul", "udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr")
_ON_BITS = {
    **{name: f"(bv{name} {{0}} {{1}})" for name in (*_SAME_NAME, *_ON_BOOLEANS)},
    "umin": "(ite (bvult {0} {1}) {0} {1})",
    "umax": "(ite (bvult {0} {1}) {1} {0})",
    "smin": "(ite (bvslt {0} {1}) {0} {1})",
    "smax": "(ite (bvslt {0} {1}) {1} {0})",
    "zext": "((_ zero_extend {added}) {0})",
    "sext": "((_ sign_extend {added}) {0})",
    "trunc": "((_ extract {top} 0) {0})",
    "bitcast": "{0}",
}
_ON_FLOATS = {
    **{f"f{name}": f"(fp.{name} RNE {{0}} {{1}})" for name in ("add", "sub", "mul", "div")},
    "fma": "(fp.fma RNE {0} {1} {2})",
    "fsqrt": "(fp.sqrt RNE {0})",
    "fneg": "(fp.neg {0})",
    "fabs": "(fp.abs {0})",
    "ffloor": "(fp.roundToIntegral RTN {0})",
    "fceil": "(fp.roundToIntegral RTP {0})",
    "ftrunc": "(fp.roundToIntegral RTZ {0})",
    "fnearest": "(fp.roundToIntegral RNE {0})",
    "fconvert": "((_ to_fp {format}) RNE {0})",
    "sitofp": "((_ to_fp {format}) RNE {0})",
    "uitofp": "((_ to_fp_unsigned {format}) RNE {0})",
}
_FROM_FLOATS = {
    "feq": "(fp.eq {0} {1})",
    "flt": "(fp.lt {0} {1})",
    "fptosi": "((_ fp.to_sbv {width}) RTZ {0})",
    "fptoui": "((_ fp.to_ubv {width}) RTZ {0})",
}
DIVISIONS = frozenset(("udiv", "urem", "sdiv", "srem"))
_COSTLY_ON_FLOATS = frozenset(_ON_FLOATS.keys() - {"fneg", "fabs"} | {"frem"})


def is_costly(term: Term) -> bool:
    """Whether the term's circuit is one that defeats a SAT solver."""
    if term.operator == "mul" or term.operator in DIVISIONS:
        factor = term.arguments[1].bits
        return term.width > 5 if factor is None else term.width > 16 and factor.bit_count() > 1
    return term.operator in _COSTLY_ON_FLOATS


def encode_bits(terms: Sequence[Term], *, opaque: bool = False) -> Script:
    """The query that the last of `terms`, which are in dependency order, is true.

    With `opaque`, costly operators are unknown functions. That is enough to prove that two
    programs do the same arithmetic on equal operands.
    """
    encoder = _Encoder(opaque)
    for term in terms:
        checkpoint()
        encoder.add(term)
    encoder.script.require(encoder.native[terms[-1]])
    return encoder.script


def _format(sort: Sort) -> str:
    return f"{sort.width - sort.precision} {sort.precision}"


def _bits_sort(sort: Sort) -> str:
    return f"(_ BitVec {sort.width})"


def _native_sort(sort: Sort) -> str:
    if sort.is_float:
        return f"(_ FloatingPoint {_format(sort)})"
    return "Bool" if sort is BOOL else _bits_sort(sort)


def _literal(bits: int, sort: Sort) -> str:
    return f"#b{bits:0{sort.width}b}" if sort.width % 4 else f"#x{bits:0{sort.width // 4}x}"


class _Encoder:
    def __init__(self, opaque: bool) -> None:
        self.script = Script("bits")
        self.native: dict[Term, str] = {}
        self._bits: dict[Term, str] = {}
        self._opaque = opaque
        self._functions: dict[tuple[str, str, Sort], str] = {}

    def add(self, term: Term) -> None:
        operator, sort, arguments = term.operator, term.sort, term.arguments
        native = [self.native[argument] for argument in arguments]
        bits = [self._bits[argument] for argument in arguments]
        if sort.is_float and self.script.tactic == "bits":
            self.script.tactic = "floats"
        if term.bits is not None:
            self._set_bits(term, _literal(term.bits, sort))
        elif not arguments and sort is BOOL:
            self._set_native(term, self.script.declare("Bool", term))
        elif not arguments:
            self._set_bits(term, self.script.declare(_bits_sort(sort), term))
        elif operator == "select":
            self._set_native(term, "(ite {} {} {})".format(*native))
            if sort.is_float:
                self._keep_bits(term, f"(ite {native[0]} {bits[1]} {bits[2]})")
        elif sort is BOOL and operator in _ON_BOOLEANS:
            self._set_native(term, _ON_BOOLEANS[operator].format(*native))
        elif operator in _PREDICATES:
            self._set_native(term, _PREDICATES[operator].format(*bits))
        elif self._opaque and is_costly(term) and operator in ("sdiv", "srem"):
            self._set_native(term, self._by_magnitudes(term, *native))
        elif self._opaque and is_costly(term):
            self._set_native(term, self._unknown_function(operator, term, native))
        elif operator in _FROM_FLOATS:
            store = self._set_native if operator in ("feq", "flt") else self._set_bits
            store(term, _FROM_FLOATS[operator].format(*native, width=sort.width))
        elif operator == "frem":
            self._set_native(term, self._remainder(term, *native))
        elif operator in _ON_FLOATS:
            operands = native if arguments[0].sort.is_float else bits
            self._set_native(term, _ON_FLOATS[operator].format(*operands, format=_format(sort)))
            if operator == "fneg":
                self._keep_bits(term, f"(bvxor {bits[0]} {_literal(sort.sign_bit, sort)})")
            elif operator == "fabs":
                self._keep_bits(term, f"(bvand {bits[0]} {_literal(sort.mask >> 1, sort)})")
        else:
            self._set_bits(term, self._on_bits(term, bits))

    def _keep_bits(self, term: Term, expression: str) -> None:
        self._bits[term] = self.script.define(_bits_sort(term.sort), expression)

    def _set_bits(self, term: Term, expression: str) -> None:
        self._keep_bits(term, expression)
        name = self._bits[term]
        if term.sort.is_float:
            name = f"((_ to_fp {_format(term.sort)}) {name})"
        self.native[term] = f"(= {name} #b1)" if term.sort is BOOL else name

    def _set_native(self, term: Term, expression: str) -> None:
        sort = term.sort
        name = self.native[term] = self.script.define(_native_sort(sort), expression)
        if sort.is_float:
            nan = _literal(floats.quiet_nan(sort), sort)
            name = f"(ite (fp.isNaN {name}) {nan} (fp.to_ieee_bv {name}))"
        self._bits[term] = f"(ite {name} #b1 #b0)" if sort is BOOL else name

    def _on_bits(self, term: Term, bits: Sequence[str]) -> str:
        sort, last = term.sort, term.arguments[-1]
        if term.operator == "clz":
            count = _literal(sort.width, sort)
            for index in range(sort.width):
                is_set = f"(= ((_ extract {index} {index}) {bits[0]}) #b1)"
                choice = f"(ite {is_set} {_literal(sort.width - 1 - index, sort)} {count})"
                count = self.script.define(_bits_sort(sort), choice)
            return count
        divisor = last.bits or 0
        if term.operator in ("sdiv", "srem") and divisor.bit_count() == 1 < sort.signed(divisor):
            # Z3 would build a whole divider for this shift.
            x, zero = bits[0], _literal(0, sort)
            biased = f"(ite (bvslt {x} {zero}) (bvadd {x} {_literal(divisor - 1, sort)}) {x})"
            if term.operator == "sdiv":
                return f"(bvashr {biased} {_literal(divisor.bit_length() - 1, sort)})"
            return f"(bvsub {x} (bvand {biased} {_literal(-divisor & sort.mask, sort)}))"
        added = sort.width - last.width
        return _ON_BITS[term.operator].format(*bits, added=added, top=sort.width - 1)

    def _by_magnitudes(self, term: Term, x: str, y: str) -> str:
        """A signed division as SMT-LIB defines it, so that it meets an unsigned one."""
        signs = [f"(bvslt {z} {_literal(0, term.sort)})" for z in (x, y)]
        sizes = [f"(ite {sign} (bvneg {z}) {z})" for sign, z in zip(signs, (x, y), strict=True)]
        size = self._unknown_function(f"u{term.operator[1:]}", term, sizes)
        is_negative = signs[0] if term.operator == "srem" else "(xor {} {})".format(*signs)
        return f"(ite {is_negative} (bvneg {size}) {size})"

    def _unknown_function(self, operator: str, term: Term, native: Sequence[str]) -> str:
        script, sorts = self.script, [argument.sort for argument in term.arguments]
        script.is_exact, script.tactic = False, "functions"
        domain = " ".join(map(_native_sort, sorts))
        key = (operator, domain, term.sort)
        if key not in self._functions:
            self._functions[key] = script.declare(_native_sort(term.sort), domain=domain)
        result = f"({self._functions[key]} {' '.join(native)})"
        if operator in COMMUTATIVE_OPERATORS:
            script.require(f"(= {result} ({self._functions[key]} {native[1]} {native[0]}))")
        return result

    def _remainder(self, term: Term, x: str, y: str) -> str:
        """C's `fmod`. SMT-LIB's remainder rounds the quotient to nearest instead of to zero."""
        sort, size_x, size_y = term.sort, f"(fp.abs {x})", f"(fp.abs {y})"
        if sort is F64:
            # Z3 runs out of memory on the exact circuit, so say only how large the result is.
            size = self._unknown_function("frem", term, (size_x, size_y))
            bounds = f"(and (fp.isPositive {size}) (fp.lt {size} {size_y}))"
            self.script.require(f"(or {bounds} (fp.isNaN {y}) (fp.isZero {y}))")
        else:
            nearest = self.script.define(_native_sort(sort), f"(fp.rem {size_x} {size_y})")
            overshot = f"(fp.lt {nearest} (_ +zero {_format(sort)}))"
            size = f"(ite {overshot} (fp.add RNE {nearest} {size_y}) (fp.abs {nearest}))"
        invalid = f"(or (fp.isNaN {x}) (fp.isNaN {y}) (fp.isInfinite {x}) (fp.isZero {y}))"
        signed = f"(ite (fp.isNegative {x}) (fp.neg {size}) {size})"
        reduced = f"(ite (fp.lt {size_x} {size_y}) {x} {signed})"
        return f"(ite {invalid} (_ NaN {_format(sort)}) {reduced})"
