"""Source and target functions written briefly, and their validation."""

import re

from kildall.plugins.host.validation import validate


def function(name, signature, body):
    """A function whose lines may be split by semicolons, with its constants defined for it.

    `%c3` is the index 3, `%cm1_i8` is -1 as an `i8`, and `%c2_f32` is 2.0.
    """
    constants = [
        f"{name} = arith.constant {minus and '-'}{digits}{'.0' * ('f' in type)} : {type or 'index'}"
        for name, minus, digits, type in dict.fromkeys(
            re.findall(r"(%c(m?)(\d+)(?:_(\w+))?)\b", body)
        )
    ]
    lines = "\n".join([*constants, *map(str.strip, body.split(";"))])
    return f"func.func {name}{signature} {{\n{lines}\n}}\n"


def check_pair(signature, source, target, around="", **options):
    """The verdict on whether the body `target` refines the body `source`."""
    text = around + "\n" + function("@src", signature, source) + function("@tgt", signature, target)
    (verdict,) = validate(text, **options).functions
    return verdict


def outcome(verdict):
    """What differs if the function is refuted, and else the verdict."""
    assert "internal error" not in verdict.reason, verdict
    return verdict.counterexample.difference if verdict.counterexample else verdict.verdict


def sides(text):
    """The two texts of one in which `<<a||b>>` is `a` in one and `b` in the other."""
    choice = re.compile(r"<<(?!<)(.*?)\|\|(.*?)>>(?!>)", re.DOTALL)
    return choice.sub(r"\1", text), choice.sub(r"\2", text)
