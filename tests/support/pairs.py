"""Source and target functions written briefly, and their validation."""

import re

from kildall.solvers.refinement import Options, validate_modules, validate_pairs

from .ops import MODELS, SYNTAX, read_module, verify


def function(name, signature, body):
    """A function whose lines may be split by semicolons, with its constants defined for it.

    `%c3` is the index 3, `%cm1_i8` is -1 as an `i8`, and `%c2_f32` is 2.0.
    """
    constants = [
        f"{name} = arith.constant {'-' * len(minus)}{digits}{'.0' * ('f' in type)} : {type or 'index'}"
        for name, minus, digits, type in dict.fromkeys(
            re.findall(r"(%c(m?)(\d+)(?:_(\w+))?)\b", body)
        )
    ]
    lines = "\n".join([*constants, *map(str.strip, body.split(";"))])
    return f"func.func {name}{signature} {{\n{lines}\n}}\n"


def module(text):
    read = read_module(text, SYNTAX)
    verify(read, MODELS)
    return read


def check_pair(signature, source, target, around="", **options):
    """The verdict on whether the body `target` refines the body `source`."""
    text = around + "\n" + function("@src", signature, source) + function("@tgt", signature, target)
    (verdict,) = validate_pairs(module(text), MODELS, Options(**options)).functions
    return verdict


def check_modules(before, after, *, changes_only=False, **options):
    modules = module(before), module(after)
    return validate_modules(*modules, MODELS, Options(**options), changes_only=changes_only)


def outcome(verdict):
    """What differs if the function is refuted, and else the verdict."""
    assert "internal error" not in verdict.reason, verdict
    return verdict.counterexample.difference if verdict.counterexample else verdict.verdict
