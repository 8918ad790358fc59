"""Checks that a pass keeps what a program prints, up to any UB, and is done after one run."""

from kildall.ir.interpreter import Interpreter, ReachedUndefined, format_event
from kildall.ir.symbols import Symbols
from kildall.plugins import optimize, parse, to_text
from kildall.plugins.host.registry import default_registry


def printed(module, **options):
    """The words that `@main` prints, and whether it then reached undefined behaviour."""
    models = default_registry().models
    interpreter, is_undefined = Interpreter(models, **options), False
    try:
        interpreter.call(Symbols(models).members(module)["main"])
    except ReachedUndefined:
        is_undefined = True
    return "".join(format_event(models, x) for x in interpreter.events).split(), is_undefined


def settled(text, name):
    """The text after one pass, which verifies and which a second run leaves alone."""
    module = parse(text)
    optimize(module, name)
    assert not optimize(module, name), f"a second run of {name} made an edit"
    return to_text(module)


def check_behaviour(text, name):
    expected, was_undefined = printed(parse(text))
    found, is_undefined = printed(parse(settled(text, name)))
    if "poison" in expected:
        expected, was_undefined = expected[: expected.index("poison")], True
    if was_undefined:
        found, is_undefined = found[: len(expected)], False
    assert (found, is_undefined) == (expected, False)
