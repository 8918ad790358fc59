"""What the target may do only where the source does the same.

The encoding cannot tell whether a promise on an access is kept, whether an address is aligned, or
whether another thread races with a store. But the source has no UB, so each of its own claims is
true, and vouches for a like one of the target's. They are compared at one arbitrary point.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ...ir.algebra import FALSE, TRUE, Term, all_of, any_of, variable
from ..smt.terms import same_bits
from .behaviour import Claim, Doubt
from .values import Block


def _paired_blocks(ours: Sequence[Claim], theirs: Sequence[Claim]) -> dict[Block, Block]:
    """For local blocks of the target, the source's. It is a guess, but no two get the same."""
    source, target = defaultdict[Block, set[Hashable]](set), defaultdict[Block, set[Hashable]](set)
    for kinds, claims in ((source, ours), (target, theirs)):
        for claim in claims:
            if claim.block is not None:
                kinds[claim.block].add(claim.kind)
    paired = {}
    for block, wanted in target.items():
        if twin := next((x for x, made in source.items() if wanted <= made), None):
            paired[block] = twin
            del source[twin]
    return paired


def _is_made_at(claim: Claim, point: Sequence[Term]) -> Term:
    same = list(map(same_bits, claim.terms, point))
    if claim.span is not None:
        same[-1] = (point[-1] - claim.terms[-1]).ult(claim.span)
    return claim.condition & all_of(same)


def unvouched_claims(ours: Sequence[Claim], theirs: Sequence[Claim]) -> Iterator[Doubt]:
    paired = _paired_blocks(ours, theirs)
    made: dict[Hashable, list[Claim]] = defaultdict(list)
    for claim in ours:
        made[claim.kind, claim.block, *(x.sort for x in claim.terms)].append(claim)
    verbatim = {(x.kind, x.block, x.condition, x.terms, x.span) for x in ours}
    vouched: dict[Hashable, Term] = {}
    for claim in theirs:
        block = claim.block and paired.get(claim.block, claim.block)
        conditions = (claim.condition, TRUE)
        if any((claim.kind, block, x, claim.terms, claim.span) in verbatim for x in conditions):
            continue
        key = claim.kind, block, *(x.sort for x in claim.terms)
        point = [variable(("point", i, x.sort.name), x.sort) for i, x in enumerate(claim.terms)]
        if key not in vouched:
            vouched[key] = any_of(_is_made_at(x, point) for x in made[key])
        if (condition := _is_made_at(claim, point) & ~vouched[key]) is not FALSE:
            yield Doubt(condition, claim.op, claim.reason)
