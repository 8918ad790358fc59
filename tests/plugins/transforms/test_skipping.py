"""A pass skips the functions that are as it left them, unless what they rest on has changed."""

import pytest

from kildall.ir import walk
from kildall.plugins import Workspace, parse

M, T = "memref<i32>", "tensor<2xi32>"
SEVEN = "%k = arith.constant 7 : i32\n"
LOOP = """%zero = arith.constant 0 : i32
  %r = scf.for %i = %zero to %k step %k iter_args(%sum = %k) -> i32 : i32 {
    %next = arith.addi %sum, %sum : i32
    scf.yield %next : i32
  }
"""
# The pass can change `@f` only once the op that is tagged has gone from another function.
CASES = {
    "a global that is no longer written": (
        "forward-stores",
        f"""memref.global "private" @g : {M} = dense<3>
        func.func @other(%x: i32) {{
          %g = memref.get_global @g : {M}
          memref.store %x, %g[] {{tag}} : {M}
          return
        }}
        func.func @f() -> i32 {{
          %g = memref.get_global @g : {M}
          %r = memref.load %g[] : {M}
          return %r : i32
        }}""",
    ),
    "a callee's callee that no longer writes": (
        "forward-stores",
        f"""func.func @inner(%m: {M}, %x: i32) {{
          vector.print %x : i32
          %y = arith.muli %x, %x : i32
          memref.store %y, %m[] {{tag}} : {M}
          return
        }}
        func.func @outer(%m: {M}, %x: i32) {{
          call @inner(%m, %x) : ({M}, i32) -> ()
          return
        }}
        func.func @f(%m: {M}, %x: i32) -> i32 {{ {SEVEN}
          memref.store %k, %m[] : {M}
          call @outer(%m, %x) : ({M}, i32) -> ()
          %r = memref.load %m[] : {M}
          return %r : i32
        }}""",
    ),
    "a callee's callee that no longer prints": (
        "evaluate",
        f"""func.func @inner(%k: i32) -> i32 {{
          vector.print %k : i32 {{tag}}
          {LOOP} return %r : i32
        }}
        func.func @outer(%k: i32) -> i32 {{
          %r = call @inner(%k) : (i32) -> i32
          return %r : i32
        }}
        func.func @f() -> i32 {{ {SEVEN}
          %r = call @outer(%k) : (i32) -> i32
          return %r : i32
        }}""",
    ),
    "a guard that the other calls now meet": (
        "canonicalize",
        """func.func private @f(%x: i32) -> i32 {
          %k = arith.constant 4 : i32
          %r = arith.divsi %x, %k : i32
          return %r : i32
        }
        func.func @other(%x: i32, %small: i8) -> i32 {
          %y = arith.extui %small : i8 to i32
          %a = call @f(%x) {tag} : (i32) -> i32
          %b = call @f(%y) : (i32) -> i32
          return %b : i32
        }""",
    ),
    **{
        f"a tensor that no caller updates, in {name}": (
            name,
            f"""func.func @f(%x: {T}) -> ({T}, {T}) {{
              %a = arith.constant dense<[1, 2]> : {T}
              %r = arith.addi %a, %a : {T}
              %s = arith.addi %a, %a : {T}
              return %r, %s : {T}, {T}
            }}
            func.func @other(%x: {T}) {{
              %t:2 = call @f(%x) : ({T}) -> ({T}, {T})
              "acme.update"(%t#0, %t#1) {{tag}} : ({T}, {T}) -> ()
              return
            }}""",
        )
        for name in ("cse", "canonicalize")
    },
    "an argument that its callee no longer needs": (
        "dce",
        """func.func private @g(%x: i32, %y: i32) {
          vector.print %x : i32 {tag}
          vector.print %y : i32
          return
        }
        func.func @f(%x: i32) {
          %square = arith.muli %x, %x : i32
          call @g(%square, %x) : (i32, i32) -> ()
          return
        }""",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_an_edit_elsewhere_is_noticed(name, kildall_registry):
    transform, text = CASES[name]
    work = Workspace(module := parse(text), kildall_registry)

    # Within a built-in pipeline, the editor's journal is all that says what has changed.
    work._running.append(kildall_registry.transform("default"))
    assert not any(work.run(transform) for _ in range(2))
    work.editor.erase_all([op for op in walk(module) if "tag" in op.attributes])
    assert work.run(transform)
    assert not Workspace(module, kildall_registry).run(transform)
