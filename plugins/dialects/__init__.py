"""The built-in dialects. Each module reads as a table of its dialect."""

from . import arith, builtin, cf, func, scf

DIALECTS = [module.DIALECT for module in (arith, builtin, cf, func, scf)]
