"""All that TableGen knows of an op, as the arguments of its `OpSpec`."""

from __future__ import annotations

from typing import Any

from ...ir.errors import KildallError
from .definitions import Definition, NeedsCpp
from .facts import facts_of
from .formats import form_of


def spec_of(op: Definition) -> tuple[dict[str, Any], str]:
    """With the reason why the op's custom form is left out, if it is."""
    try:
        facts = facts_of(op)
        try:
            return facts | form_of(op), ""
        except NeedsCpp as reason:
            return facts, str(reason)
    except (AttributeError, TypeError) as error:
        # llvm-tblgen lets any field stay unset, which only mlir-tblgen would refuse.
        message = f"a trait or a constraint of '{op.name}' lacks a field that MLIR requires"
        raise KildallError(message, op.record.position) from error
