"""PDL patterns as rules, so that they too are proved and run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ..adapter.nodes import get_property, op_name, operands_of, walk
from ..algebra import constant
from ..attributes import attribute_text, attribute_type, parse_attribute
from ..errors import KildallError
from ..models import Malformed, Models, OpModel, integer_of, operand_groups, string_of
from ..models.literals import element_of, literal_of
from ..semantics import Unsupported
from ..text import position_of, source_name
from .definitions import Rule
from .expressions import Const, Literal, Node, Op, Type, Value, computed
from .pdl_types import Cell, check_shapes, constrain, declare, domain_for
from .rewrites import Rewrite
from .variants import lexicon_of

_MAX_OPS = 100
_MAX_REWRITES = 256


def rules_from_pdl(module: Operation, models: Models) -> list[Rule]:
    """A rule for each `pdl.pattern`, the most beneficial first. Some may be `unsupported`."""
    patterns = [op for op in walk(module) if op_name(op) == "pdl.pattern"]
    rules: list[tuple[int, Rule]] = []
    for number, pattern in enumerate(patterns, 1):
        position = position_of(pattern)
        place = f"at line {position.line}" if position else number
        name = string_of(get_property(pattern, "sym_name")) or f"pattern {place}"
        try:
            benefit = integer_of(get_property(pattern, "benefit"))
            rules.append((benefit, _rule(pattern, name, models)))
        except Malformed as error:
            raise KildallError(f"an op of this PDL pattern {error}", position) from error
    return [rule for _, rule in sorted(rules, key=lambda pair: -pair[0])]


def _rule(pattern: Operation, name: str, models: Models) -> Rule:
    try:
        return _import(pattern, name, models)
    except Unsupported as error:
        return Rule(name, (), {}, position=position_of(pattern), unsupported=str(error))


def _import(pattern: Operation, name: str, models: Models) -> Rule:
    ops = list(walk(pattern))
    for op in ops:
        if op_name(op).startswith("pdl.apply_native_") or op_name(op) == "pdl.rewrite":
            native = string_of(get_property(op, "name"))
            kind = "constraint" if op_name(op).endswith("constraint") else "rewrite"
            if native is not None:
                raise Unsupported(f"the native {kind} '{native}' is unknown")
    if sum(op_name(op) == "pdl.operation" for op in ops) > _MAX_OPS:
        raise Unsupported(f"it has more than {_MAX_OPS} ops")
    cases = list(product(_bindings(ops, models), _distinct_lanes(ops, models)))
    if len(cases) > _MAX_REWRITES:
        raise Unsupported(f"its lanes and attributes have more than {_MAX_REWRITES} combinations")
    imports = [_Import(ops, models, bound, lane) for bound, lane in cases]
    variables = [each.variables.values() for each in imports]
    domain = domain_for(len(variables[0]))
    # Each import has variables of its own, which are alike.
    shared = list(variables[0])
    rewrites = [each.rewrite(shared) for each in imports]
    domains = dict.fromkeys(shared, domain)
    return Rule(name, rewrites, domains, position=position_of(pattern), note=imports[0].note)


def _named_attributes(op: Operation) -> dict[str, SSAValue]:
    names, values = get_property(op, "attributeValueNames"), operand_groups(op, 3)[1]
    keys = [string_of(name) or "" for name in names.data] if isinstance(names, ArrayAttr) else []
    if len(keys) != len(values):
        raise Malformed("needs a name for each attribute")
    return dict(zip(keys, values, strict=True))


def _definition(value: SSAValue, *names: str) -> Operation:
    if not isinstance(value, OpResult) or op_name(value.op) not in names:
        raise Malformed(f"needs an operand that is made by {' or '.join(names)}")
    return value.op


def _model(op: Operation, models: Models) -> OpModel:
    name = string_of(get_property(op, "opName"))
    if name is None:
        raise Unsupported("an op of any name has no meaning")
    model = models.ops.get(name)
    if model is None or not (model.meaning or model.constant):
        raise Unsupported(f"the op {name} has no meaning")
    return model


def _bindings(ops: Sequence[Operation], models: Models) -> Iterator[dict[SSAValue, Attribute]]:
    """Every choice of values for the attributes that stand for any flags or any predicate."""
    lexicon = lexicon_of(models)
    options: dict[SSAValue, list[str]] = {}
    for op in ops:
        if op_name(op) != "pdl.operation" or (model := _model(op, models)).constant:
            continue
        for key, value in _named_attributes(op).items():
            if get_property(_definition(value, "pdl.attribute"), "value") is None:
                flags = (x for x in lexicon.vocabulary(model.name).flags if x.key == key)
                spellings = (x.properties for x in lexicon.spellings_of(model.name))
                texts = [text for flag in flags for text in flag.values.values()]
                texts += [properties[key] for properties in spellings if key in properties]
                if not texts or key not in model.properties:
                    raise Unsupported(f"the values of '{key}' on {model.name} are not known")
                options.setdefault(value, texts)
    if prod(map(len, options.values())) > _MAX_REWRITES:
        raise Unsupported(f"its attributes have more than {_MAX_REWRITES} combinations")
    for texts in product(*options.values()):
        yield dict(zip(options, map(parse_attribute, texts), strict=True))


def _distinct_lanes(ops: Sequence[Operation], models: Models) -> Iterable[int]:
    """A lane for each combination of values that the pattern's vector constants have."""
    values = (get_property(op, "value") for op in ops if op_name(op) == "pdl.attribute")
    typed = ((x, attribute_type(x)) for x in values if x is not None)
    shaped = (_lanes(x, type, models) for x, type in typed if type and element_of(type) != type)
    columns = [lanes for lanes in shaped if len(lanes) > 1]
    if len(set(map(len, columns))) > 1:
        raise Unsupported("its constants have different numbers of lanes")
    return {row: lane for lane, row in enumerate(zip(*columns, strict=True))}.values() or [0]


def _lanes(value: Attribute, type: Attribute, models: Models) -> tuple[int, ...]:
    """The bits of a constant. A scalar or a splat has one lane."""
    data = literal_of(models, value, type)
    lanes = data if isinstance(data, tuple) else (data,)
    bits = tuple(lane for lane in lanes if isinstance(lane, int))
    if not bits or len(bits) < len(lanes):
        raise Unsupported(f"the constant {attribute_text(value)} has no meaning")
    return bits


class _Import:
    """One lane of a pattern, with a value for each attribute that is not a constant's."""

    def __init__(
        self,
        ops: Sequence[Operation],
        models: Models,
        bound: Mapping[SSAValue, Attribute],
        lane: int,
    ) -> None:
        self._models, self._bound, self._lane, self._pattern = models, bound, lane, ops[0]
        self._made: dict[SSAValue, Any] = {}
        self._cells: dict[Node, Cell] = {}
        self.note = ""
        edits = [op for op in ops if op_name(op) in ("pdl.replace", "pdl.erase")]
        if len(edits) != 1 or op_name(edits[0]) != "pdl.replace":
            raise Unsupported("only a pattern that replaces one op, and erases none, is a rule")
        replaced, by_op, by_values = operand_groups(edits[0], 3)
        if len(replaced) != 1:
            raise Malformed("needs one op to replace")
        self._root = self._results(replaced[0])
        self._matched = list(self._cells)
        if not isinstance(self._root[0], Op):
            raise Unsupported("its root is a constant")
        for op in ops:
            is_source = op_name(op) == "pdl.operation" and op.parent_op() is self._pattern
            if is_source and op.results[0] not in self._made:
                raise Unsupported("it matches an op that the replaced one does not depend on")
        self._targets = self._results(by_op[0], self._root) if by_op else self._values(by_values)
        for op in ops:
            is_unused = op_name(op) == "pdl.operation" and op.results[0] not in self._made
            if is_unused and not _model(op, models).constant:
                raise Unsupported("it builds an op that the replacement does not use")
        check_shapes(self._cells, self._matched, zip(self._root, self._targets, strict=False))
        self.variables: dict[Cell, Type] = {}
        declare(self._cells, self._matched, self.variables)

    def rewrite(self, variables: Sequence[Type]) -> Rewrite:
        declare(self._cells, self._matched, dict(zip(self.variables, variables, strict=True)))
        try:
            return Rewrite(self._root[0], self._targets)
        except ValueError as error:
            raise Unsupported(str(error)) from error

    def _typed(self, node: Any, cell: Cell) -> Any:
        self._cells[node] = cell
        return node

    def _types(self, handles: Sequence[SSAValue], count: int) -> list[Cell]:
        """`count` is how many there must be, which gives an open range its length."""
        cells: list[Cell] = []
        for handle in handles:
            op = _definition(handle, "pdl.type", "pdl.types", "pdl.range")
            spare = count - len(handles) + 1
            if handle not in self._made:
                given, listed = get_property(op, "constantType"), get_property(op, "constantTypes")
                types = listed.data if isinstance(listed, ArrayAttr) else [None] * spare
                self._made[handle] = (
                    self._types(operands_of(op), spare)
                    if op_name(op) == "pdl.range"
                    else [
                        Cell(_name(handle), x)
                        for x in ([given] if op_name(op) == "pdl.type" else types)
                    ]
                )
            cells += self._made[handle]
        return cells

    def _values(self, handles: Sequence[SSAValue], count: int = 0) -> list[Node]:
        nodes: list[Node] = []
        for handle in handles:
            if handle not in self._made:
                self._made[handle] = self._value(handle, count - len(handles) + 1)
            nodes += self._made[handle]
        return nodes

    def _value(self, handle: SSAValue, spare: int) -> list[Node]:
        kinds = ("pdl.operand", "pdl.operands", "pdl.result", "pdl.results", "pdl.range")
        op, name = _definition(handle, *kinds), _name(handle)
        if op_name(op) == "pdl.range":
            return self._values(operands_of(op), spare)
        if op_name(op).startswith("pdl.operand"):
            names = (
                [name] if op_name(op) == "pdl.operand" else [f"{name}#{i}" for i in range(spare)]
            )
            cells = self._types(operands_of(op), len(names)) or [
                Cell(f"type of {x}") for x in names
            ]
            if len(cells) != len(names):
                raise Unsupported(f"{name} has {len(cells)} types for {len(names)} operands")
            return [self._typed(Value(x, None), cell) for x, cell in zip(names, cells, strict=True)]
        if len(operands_of(op)) != 1:
            raise Malformed("needs one op to take results of")
        results, index = self._results(operands_of(op)[0]), get_property(op, "index")
        if index is not None and not 0 <= integer_of(index) < len(results):
            raise Unsupported(f"{name} is a result that its op does not have")
        return results if index is None else [results[integer_of(index)]]

    def _results(self, handle: SSAValue, replaced: Sequence[Node] = ()) -> list[Any]:
        """The values of a `pdl.operation`. With no types given, they are those of `replaced`."""
        if handle not in self._made:
            op = _definition(handle, "pdl.operation")
            model = _model(op, self._models)
            count = model.results if isinstance(model.results, int) else 1
            cells = self._types(operand_groups(op, 3)[2], count)
            cells = cells or [self._cells[node] for node in replaced]
            cells = cells or [Cell(f"type of {_name(handle)}") for _ in range(count)]
            if len(cells) != count:
                raise Unsupported(f"{model.name} has {count} results, not {len(cells)}")
            build = self._constant if model.constant else self._op
            self._made[handle] = build(op, model, cells)
        return self._made[handle]

    def _attribute(self, handle: SSAValue) -> Attribute | None:
        given = get_property(_definition(handle, "pdl.attribute"), "value")
        return self._bound.get(handle) if given is None else given

    def _op(self, op: Operation, model: OpModel, cells: Sequence[Cell]) -> list[Node]:
        count = model.operands if isinstance(model.operands, int) else model.operands[0]
        inputs = self._values(operand_groups(op, 3)[0], count)
        given: dict[str, Any] = {k: self._attribute(v) for k, v in _named_attributes(op).items()}
        properties = {key: value for key, value in given.items() if key in model.properties}
        node = Op(model.name, None, inputs, {}, properties).as_written()
        node.attributes = {key: value for key, value in given.items() if key not in properties}
        if op.parent_op() is self._pattern:
            operands = [self._cells[operand] for operand in inputs]
            constrain(node, [*operands, *cells], lexicon_of(self._models))
        return [self._typed(node[index], cell) for index, cell in enumerate(cells)]

    def _constant(self, op: Operation, model: OpModel, cells: Sequence[Cell]) -> list[Node]:
        (cell,), named = cells, _named_attributes(op)
        is_source, key = op.parent_op() is self._pattern, next(iter(model.properties), "")
        if named.keys() - {key} or not (named or (is_source and key)):
            raise Unsupported(f"{model.name} has no meaning with these attributes")
        handle = named.get(key, op.results[0])
        value = self._attribute(handle) if named else None
        if value is not None:
            return [self._literal(value, cell, is_source)]
        for declared in (
            self._types(operands_of(_definition(handle, "pdl.attribute")), 1) if named else ()
        ):
            cell.unify(declared)
        if named and handle in self._made:
            cell.unify(self._cells[self._made[handle]])
            return [self._typed(Literal(self._made[handle]), cell)]
        self._made[handle] = self._typed(Const(_name(handle), None), cell)
        return [self._made[handle]]

    def _literal(self, value: Attribute, cell: Cell, is_source: bool) -> Node:
        type, text = attribute_type(value), attribute_text(value)
        layout = type and self._models.layout(type)
        if type is None or layout is None:
            raise Unsupported(f"the constant {text} has no meaning")
        is_open = not is_source and cell.root.type is None
        if is_open and any(self._cells[node].root is cell.root for node in self._matched):
            self.note = f"at other types the rewrite is ill-typed, since it builds {text}"
        cell.unify(Cell("", type))
        if cell.root.type not in (type, element_of(type)):
            raise Unsupported(f"the constant {text} does not have its op's type")
        lanes = _lanes(value, type, self._models)
        bits = lanes[self._lane % len(lanes)]
        sort = layout.sort
        number = computed(lambda: constant(bits, sort)) if sort.is_float else sort.signed(bits)
        node = Literal(number)
        if len(lanes) > 1:
            node.lanes, node.whole_type = lanes, type
        return self._typed(node, cell)


def _name(value: SSAValue) -> str:
    return source_name(value) or "%_"
