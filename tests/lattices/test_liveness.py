"""Liveness and reachability against what MLIR's own tests expect. See also liveness.mlir."""

import re
from collections import Counter
from itertools import takewhile

from kildall.ir import op_name, walk
from kildall.ir.adapter.nodes import uses_of
from kildall.ir.models import string_of
from kildall.plugins import analyze, parse
from support import CORPUS, mlir_opt, needs_corpus, needs_llvm
from support.rewritings import readable_parts

UPSTREAM = CORPUS / "upstream" / "Analysis" / "DataFlow"


def tagged(module):
    return {string_of(op.attributes.get("tag")): op for op in walk(module)}


def test_live_values_are_those_still_to_be_read():
    module = parse(
        """func.func @f(%p: i1, %x: i32, %y: i32) -> i32 {
          %a = arith.addi %x, %x : i32
          cf.br ^loop(%a : i32)
        ^loop(%i: i32):
          %j = arith.muli %i, %y : i32
          cf.cond_br %p, ^loop(%j : i32), ^out
        ^out:
          return %j : i32
        }"""
    )
    facts, ops = analyze(module, "live-values"), {op_name(op): op for op in walk(module)}

    def names(state):
        return "".join(sorted(value.name_hint for value in state))

    assert names(facts.before(ops["arith.addi"])) == "pxy"
    assert names(facts.before(ops["arith.muli"])) == "ipy"
    assert names(facts.after(ops["arith.muli"])) == "jpy"
    assert names(facts.before(ops["func.return"])) == "j"


@needs_llvm
@needs_corpus
def test_liveness_agrees_with_mlir():
    agreed, differing = 0, []
    for part in (UPSTREAM / "test-liveness-analysis.mlir").read_text().split("// -----"):
        for generic in readable_parts(part):
            module = parse(generic)
            facts, ops = analyze(module, "liveness"), tagged(module)
            checks = r"test_tag: (\w+)|(operand|result) #(\d): (live|not live)"
            for new_tag, kind, position, wanted in re.findall(checks, part):
                if new_tag:
                    tag = new_tag
                    continue
                value = getattr(ops[tag], f"{kind}s")[int(position)]
                if bool(facts[value]) == (wanted == "live"):
                    agreed += 1
                else:
                    differing.append((tag, kind, position))
    # We have no model of `test.call_on_device`, so all its operands are live.
    assert (agreed, differing) == (31, [("call", "operand", "0"), ("call", "operand", "1")])


def predecessors(facts, op, inside):
    """How many ops lead into a region or a function, or to after `op`; and whether that is all."""
    calls = facts.calls

    def is_open(edge):
        return facts.of(edge.source.graph).open[edge.number]

    def jumps_into(segment):
        return [x for x in segment.incoming if is_open(x) and x.kind.value == "jump"]

    if inside is not None:
        return len(jumps_into(calls.graph_of(inside).segment_of[id(inside)])), True
    if op_name(op) == "func.func":
        found = [calls.functions[op]] if op in calls.functions else []
        sites = [call.node.segment for function in found for call in calls.callers(function)]
        return sum(is_open(x.edges[0]) for x in sites), not any(
            map(calls.has_unknown_callers, found)
        )
    segment = facts.node(op).segment
    if segment.exit is not facts.node(op):
        return 0, False
    return len(
        jumps_into(calls.callee(segment.call).exit if segment.call else segment.following)
    ), True


@needs_llvm
@needs_corpus
def test_reachability_agrees_with_mlir():
    text = (UPSTREAM / "test-dead-code-analysis.mlir").read_text()
    module = parse(mlir_opt(text, "--mlir-print-op-generic"))
    facts, ops, agreed = analyze(module, "constant"), tagged(module), Counter()
    lines = re.findall(r"// CHECK: +(.*)", text)
    for number, line in enumerate(lines):
        if match := re.fullmatch(r"(\w+):?", line):
            op, region = ops[match[1]], 0
        elif match := re.fullmatch(r"region #(\d)", line):
            region = int(match[1])
        elif match := re.fullmatch(r"(op|region)_preds: (\(all\) )?predecessors:", line):
            listed = len(list(takewhile(re.compile(r"(scf|func)\.").match, lines[number + 1 :])))
            inside = op.regions[region].first_block if match[1] == "region" else None
            assert predecessors(facts, op, inside) == (listed, bool(match[2])), line
            agreed["predecessors"] += 1
        elif match := re.fullmatch(r"(from )?\^bb(\d) = (\w+)", line):
            named = op.regions[region].blocks[int(match[2])]
            if not match[1]:
                block, is_live = named, facts.is_reachable(named)
            else:
                ways = [use.index for use in uses_of(block) if use.operation is named.last_op]
                if op_name(named.last_op).startswith("test."):
                    is_live = facts.is_reachable(named)
                else:
                    is_live = any(facts.takes(named.last_op)[way] for way in ways)
            assert is_live == (match[3] == "live"), line
            agreed["edges" if match[1] else "blocks"] += 1
    assert agreed == {"blocks": 17, "edges": 7, "predecessors": 15}
