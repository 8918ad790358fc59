"""Chains of casts."""

from . import (
    Const,
    Rewrite,
    Type,
    Types,
    Value,
    arith,
    common_integers,
    floats,
    index,
    op,
    rule,
    widths,
)

_INDEX = Types("index")
_SAME_SIZES = widths(16, 32, 64) | Types("si16", "ui16", "si32", "ui32", "si64", "ui64") | floats


@rule(types=common_integers, middle=common_integers, last=common_integers)
def extend_twice(x: Value, middle: Type, last: Type):
    """Two extensions are one, unless zeros are put above copies of the sign."""
    for first, second in (("zext", "zext"), ("sext", "sext"), ("zext", "sext")):
        source = op[second](op[first](x, to=middle), to=last)
        grows = (x.width < middle.width) & (middle.width < last.width)
        yield Rewrite(source, op[first](x, to=last), when=grows)


@rule(types=common_integers, middle=common_integers, last=common_integers)
def truncate_cast(x: Value, middle: Type, last: Type):
    """A truncation of an extension, or of a truncation, is one cast or none."""
    shrinks = last.width < middle.width
    for name in ("zext", "sext", "trunc"):
        source = op.trunc(op[name](x, to=middle), to=last)
        yield Rewrite(source, op.trunc(x, to=last), when=shrinks & (last.width <= x.width))
        if name != "trunc":
            yield Rewrite(source, op[name](x, to=last), when=shrinks & (last.width > x.width))


@rule(types=common_integers, narrow=common_integers)
def truncate_mask(x: Value, c: Const, narrow: Type):
    """A mask goes, if every bit that it clears is then cut off."""
    source = op.trunc(op.and_(x, c), to=narrow)
    keeps_low_bits = (narrow.width < x.width) & (~c).ctz().uge(narrow.width)
    return Rewrite(source, op.trunc(x, to=narrow), when=keeps_low_bits)


@rule(types=common_integers, wide=common_integers)
def bitwise_op_of_extensions(x: Value, y: Value, wide: Type):
    """`&`, `|` and `^` are done before an extension, if that leaves no more ops."""
    for extend in (op.zext, op.sext):
        left, right = extend(x, to=wide), extend(y, to=wide)
        gains = (x.width < wide.width) & (left.has_one_use() | right.has_one_use())
        for name in ("and", "or", "xor"):
            yield Rewrite(op[name](left, right), extend(op[name](x, y), to=wide), when=gains)


@rule(types=common_integers, narrow=common_integers)
def high_half_without_sign(x: Value, narrow: Type):
    """A signed shift is an unsigned one, if every copy of the sign is then cut off."""
    amount = x.width - narrow.width
    shifted = op.ashr(x, amount)
    target = op.trunc(op.lshr(x, amount, exact=shifted.has("exact")), to=narrow)
    return Rewrite(op.trunc(shifted, to=narrow), target, when=(amount > 0) & shifted.has_one_use())


@rule(types=common_integers, middle=common_integers)
def index_cast_of_extension(x: Value, middle: Type):
    """A cast to `index` extends by itself."""
    for cast, extend in ((arith.index_cast, arith.extsi), (arith.index_castui, arith.extui)):
        yield Rewrite(cast(extend(x, to=middle), to="index"), cast(x, to="index"))


@rule(types=common_integers | _INDEX, middle=common_integers | _INDEX)
def index_cast_there_and_back(x: Value, middle: Type):
    """A cast to or from `index` is undone by the cast back, if it lost no bits."""
    for casts in ((arith.index_cast, arith.index_castui), (index.casts, index.castu)):
        for there in casts:
            for back in casts:
                yield Rewrite(back(there(x, to=middle), to=x.type), x, when=middle.width >= x.width)


@rule(types=_SAME_SIZES, middle=_SAME_SIZES, last=_SAME_SIZES)
def bitcast_twice(x: Value, middle: Type, last: Type):
    """Two bitcasts are one, or none."""
    return Rewrite(op.bitcast(op.bitcast(x, to=middle), to=last), op.bitcast(x, to=last))


@rule(types=common_integers | floats)
def bitcast_to_same_type(x: Value):
    """A bitcast that changes no type goes."""
    return Rewrite(op.bitcast(x, to=x.type), x)


@rule(types=floats, middle=floats, last=floats)
def convert_extended_float(x: Value, middle: Type, last: Type):
    """An extension is exact, so a conversion after it can start from the narrow value."""
    source = op.fconvert(op.fconvert(x, to=middle), to=last)
    return Rewrite(source, op.fconvert(x, to=last), when=x.width < middle.width)


@rule(types=widths(1, 8, 16), wide=widths(32), real=floats)
def extended_integer_to_float(x: Value, wide: Type, real: Type):
    """An integer need not be extended before it becomes a float."""
    casts = (
        ("sext", "sitofp", "sitofp"),
        ("zext", "sitofp", "uitofp"),
        ("zext", "uitofp", "uitofp"),
    )
    for extend, before, after in casts:
        source = op[before](op[extend](x, to=wide), to=real)
        yield Rewrite(source, op[after](x, to=real))


@rule(types=widths(8, 16, 32))
def integer_to_f32_through_f64(x: Value):
    """An integer that `f64` holds exactly is rounded only once on its way to `f32`."""
    for name in ("sitofp", "uitofp"):
        yield Rewrite(op.fconvert(op[name](x, to="f64"), to="f32"), op[name](x, to="f32"))
