"""Where each rewrite enables the next, a long chain must cost no more a link than a short one."""

from random import Random

import pytest

from kildall.ir import Editor, op_name, walk
from kildall.ir.rules.driver import Canonicalizer
from kildall.plugins import parse
from kildall.plugins.host.registry import default_registry
from kildall.plugins.transforms.structure import blocks
from support.behaviour import check_behaviour

LINKS = 30
STORE = "memref.store %x, %m[] : memref<i32>"


def canonicalized(body):
    """The ops left, and the statistics of the run."""
    module = parse(f"""func.func @f(%x: i32, %y: i32, %p: i1, %n: index, %m: memref<i32>) {{
      %zero = arith.constant 0 : i32
      %yes = arith.constant true
      %no = arith.constant false
      {body}
      return
    }}""")
    registry = default_registry()
    canonicalizer = Canonicalizer(registry.rules.values(), registry.models)
    statistics = canonicalizer.run(Editor(module, registry.models))
    return list(walk(module)), statistics


def repeated(link):
    """`#` stands for each link's number, and `@` for that of the next."""
    return "\n".join(link.replace("#", str(i)).replace("@", str(i + 1)) for i in range(LINKS))


def loop(body, yielded, after=""):
    types = ", ".join(["i32"] * len(yielded))
    carried = ", ".join(f"%a{i} = %x" for i in range(len(yielded)))
    return f"""%from, %to = "t.bounds"() : () -> (index, index)
      %r:{len(yielded)} = scf.for %i = %from to %to step %n iter_args({carried}) -> ({types})
      {{ {STORE}\n{body}\nscf.yield {", ".join(yielded)} : {types} }}\n{after}"""


USE_ALL = "\n".join(f'"t.use"(%r#{i}) : (i32) -> ()' for i in range(LINKS))
LOOPS = {
    "dead": (loop("", ["%y", *repeated("%a#").split()]), 0),
    "dead through ops": (
        loop(repeated("%b# = arith.muli %a#, %y : i32"), ["%y", *repeated("%b#").split()]),
        0,
    ),
    "invariant": (loop("", [*repeated("%a@").split(), "%x"], USE_ALL), 0),
    "twins": (loop("", ["%y", "%y", *repeated("%a#").split()], USE_ALL), LINKS // 2),
}


@pytest.mark.parametrize("name", LOOPS)
def test_carried_values_that_feed_one_another_go_in_one_edit(name):
    text, results = LOOPS[name]
    ops, statistics = canonicalized(text)
    assert [len(op.results) for op in ops if op_name(op) == "scf.for"] == [results]
    assert statistics.rewrites == 1


def switch(passed):
    """Ten ways from `^b#` to `^b@`, too many to look at for an edit of one."""
    cases = ", ".join(f"{case}: ^c#_{case}" for case in range(9))
    arms = "\n".join(f"^c#_{case}: {STORE}\ncf.br ^b@(%zero : i32)" for case in range(9))
    return f"cf.switch %y : i32, [default: ^b@({passed} : i32), {cases}]\n{arms}"


CHOICE = f"%w# = scf.if %p -> i32 {{ {STORE}\nscf.yield %v# : i32 }} else {{ scf.yield %y : i32 }}"
FORK = f"cf.cond_br %p, ^c#, ^b@(%w# : i32)\n^c#: {STORE}\ncf.br ^b@(%y : i32)"
BETWEEN_BLOCKS = {
    "dead": f"%w# = arith.muli %v#, %y : i32\n{FORK}",
    "dead through regions": f"{CHOICE}\n{FORK}",
    "dead through switches": f"{CHOICE}\n{switch('%w#')}",
    "constant through switches": f"%w# = arith.muli %v#, %v# : i32\n{switch('%w#')}",
}


@pytest.mark.parametrize("name", BETWEEN_BLOCKS)
def test_a_chain_of_block_arguments_goes_in_one_round(name):
    links = repeated(f"^b#(%v#: i32): {BETWEEN_BLOCKS[name]}")
    use = '"t.use"(%last) : (i32) -> ()' if "constant" in name else ""
    ops, statistics = canonicalized(
        f"cf.br ^b0(%zero : i32)\n{links}\n^b{LINKS}(%last: i32): {use}"
    )
    assert not any(op.results for op in ops if op.operands)
    assert not any(block.args for op in ops for block in op.successors)
    assert statistics.rounds == 2


def test_a_chain_of_dead_results_goes_in_one_round():
    links = repeated(f"{CHOICE.replace('%w#', '%v@')}\n{STORE}")
    ops, statistics = canonicalized(f"%v0 = arith.addi %x, %y : i32\n{links}")
    assert not any(op.results for op in ops)
    assert statistics.rounds == 2


@pytest.mark.parametrize(
    "link",
    [
        f"""^b#: cf.cond_br %no, ^l#, ^r#
        ^l#: {STORE}\ncf.cond_br %p, ^r#, ^b@
        ^r#: {STORE}\ncf.cond_br %p, ^l#, ^b@""",
        f"""^b#: {STORE}\ncf.cond_br %p, ^empty#, ^b@
        ^empty#: cf.br ^l#
        ^l#: {STORE}\ncf.cond_br %p, ^l#, ^r#
        ^r#: {STORE}\ncf.cond_br %p, ^empty#, ^b@""",
    ],
    ids=["irreducible", "an empty header"],
)
@pytest.mark.parametrize("condition", ["%no", "%yes"])
def test_loops_that_lose_an_entry_need_no_search_of_the_function(link, condition, monkeypatch):
    searches, search = [], blocks.reachable_blocks
    monkeypatch.setattr(blocks, "reachable_blocks", lambda x: searches.append(x) or search(x))
    links = repeated(link.replace("%no", condition))
    ops, _ = canonicalized(f"cf.br ^b0\n{links}\n^b{LINKS}:")
    assert sum(op_name(op) == "memref.store" for op in ops) == links.count(STORE)
    assert len(searches) < 5


def test_a_chain_of_sums_that_merged_ifs_expose_is_folded_from_its_start():
    links = repeated("""%k# = arith.constant @ : i32
      %v@ = scf.if %p -> i32 {
        %sum = arith.addi %v#, %k# : i32
        scf.yield %sum : i32
      } else {
        %quotient = arith.divsi %v#, %y : i32
        scf.yield %quotient : i32
      }""")
    body = f"%v0 = arith.muli %x, %y : i32\n{links}\nvector.print %v{LINKS} : i32"
    ops, statistics = canonicalized(body)
    assert sum(op_name(op) == "arith.addi" for op in ops) == 1
    assert statistics.rewrites < 3 * LINKS


def shuffling_loop(seed):
    """A loop whose carried values mostly copy one another, and that runs zero to three times."""
    random = Random(seed)
    count = random.randint(1, 6)
    types = ", ".join(["i32"] * count)

    def passed(name):
        """Some ops on the values of this name, and what is then passed on."""
        values = [f"%{name}{i}" for i in range(count)] * 2 + ["%x", "%y"]
        ops = f"%{name}s = arith.subi {random.choice(values)}, {random.choice(values)} : i32"
        return ops, ", ".join(random.choices([*values, f"%{name}s"], k=count))

    starts = ", ".join(f"%a{i} = {random.choice(('%x', '%x', '%y'))}" for i in range(count))
    (first, onwards), (second, again) = passed("a"), passed("b")
    arguments = "".join(f", %b{i}: i32" for i in range(count))
    if random.random() < 0.5:
        repetition = f"""%r:{count} = scf.for %i = %zero to %n step %one iter_args({starts})
          -> ({types}) {{ {first}\nscf.yield {onwards} : {types} }}"""
    else:
        repetition = f"""%last, %r:{count} = scf.while (%i = %zero, {starts})
          : (index, {types}) -> (index, {types}) {{
          {first}\n%go = arith.cmpi slt, %i, %n : index
          scf.condition(%go) %i, {onwards} : index, {types}
        }} do {{ ^body(%j: index{arguments}):
          {second}\n%k = arith.addi %j, %one : index
          scf.yield %k, {again} : index, {types} }}"""
    shown = (i for i in range(count) if random.random() < 0.6)
    prints = "\n".join(f"vector.print %r#{i} : i32" for i in shown)
    calls = "\n".join(
        f"%n{n} = arith.constant {n} : index\ncall @f(%x, %y, %n{n}) : (i32, i32, index) -> ()"
        for n in range(4)
    )
    return f"""func.func @f(%x: i32, %y: i32, %n: index) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      {repetition}\n{prints}\nreturn
    }}
    func.func @main() {{
      %x = arith.constant 5 : i32
      %y = arith.constant 17 : i32
      {calls}\nreturn
    }}"""


def test_loops_that_shuffle_their_values_keep_their_behaviour():
    for seed in range(40):
        check_behaviour(shuffling_loop(seed), "canonicalize")
