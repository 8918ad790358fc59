"""Unstructured control flow. Each statement ends in a new block, where the next one carries on."""

from .builder import can_loop, can_nest, declared, statement, typed
from .kinds import I8, I32

_FUEL = 4


def _successor(label, values):
    return f"{label}({typed(values)})" if values else label


def _begin(b, label, arguments=()):
    b.emit(f"{label}({declared(arguments)}):" if arguments else f"{label}:")


def _join(b, label, types):
    results = [b.fresh(type) for type in types]
    _begin(b, label, results)
    b.scope += results
    return results


def _switch(b, selector, default, successors):
    numbers = b.random.sample(range(-1, 5), len(successors))
    cases = [f"{number}: {target}" for number, target in zip(numbers, successors, strict=True)]
    b.emit(
        f"cf.switch {selector} : {selector.type}, [{', '.join([f'default: {default}', *cases])}]"
    )


def next_values(b, carried, most=3):
    """A loop's body. Some carried values come out unchanged, swapped or merely counted up."""
    following = b.body([value.type for value in carried], most)
    for index, value in enumerate(carried):
        if b.chance(0.25):
            following[index] = b.random.choice([x for x in carried if x.type == value.type])
        elif value.type in b.program.integer_types and b.chance(0.4):
            other = b.choose(following[index], 1, 3)
            following[index] = b.binary(b.choose("addi", "addi", "muli", "xori"), value, other)
    return following


def diamond(b, condition, types, then, otherwise):
    first, second, join = b.label(), b.label(), b.label()
    b.emit(f"cf.cond_br {condition}, {first}, {second}")
    for label, arm in ((first, then), (second, otherwise)):
        _begin(b, label)
        with b.block():
            b.emit(f"cf.br {_successor(join, arm())}")
    return _join(b, join, types)


def _can_fork(b):
    return b.can_branch and can_nest(b)


def _can_cycle(b):
    return b.can_branch and can_loop(b)


@statement(3, _can_fork)
def cf_diamond(b):
    types = b.program.value_types(0, 3)
    diamond(b, b.condition(), types, lambda: b.body(types), lambda: b.body(types))


@statement(1, _can_fork)
def same_successor_twice(b):
    types, join = b.program.value_types(1, 2), b.label()
    first, second = (_successor(join, b.picks(types)) for _ in range(2))
    b.emit(f"cf.cond_br {b.condition()}, {first}, {second}")
    _join(b, join, types)


@statement(2, _can_fork)
def cf_switch(b):
    types, join = b.program.value_types(0, 2), b.label()
    arms = [b.label() for _ in range(b.random.randint(1, 3))]
    # An arm may be the target of several cases, or of none.
    targets = [*arms, _successor(join, b.picks(types))]
    default, *cases = b.random.choices(targets, k=b.random.randint(1, 5))
    if b.regions:
        # LLVM does not lower an scf op in an unreachable block of another.
        arms = [arm for arm in arms if arm in (default, *cases)]
    _switch(b, b.bounded(b.choose(I8, I32), -1, 4), default, cases)
    for arm in arms:
        _begin(b, arm)
        with b.block():
            values = b.body(types, 2) if arm in (default, *cases) else b.picks(types)
            b.emit(f"cf.br {_successor(join, values)}")
    _join(b, join, types)


@statement(1, lambda b: _can_fork(b) and not b.regions and b.result_types)
def early_return(b):
    leave, stay = b.label(), b.label()
    b.emit(f"cf.cond_br {b.binary('andi', b.condition(), b.condition())}, {leave}, {stay}")
    _begin(b, leave)
    with b.block():
        b.emit(f"return {typed(b.body(b.result_types, 1))}")
    _begin(b, stay)


@statement(3, _can_cycle)
def cf_loop(b):
    """A loop that tests its counter before its body, or after."""
    head, body, done = b.label(), b.label(), b.label()
    limit, types = b.bounded(I32, 0, _FUEL), b.program.value_types(1, 3)
    b.emit(f"cf.br {_successor(head, [b.constant(I32, 0), *b.picks(types)])}")
    counter, *carried = _join(b, head, [I32, *types])
    tests_first = b.chance(0.6)
    if tests_first:
        again = b.compare(b.choose("slt", "ult", "ne"), counter, limit)
        b.emit(f"cf.cond_br {again}, {body}, {_successor(done, carried)}")
        _begin(b, body)
    with b.block(trips=_FUEL):
        following = next_values(b, carried)
        count = b.binary("addi", counter, 1, b.choose("", " overflow<nsw>"))
        back = _successor(head, [count, *following])
        if tests_first:
            b.emit(f"cf.br {back}")
        else:
            again = b.compare("slt", count, limit)
            b.emit(f"cf.cond_br {again}, {back}, {_successor(done, following)}")
    _join(b, done, types)


@statement(2, _can_cycle)
def tangle(b):
    """Blocks that jump among themselves, and are entered at two places, until fuel runs out."""
    done, *labels = (b.label() for _ in range(b.random.randint(3, 4)))
    types, fuel = b.program.value_types(1, 2), b.bounded(I32, 0, _FUEL - 1)
    first, second = (_successor(label, [fuel, *b.picks(types)]) for label in labels[:2])
    b.emit(f"cf.cond_br {b.condition()}, {first}, {second}")
    for index, label in enumerate(labels):
        with b.block(trips=_FUEL):
            left, *carried = _join(b, label, [I32, *types])
            following, onward = next_values(b, carried, 2), b.label()
            b.emit(
                f"cf.cond_br {b.compare('sgt', left, 0)}, {onward}, {_successor(done, following)}"
            )
            _begin(b, onward)
            left = b.binary("subi", left, 1)
            ring = _successor(labels[(index + 1) % len(labels)], [left, *following])
            other = _successor(b.random.choice(labels), [left, *b.picks(types)])
            if b.chance(0.7):
                b.emit(f"cf.cond_br {b.condition()}, {ring}, {other}")
            else:
                _switch(b, b.bounded(I32, 0, 2), ring, [other, ring])
    _join(b, done, types)
