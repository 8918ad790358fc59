"""The options that bound a proof. They load no solver, so that `kildall opt` starts quickly."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable


def positive(kind: type[int | float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a positive number")
        return kind(text)

    return number


def add_validation_limits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits of validation")
    group.add_argument(
        "--unroll",
        type=positive(int),
        metavar="N",
        help="the most trips or recursive calls that depend on the inputs (default: 16)",
    )
    group.add_argument(
        "--timeout", type=positive(float), metavar="SECONDS", help="for each function (default: 30)"
    )
    group.add_argument(
        "-j", "--jobs", type=positive(int), default=1, metavar="N", help="processes (default: 1)"
    )
