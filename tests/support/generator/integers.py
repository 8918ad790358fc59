"""Integer statements. A flag or a division is made safe by bounding or testing its operands."""

from .builder import INTEGER_PREDICATES, can_nest, statement
from .control import guarded
from .kinds import I1, INDEX, integer, some_integer

_TOTAL = ("addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui")
_DIVISIONS = ("divui", "remui", "ceildivui", "divsi", "remsi", "ceildivsi", "floordivsi")
_EXACTLY = {"addi": int.__add__, "subi": int.__sub__, "muli": int.__mul__}


def sized_type(b, least_width=1):
    """An integer type other than index."""
    type = b.program.integer_type()
    return type if type != INDEX and type.width >= least_width else integer(32)


@statement(10)
def total(b):
    type = b.program.integer_type()
    b.binary(b.random.choice(_TOTAL), b.pick(type), b.pick(type))


@statement(3)
def foldable(b):
    type = b.program.integer_type()
    b.binary(b.random.choice(_TOTAL), b.constant(type), b.constant(type))


@statement(5)
def near_identity(b):
    """Operands that are equal, neutral or absorbing, for this op or only for a like one."""
    x = b.pick(b.program.integer_type())
    y = x if b.chance(0.3) else b.constant(x.type, b.choose(0, 1, -1, 2, x.type.least))
    b.binary(b.random.choice(_TOTAL), *b.random.sample((x, y), 2))


@statement(5)
def chain(b):
    """Two ops that share an operand or each have a constant, which peepholes like to merge."""
    type = b.program.integer_type()
    x, y = b.pick(type), b.choose(b.pick, b.constant)(type)
    first = b.random.choice(_TOTAL[:6])
    inner = b.binary(first, *b.random.sample((x, y), 2))
    second = b.choose(first, "addi", "subi", b.random.choice(_TOTAL))
    operands = b.random.sample((inner, b.choose(x, y, b.constant(type))), 2)
    if b.chance(0.3):
        b.compare(b.random.choice(INTEGER_PREDICATES), *operands)
    else:
        b.binary(second, *operands)


@statement(4)
def repeated(b):
    candidates = [value for value in b.scope if value.text and "constant" not in value.text]
    if candidates:
        earlier = b.random.choice(candidates)
        b.define(earlier.type, earlier.text)


@statement(4)
def selection(b):
    type = b.program.scalar_type()
    x, y = b.pick(type), b.pick(type)
    if not type.is_float and b.chance(0.5):
        condition = b.compare(b.random.choice(INTEGER_PREDICATES), x, y)
    else:
        condition = b.condition()
    chosen = b.select(condition, x, y)
    if b.chance(0.3):
        b.select(b.choose(condition, b.pick(I1)), *b.random.sample((chosen, b.choose(x, y)), 2))


@statement(4)
def casts(b):
    start = b.pick(b.program.integer_type())
    middle = b.resize(start, b.program.integer_type())
    if b.chance(0.5):
        b.resize(middle, b.choose(start.type, b.program.integer_type()))


def _interval(b, type):
    return sorted(some_integer(b.random, type) for _ in range(2))


def _flags_that_hold(op, type, left, right):
    """The flags that no operands in the two signed intervals violate."""

    def fits(xs, ys, low, high):
        return all(low <= _EXACTLY[op](x, y) <= high for x in xs for y in ys)

    def unsigned(interval):
        mask = (1 << type.width) - 1
        return (0, mask) if interval[0] < 0 <= interval[1] else [x & mask for x in interval]

    signed_fits = fits(left, right, type.least, type.greatest)
    unsigned_fits = fits(unsigned(left), unsigned(right), 0, (1 << type.width) - 1)
    return ["nsw"] * signed_fits + ["nuw"] * unsigned_fits


def _overflow(b, flags):
    chosen = [flag for flag in flags if b.chance(0.85)]
    return f" overflow<{', '.join(chosen)}>" if chosen else ""


@statement(5)
def flagged(b):
    """A run of ops whose flags hold at each step, though not always for the steps merged."""
    type = sized_type(b)
    op, interval = b.random.choice(list(_EXACTLY)), _interval(b, type)
    x = b.bounded(type, *interval)
    for _ in range(b.random.randint(1, 3)):
        for _ in range(4):
            other = _interval(b, type) if b.chance(0.3) else [some_integer(b.random, type)] * 2
            if flags := _flags_that_hold(op, type, interval, other):
                break
        x = b.binary(op, x, b.bounded(type, *other), _overflow(b, flags))
        if "nsw" not in flags:
            break
        corners = [_EXACTLY[op](left, right) for left in interval for right in other]
        interval = [min(corners), max(corners)]
    b.compare(b.random.choice(INTEGER_PREDICATES), x, b.choose(*interval, 0))


@statement(2)
def flagged_beside_plain(b):
    """An op that may be poison where a select ignores it, and its twin with no flags."""
    x = b.pick(sized_type(b, 2))
    flag, limit = b.choose(("nsw", x.type.greatest), ("nuw", -1))
    if b.chance(0.5):
        x = b.select(b.condition(), x, b.constant(x.type, limit))
    one = b.constant(x.type, 1)
    risky = b.binary("addi", x, one, f" overflow<{flag}>", keep=False)
    b.select(b.compare("ne", x, limit), risky, b.pick(x.type))
    b.compare(b.choose("sgt", "ugt"), b.binary("addi", x, one), x)


@statement(3)
def shift(b):
    x = b.pick(b.program.integer_type())
    op, width = b.choose("shli", "shrui", "shrsi"), x.type.width
    if b.chance(0.7) or width < 3:
        amount = b.bounded(x.type, 0, width - 1)
        shifted = b.binary(op, x, amount)
        if op == "shli" and b.chance(0.5):
            b.binary(b.choose("shrui", "shrsi"), shifted, amount, b.choose("", " exact"))
        elif op != "shli" and b.chance(0.5):
            b.binary("shli", shifted, amount, _overflow(b, ["nuw" if op == "shrui" else "nsw"]))
        return
    amount = b.pick(x.type)
    risky = b.binary(op, x, amount, keep=False)
    fits, other = b.compare("ult", amount, width), b.pick(x.type)
    b.select(fits, risky, other)
    # A select of booleans is not an `and`, which would let the poison through.
    b.select(fits, b.compare("ne", risky, 0, keep=False), b.constant(I1, 0))


@statement(1)
def narrowed(b):
    wide = sized_type(b, 8)
    narrow = integer(b.random.randint(2, wide.width - 1))
    low = b.choose(0, narrow.least)
    flags = _overflow(b, ["nsw"] if low else ["nsw", "nuw"])
    x = b.cast("trunci", b.bounded(wide, low, narrow.greatest), narrow, flags)
    b.resize(x, wide)


@statement(2)
def extended(b):
    type = sized_type(b)
    x, y = b.pick(type), b.choose(b.pick(type), b.constant(type, b.choose(0, 1)))
    op = b.choose("addui", "mulsi", "mului")
    second, suffix = (I1, ", i1") if op == "addui" else (type, "")
    b.scope += b.define_many((type, second), f"arith.{op}_extended {x}, {y} : {type}{suffix}")


def safe_divisor(b, type):
    """Neither 0 nor -1. The type has at least three bits."""
    if b.chance(0.5):
        power = 1 << b.random.randrange(type.width)
        number = b.choose(power, some_integer(b.random, type))
        return b.constant(type, 3 if number in (0, -1) else number)
    return b.bounded(type, *b.choose((1, min(9, type.greatest)), (type.least, -2)))


def _division_type(b):
    type = b.program.integer_type()
    return type if 3 <= type.width <= 64 else integer(32)


@statement(4)
def division(b):
    type, op = _division_type(b), b.random.choice(_DIVISIONS)
    x, y = b.pick(type), safe_divisor(b, type)
    quotient = b.binary(op, x, y)
    if op in ("divui", "divsi") and b.chance(0.5):
        multiple = b.binary("muli", quotient, y)
        b.binary("subi", x, multiple)
        b.binary(op, multiple, y, " exact")


@statement(4, can_nest)
def guarded_division(b):
    """A division that would trap if it left its guard."""
    type, op = _division_type(b), b.random.choice(_DIVISIONS)
    x = b.choose(b.pick(type), b.select(b.condition(), b.pick(type), b.constant(type, type.least)))
    y = b.bounded(type, -1, 1) if b.chance(0.7) else b.pick(type)
    safe = b.compare("ne", y, 0)
    if op.endswith("si"):
        fits = b.binary("ori", b.compare("ne", x, type.least), b.compare("ne", y, -1))
        safe = b.binary("andi", safe, fits) if b.chance(0.7) else b.compare("sgt", y, 0)
    for _ in range(b.choose(1, 1, 2)):
        guarded(b, safe, type, lambda: b.binary(op, x, y))
