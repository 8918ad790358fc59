"""A function with a stock of arguments, for tests that give only a few lines of its body."""

from kildall.ir import op_name, walk
from kildall.plugins import parse

from .behaviour import settled

M = "memref<4xi32>"
_PROGRAM = f"""
memref.global "private" constant @table : {M} = dense<[1, 2, 3, 4]>
memref.global "private" @hidden : {M} = dense<7>
memref.global @open : {M} = dense<7>
func.func private @opaque(i32)
func.func private @pure(%x: i32) -> i32 {{ return %x : i32 }}
func.func private @peek(%m: {M}) -> i32 {{
  %v = affine.load %m[0] : {M}
  return %v : i32
}}
func.func @f(%a: {M}, %b: {M}, %p: i1, %q: i1, %x: i32, %y: i32, %n: index) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  BODY
  func.return
}}"""

LOOP, SURE_LOOP = (f"scf.for %i = %c0 to {end} step %c1" for end in ("%n", "%c4"))
OPAQUE = "func.call @opaque(%x) : (i32) -> ()\n"
LOCAL = f"%m = memref.alloca() : {M}\n"


def load(name, place="a[%c0]"):
    return f"%{name} = memref.load %{place} : {M}\n"


def store(name, place="a[%c0]"):
    return f"memref.store %{name}, %{place} : {M}\n"


def show(name):
    return f"vector.print %{name} : i32\n"


def after(name, body):
    """The program around `body`, after one pass."""
    return settled(_PROGRAM.replace("BODY", body), name)


def places(text, name):
    """Where each op of a name is in `@f`: the ops around it, and its block if not the first."""
    found = []
    for op in walk(parse(text).body.block.last_op):
        if op_name(op) == name:
            block, path = op.parent, []
            if block.prev_block is not None:
                path.append(f"^{list(block.parent.blocks).index(block)}")
            while op_name(op := op.parent_op()) != "func.func":
                path.append(op_name(op))
            found.append("/".join(reversed(path)) or "top")
    return found
