"""Running passes on text, and reading off what a function then returns."""

from kildall.ir import op_name, walk
from kildall.ir.symbols import symbol_name
from kildall.plugins import Registry, optimize, parse, to_text
from kildall.plugins.host.registry import default_registry


def transformed(text, passes, *plugins):
    """The text after `passes`, which we must be able to read again."""
    registry = Registry(plugins) if plugins else default_registry()
    module = parse(text, registry=registry)
    optimize(module, passes, registry=registry)
    result = to_text(module, registry=registry)
    parse(result, registry=registry)
    return result


def returned(text, function="f", registry=None):
    """The constants that a function's last return gives, as `1; ?`."""
    models = (registry or default_registry()).models
    (found,) = (op for op in walk(parse(text, registry=registry)) if symbol_name(op) == function)
    last = [op for op in walk(found) if "return" in op_name(op).lower()][-1]
    values = [(models.constant_bits(value), models.layout(value.type)) for value in last.operands]
    return "; ".join("?" if bits is None else layout.show(bits) for bits, layout in values)
