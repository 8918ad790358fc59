"""Writes shipped-rules.md from the rules themselves: `python docs/generate_rules.py`."""

from pathlib import Path

from kildall.ir.rules import Rule
from kildall.ir.rules.patterns import patterns_in
from kildall.plugins import Registry
from kildall.plugins.rules.shipped import THEMES

PAGE = Path(__file__).with_name("shipped-rules.md")
INTRODUCTION = """\
# Shipped rules

`canonicalize` runs these, and `kildall prove` proves them. [Rules](rules.md) explains the language.
This page is written by `python docs/generate_rules.py`.

A rule fires at the types that it declares, where its ops are valid, and on vectors and tensors of
them. "Integers" are `i1` to `i64`, `index`, and the signed and unsigned types of 8, 16, 32 and 64
bits. Dialects are those that have the rule's root op; `kildall prove` names exactly the types and
dialects that it covers. Ops on constants fold by their [meanings](semantics.md), with no rule.
"""
NOT_PROVED = """\
## Not proved

These are too structural to be rules. `opt --validate` checks each use.
"""
INTEGERS = "i1 to i64, index, si8, si16, si32, si64, ui8, ui16, ui32, ui64"
FLOATS = "f16, bf16, f32, f64"


def types_of(rule: Rule) -> str:
    used = [x for x in rule.domains if any(x in each.type_variables for each in rule.rewrites)]
    text = "; ".join(str(rule.domains[variable]) for variable in used)
    return text.replace(INTEGERS, "integers").replace(FLOATS, "floats")


def escaped(cell: str) -> str:
    return cell.replace("|", "\\|")


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(escaped, row))} |\n" for row in lines)


def page() -> str:
    registry = Registry(installed=False)

    def row(rule: Rule) -> list[str]:
        dialects = sorted({name.partition(".")[0] for name in rule.roots(registry.models)})
        return [f"`{rule.name}`", rule.summary, types_of(rule), ", ".join(dialects)]

    parts = [INTRODUCTION]
    for theme in THEMES:
        rules = [each for each in patterns_in(theme) if isinstance(each, Rule)]
        heading = (theme.__doc__ or "").partition(".")[0]
        rows = table(["Rule", "Rewrite", "Types", "Dialects"], [*map(row, rules)])
        parts.append(f"## {heading}\n\n{rows}")
    others = [
        [f"`{x.name}`", x.summary] for x in registry.rules.values() if not isinstance(x, Rule)
    ]
    parts += [NOT_PROVED, table(["Pattern", "Rewrite"], others)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
