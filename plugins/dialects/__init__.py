"""The built-in dialects, one package each. These of its modules are found by their names:

- `table` has `SPECS`, generated from TableGen. Only this one must be there.
- `ops` has `DIALECT`, with what TableGen does not know.
- `syntax` has the `FORMS` that are irregular.
- `vocabulary` has the `VOCABULARY`, for rules over primitives.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ...ir.models import Dialect, LazyDialect

_HERE = Path(__file__).parent
_EAGER = ("arith", "builtin")
"""One is `preferred`, and the other is asked about the ops of every dialect."""


def _part(dialect: str, module: str, member: str) -> Callable[[], Any] | None:
    def load() -> Any:
        import_module(f".{dialect}", __name__)  # Outside in, as `load_packages` explains.
        return getattr(import_module(f".{dialect}.{module}", __name__), member)

    return load if (_HERE / dialect / f"{module}.py").exists() else None


def _load(name: str) -> Dialect:
    written = _part(name, "ops", "DIALECT")
    return replace(
        written() if written else Dialect(name),
        keeps_types=True,
        specs=_part(name, "table", "SPECS"),
        syntax=_part(name, "syntax", "FORMS"),
        vocabulary=_part(name, "vocabulary", "VOCABULARY"),
    )


DIALECTS = [
    _load(name) if name in _EAGER else LazyDialect(name, partial(_load, name))
    for name in sorted(path.parent.name for path in _HERE.glob("*/table.py"))
]
