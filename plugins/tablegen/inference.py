"""Rules for the types that a format does not show."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

from . import cpp
from .definitions import Definition, NeedsCpp, Variable
from .source import Name

_CAST = r"cast<(?:{})>\(\$_self\)".format
_SHAPED = _CAST(r"(?:Shaped|Vector|Tensor|RankedTensor|MemRef|BaseMemRef)Type")
_BOOLEAN = r"IntegerType::get\((?:\$_ctxt|\$_self\.getContext\(\)),1\)"
_FIRST_SHOWN = re.compile(r"\s*`<`\s*(?:qualified\()?\$(\w+)\)?\s*`[,>]`").match
_TRANSFORMERS = {
    rf"\$_self|{_CAST('Type')}": "same_type",
    rf"(?:{_SHAPED}|{_CAST('ComplexType')})\.getElementType\(\)": "element_type",
    rf"SmallVector<Type,\d>\({_SHAPED}\.getNumElements\(\),{_SHAPED}\.getElementType\(\)\)": (
        "element_type"
    ),
    r"getElementTypeOrSelf\(\$_self\)": "element_type_or_self",
    rf"getI1SameShape\(\$_self\)|{_SHAPED}\.clone(?:With\(\{{\}},|\(){_BOOLEAN}\)": "boolean_like",
    rf"{_CAST('FunctionType')}\.getInputs\(\)": "input_types",
    rf"{_CAST('FunctionType')}\.getResults\(\)": "result_types",
}
_DIALECT_TRANSFORMERS = {
    "async": {rf"{_CAST('ValueType')}\.getValueType\(\)": "first_parameter"},
    "spirv": {
        r"getUnaryOpResultType\(\$_self\)": "boolean_like",
        rf"{_CAST('PointerType')}\.getPointeeType\(\)": "first_parameter",
    },
}
"""Those whose names mean something only in their own dialect."""


def _takes_first_parameter(op: Definition, code: str) -> bool:
    """Whether `code` gets the type that a dialect's type shows first in its angle brackets."""
    match = re.fullmatch(r"cast<([\w:]+)>\(\$_self\)\.get(\w+)\(\)", cpp.plain(code))
    definition = match and cpp.definition_of(match[1].removeprefix("::"), op.record, "TypeDef")
    shown = definition and _FIRST_SHOWN(definition["assemblyFormat"] or "")
    if (
        not (match and definition and shown)
        or shown[1].replace("_", "").lower() != match[2].lower()
    ):
        return False
    held = next((x for x, name in definition["parameters"] if name == shown[1]), "")
    return cpp.plain(held if isinstance(held, str) else held["cppType"]) == "Type"


def _function(op: Definition, code: str) -> str | None:
    if _takes_first_parameter(op, code):
        return "first_parameter"
    known = _TRANSFORMERS | _DIALECT_TRANSFORMERS.get(op.dialect, {})
    return next((name for key, name in known.items() if re.fullmatch(key, cpp.plain(code))), None)


def _relations(op: Definition) -> Iterator[tuple[str, str, str | None]]:
    """A value, the value or property that its type comes from, and the function between them."""
    operands, results = ([x.name for x in group] for group in (op.operands, op.results))
    for trait in op.traits:
        if trait.is_a("TypesMatchWith"):
            yield trait["rhs"], trait["lhs"], _function(op, trait["transformer"])
        alike = {
            "SameOperandsAndResultType": operands + results,
            "SameTypeOperands": operands,
        }.get(trait["trait"], trait["values"] if trait.is_a("AllTypesMatch") else ())
        yield from ((a, b, "same_type") for a in alike for b in alike if a != b)


def _fixed_type(variable: Variable) -> str | None:
    constraint = variable.constraint
    base = constraint["baseType"] if variable.multiplicity else constraint
    return cpp.built_type((base or constraint)["builderCall"], constraint)


def type_rules(op: Definition, shown: Collection[str]) -> dict[str, Any]:
    """The `types` of the op's form, each after those that it rests on."""
    values = {x.name: x for x in (*op.operands, *op.results)}
    properties = {x.name for x in op.properties}
    results = {x.name for x in op.results}
    relations = [*_relations(op)]
    rules: dict[str, Any] = {}

    def derived(name: str, known: Collection[str]) -> Any:
        is_list = values[name].multiplicity == "*"
        found: list[tuple[bool, tuple[Name, str]]] = []
        for target, source, function in relations:
            if target != name or function is None:
                continue
            if source in properties and function == "same_type":
                found.append((False, (Name("attribute_type"), f"${source}")))
            elif source in known:
                kind = values[source].multiplicity
                if kind == "*" and function != "same_type":
                    continue
                found.append(
                    (bool(kind), (Name(function), source + "*" * (is_list and kind == "*")))
                )
        # A group that may be empty is the last resort.
        rule = min(found, key=lambda each: each[0])[1] if found else None
        is_counted = rule and (rule[1][-1] == "*" or rule[0].text.endswith("_types"))
        return None if name in results and values[name].multiplicity and not is_counted else rule

    # As in MLIR, a type that is shown comes before one that is fixed.
    for name, variable in values.items():
        is_uncounted = name in results and variable.multiplicity
        if name not in shown and (
            rule := derived(name, shown) or (not is_uncounted and _fixed_type(variable))
        ):
            rules[name] = rule
    while missing := [name for name in values if name not in shown and name not in rules]:
        found = {name: derived(name, {*shown, *rules}) for name in missing}
        if not any(found.values()):
            raise NeedsCpp(f"the type of ${missing[0]} is computed in C++")
        rules |= {name: rule for name, rule in found.items() if rule}
    return rules
