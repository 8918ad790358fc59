"""SPIR-V's variables and access chains."""

from ..builder import names, types_of
from ..kinds import I32
from .builder import statement

_ARRAY = "!spirv.array<3 x i32>"
_STRUCT = f"!spirv.struct<(i32, {_ARRAY})>"


def _pointer(type):
    return f"!spirv.ptr<{type}, Function>"


@statement("pointers", 2, lambda b: not b.depth)
def access_chains(b):
    """One member is written and read, and others that may be the same are written between."""
    variable = b.once(_pointer(_STRUCT), f"spirv.Variable : {_pointer(_STRUCT)}", keep=False)

    def chain(base, indices, type):
        operands = f"{base}[{names(indices)}] : {base.type}, {types_of(indices)}"
        return b.once(
            _pointer(type), f"spirv.AccessChain {operands} -> {_pointer(type)}", keep=False
        )

    def address(index):
        """The first member, or an element of the second."""
        member = b.once(I32, f"spirv.Constant {int(index is not None)} : i32")
        if index is None:
            return chain(variable, [member], I32)
        if b.chance(0.5):
            return chain(variable, [member, index], I32)
        return chain(chain(variable, [member], _ARRAY), [index], I32)

    indices = [b.below(3, I32) if b.chance(0.75) else None for _ in range(3)]
    for index in indices:
        b.emit(
            f'spirv.Store "Function" {address(index)}, {b.choose(b.pick, b.constant)(I32)} : i32'
        )
    b.observe(b.once(I32, f'spirv.Load "Function" {address(indices[0])} : i32'))
