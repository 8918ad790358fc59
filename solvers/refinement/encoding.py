"""Two functions, unrolled to one bound, as terms over the inputs that they share."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from ...dataflow.graph import Routine
from ...ir.algebra import Term, any_of
from .choices import Choices
from .comparison import Comparison
from .execution import blaming, execute
from .limits import Budget
from .operations import Operations
from .program import Program
from .world import World


class Side(NamedTuple):
    program: Program
    routine: Routine


class Encoding:
    """Raises `TooLarge` or `NoMeaning`."""

    def __init__(self, source: Side, target: Side, bound: int, deadline: float) -> None:
        self.sides = source, target
        self.world = world = World(source.program.models, Budget(deadline))
        with blaming(source.routine.op):
            types = source.routine.function.argument_types
            self.arguments = [world.any_value(type, "argument") for type in types]
        choices = Choices(world)
        self.target, self.source = (
            execute(
                Operations(side.program, other.program, world, choices, is_target=side is target),
                side.routine,
                self.arguments,
                bound,
            )
            for side, other in ((target, source), (source, target))
        )
        with blaming(source.routine.op):
            self.comparison = Comparison(world, self.source, self.target)
        self.is_defined = world.assumptions() & ~self.source.ub
        """The inputs on which the source has no UB, as far as it was unrolled."""
        self.fails = self.is_defined & ~self.source.exceeds & self.comparison.fails
        self.exceeds = self.is_defined & (self.source.exceeds | self.target.exceeds)

    @cached_property
    def is_replayable(self) -> Term:
        doubts = (*self.source.doubts, *self.target.doubts)
        return self.world.replayable & ~any_of(condition for condition, _, _ in doubts)
