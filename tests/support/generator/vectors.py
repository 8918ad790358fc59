"""Vector statements: built from scalars, computed on lane by lane, and taken apart again."""

from .builder import INTEGER_PREDICATES, names, statement
from .kinds import I1, Vector


def some_vector(b):
    type = b.program.vector_type
    how = b.choose("pick", "pick", "broadcast", "elements", "insert")
    if how == "pick":
        return b.pick(type)
    if how == "broadcast":
        return b.define(type, f"vector.broadcast {b.pick(type.element)} : {type.element} to {type}")
    if how == "elements":
        elements = b.picks([type.element] * type.length)
        return b.define(type, f"vector.from_elements {names(elements)} : {type}")
    lane, into, position = b.pick(type.element), b.pick(type), b.random.randrange(type.length)
    return b.define(type, f"vector.insert {lane}, {into}[{position}] : {type.element} into {type}")


def lane_of(b, x):
    position, element = b.random.randrange(x.type.length), x.type.element
    return b.define(element, f"vector.extract {x}[{position}] : {element} from {x.type}")


@statement(3)
def lanewise(b):
    x, y = some_vector(b), some_vector(b)
    type = x.type
    if b.chance(0.3):
        is_float, mask = type.element.is_float, Vector(I1, type.length)
        test = "cmpf olt" if is_float else f"cmpi {b.random.choice(INTEGER_PREDICATES)}"
        holds = b.define(mask, f"arith.{test}, {x}, {y} : {type}")
        result = b.define(type, f"arith.select {holds}, {x}, {y} : {mask}, {type}")
    elif type.element.is_float:
        result = b.binary(b.choose("addf", "subf", "mulf", "divf"), x, y)
    else:
        op = b.choose("addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui")
        result = b.binary(op, x, b.choose(y, y, x))
    lane_of(b, result)
