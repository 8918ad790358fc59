"""Dense analyses: their states, their order of solving and their summaries."""

import pytest

from kildall.dataflow import TOP, AnalysisError, DenseBackward, DenseForward, Lattice, transfer
from kildall.dataflow.graph import EdgeKind
from kildall.ir import op_name, walk
from kildall.ir.models import Control, Dialect, Effect, Jump, OpModel
from kildall.lattices import Flat, Powerset
from kildall.plugins import Registry, analyze, hookimpl, parse
from support.memory_programs import memory_program


class _Marks:
    """The marks that may have run before a point, or may run after it."""

    name = "marks"
    lattice = Powerset()

    def boundary(self, function):
        return frozenset()

    @transfer("test.mark")
    def mark(self, state, *, site):
        return state | {site.op.attributes["id"].value.data}

    @transfer("test.clear")
    def clear(self, state, *, site):
        return state - {site.op.attributes["id"].value.data}

    @transfer("func.call")
    def call(self, state, *, site):
        summary = site.summary()
        return summary if summary is None or summary is TOP else state | summary

    @transfer()
    def other(self, state):
        return state


class Before(_Marks, DenseForward):
    pass


class After(_Marks, DenseBackward):
    pass


def mark(number, name="mark"):
    return f'"test.{name}"() {{id = {number}}} : () -> ()\n'


PROBE = '"test.probe"() : () -> ()\n'


def function(body, name="@f"):
    return f"func.func {name}(%p: i1, %n: index) {{\n{body}\nreturn\n}}\n"


def at_probes(text, analysis, **options):
    module = parse(text, **options)
    facts = analyze(module, analysis, **options)
    return [facts.before(op) for op in walk(module) if op_name(op) == "test.probe"]


def test_states_join_over_branches_in_both_directions():
    text = function(f"{PROBE} scf.if %p {{ {mark(1)} {PROBE} }} else {{ {mark(2)} }} {PROBE}")
    assert at_probes(text, Before) == [set(), {1}, {1, 2}]
    assert at_probes(text, After) == [{1, 2}, set(), set()]


def test_code_that_cannot_run_has_no_state():
    text = function(f"%no = arith.constant false\nscf.if %no {{ {mark(1)} {PROBE} }} {PROBE}")
    assert at_probes(text, Before) == [None, set()]


def test_a_loop_that_never_ends_has_states_going_backwards():
    text = f"func.func @f() {{ {PROBE} cf.br ^a\n^a: {mark(1)} cf.br ^a }}"
    assert at_probes(text, After) == [{1}]


def test_summaries_cross_recursion():
    call = "func.call @g(%p, %n) : (i1, index) -> ()\n"
    callee = function(f"scf.if %p {{ {call} {PROBE} {mark(1)} }} {mark(2)}", "private @g")
    assert at_probes(function(f"{PROBE} {call} {PROBE}") + callee, Before) == [set(), *[{1, 2}] * 2]
    assert at_probes(function(f"{PROBE} {call}") + callee, After) == [{1, 2}, {1, 2}]


def test_a_call_that_never_returns_still_reads_its_operands():
    module = parse("""
        func.func private @spin(%x: i32) { cf.br ^a
        ^a: vector.print %x : i32
          cf.br ^a }
        func.func @f(%x: i32) { func.call @spin(%x) : (i32) -> ()
          return }""")
    (call,) = (op for op in walk(module) if op_name(op) == "func.call")
    assert set(analyze(module, "live-values").before(call)) == set(call.operands)


def test_a_region_that_may_run_later_starts_unknown():
    class Last(DenseForward):
        name = "last"
        lattice = Flat()

        @transfer()
        def last(self, state, *, site):
            return 1 if site.name == "test.mark" else state

    text = function(f'{mark(1)} {PROBE} "test.closure"() ({{ {PROBE} }}) : () -> ()')
    assert at_probes(text, Last) == [1, TOP]


def test_the_effects_of_an_op_that_steers_apply_on_the_way_in_and_out():
    guarded = OpModel(
        "test.guarded",
        regions=1,
        effects=Effect.WRITE,
        control=lambda op: Control([Jump(op.regions[0])]),
        resume=lambda op, last: Control([Jump(None)]),
    )

    class Plugin:
        @hookimpl
        def kildall_dialects(self):
            return [Dialect("test", [guarded, OpModel("test.end", yields=True)])]

    class Guarded(Before):
        @transfer("test.guarded")
        def guard(self, state):
            return state | {9}

    body = f'{PROBE} {mark(9, "clear")} "test.end"() : () -> ()'
    text = function(f'"test.guarded"() ({{ {body} }}) : () -> ()\n{PROBE}')
    assert at_probes(text, Guarded, registry=Registry([Plugin()])) == [{9}, {9}]


class _Counts(Lattice):
    top = float("inf")

    def join(self, a, b):
        return max(a, b)


class _WideningCounts(_Counts):
    def widen(self, old, new):
        return self.top


@pytest.mark.parametrize("kind", [DenseForward, DenseBackward])
def test_a_counter_in_a_nest_widens_or_is_reported(kind):
    class Count(kind):
        name = "count"
        lattice = _WideningCounts()

        def boundary(self, function):
            return 0

        @transfer()
        def step(self, state, *, site):
            return state + (site.name == "test.mark")

    loop = "scf.while : () -> () {{ scf.condition(%p) }} do {{ {} scf.yield }}\n".format
    text = function(PROBE + loop(loop(mark(1))) + PROBE)
    assert sorted(at_probes(text, Count)) == [0, float("inf")]
    Count.lattice = _Counts()
    with pytest.raises(AnalysisError, match="does not converge"):
        at_probes(text, Count)


def _nest(opening, depth):
    levels = [f"{opening.format(level)} {mark(level)}" for level in range(depth)]
    closings = [f"{mark(depth + level)} scf.yield }}\n" for level in range(depth)]
    return function("".join(levels + closings))


def _loops_that_list_their_exit_first(count):
    loops = [
        f"^h{n}: cf.cond_br %p, ^h{n + 1}, ^b{n}\n^b{n}: {mark(n)} cf.br ^h{n}\n"
        for n in range(count)
    ]
    return function(f"cf.br ^h0\n{''.join(loops)}^h{count}:")


def _switch_in_a_loop(count):
    cases = ", ".join(f"{n}: ^b{n}" for n in range(count))
    arms = "".join(f"^b{n}: {mark(n)} cf.br ^h\n" for n in range(count))
    switch = f"%k = arith.index_cast %n : index to i32\ncf.switch %k : i32, [default: ^e, {cases}]"
    return function(f"cf.br ^h\n^h: {switch}\n{arms}^e:")


@pytest.mark.parametrize("analysis", [Before, After])
@pytest.mark.parametrize(
    "text",
    [
        _nest("scf.for %i{} = %n to %n step %n {{", 40),
        _nest("scf.while : () -> () {{ scf.condition(%p) }} do {{", 40),
        _loops_that_list_their_exit_first(40),
        _switch_in_a_loop(40),
    ],
    ids=["for", "while", "sequence", "switch"],
)
def test_each_segment_is_visited_a_few_times(text, analysis):
    facts = analyze(parse(text), analysis)
    assert facts.visits <= 6 * sum(len(graph.segments) for graph in facts.calls.graphs)


@pytest.mark.parametrize("name", ["live-values", "memory"])
def test_the_solution_is_a_fixpoint(name):
    for seed in range(25):
        facts = analyze(parse(memory_program(seed)), name)
        run = facts.analysis.begin(facts.manager)
        for part in facts.parts.values():
            graph = run.reopen(part).graph
            for edge in (edge for segment in graph.segments for edge in segment.edges):
                ends = part.at(edge.source.end - 1), part.at(edge.target.start)
                leaving, held = ends[:: run.direction]
                if edge.kind is EdgeKind.JUMP and part.open[edge.number] and leaving is not None:
                    assert run.join(held, run.cross(leaving, edge)) == held, seed
