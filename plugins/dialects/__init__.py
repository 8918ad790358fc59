"""The built-in dialects. Each module reads as a table of its dialect."""

from . import (
    affine,
    arith,
    builtin,
    cf,
    func,
    index,
    linalg,
    math,
    memref,
    scf,
    tensor,
    tosa,
    ub,
    vector,
)

_MODULES = (
    affine,
    arith,
    builtin,
    cf,
    func,
    index,
    linalg,
    math,
    memref,
    scf,
    tensor,
    tosa,
    ub,
    vector,
)

DIALECTS = [module.DIALECT for module in _MODULES]
