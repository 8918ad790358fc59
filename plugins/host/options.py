"""The options of a transform or an analysis: which there are, and what `{key=1 flag}` gives them.

They are the parameters of its own Python code, so nothing is declared twice.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from inspect import Parameter
from types import SimpleNamespace
from typing import Any, NamedTuple, get_type_hints

from ...ir.errors import KildallError, unknown_name
from .option_types import OptionType, annotation_for, option_type, written
from .spelling import Word, words_of

_KEYED = re.compile(r"([\w-]*)=(.*)", re.DOTALL).fullmatch


def _key(name: str) -> str:
    return name.strip("_").replace("_", "-")


class Option(NamedTuple):
    parameter: str
    type: OptionType
    default: Any

    @property
    def key(self) -> str:
        return _key(self.parameter)

    @property
    def is_required(self) -> bool:
        return self.default is Parameter.empty

    def takes(self, text: str) -> bool:
        with suppress(ValueError):
            self.type.read(text)
            return True
        return False

    @property
    def is_flag(self) -> bool:
        return self.takes("true") and self.type.read("true") is True

    def __str__(self) -> str:
        default = "required" if self.is_required else f"default: {written(self.default)}"
        return f"{self.key}=<{self.type.description}> ({default})"


def _annotation(parameter: Parameter, function: Callable[..., Any]) -> Any:
    if parameter.annotation is not Parameter.empty:
        # One by one, since another may name what only a type checker imports.
        holder = SimpleNamespace(__annotations__={"it": parameter.annotation})
        with suppress(Exception):
            scope = getattr(inspect.unwrap(function), "__globals__", {})
            return get_type_hints(holder, scope)["it"]
    return Any if parameter.default is Parameter.empty else annotation_for(parameter.default)


class Options:
    """Those of one `owner`, such as "pass 'sccp'". A parameter that text cannot give is none."""

    def __init__(
        self,
        owner: str,
        function: Callable[..., Any],
        given: Mapping[str, Any],
        *,
        keyword_only: bool,
    ) -> None:
        """`given` stands for the defaults. The first parameter, `work` or `self`, is left out."""
        self.owner = owner
        self.by_key: dict[str, Option] = {}
        kinds = {Parameter.KEYWORD_ONLY, None if keyword_only else Parameter.POSITIONAL_OR_KEYWORD}
        for each in [*inspect.signature(function).parameters.values()][1:]:
            each = each.replace(default=given.get(each.name, each.default))
            if each.kind in kinds and (type := option_type(_annotation(each, function))):
                self.by_key[_key(each.name)] = Option(each.name, type, each.default)

    def read(self, text: str) -> dict[str, Any]:
        """The keyword arguments that the text between the braces stands for."""
        values: dict[str, Any] = {}
        for key, value in self._pairs(text).items():
            option = self.by_key[key]
            if not option.takes(value):
                raise self._error(f"the option '{key}' cannot be '{value}'")
            values[option.parameter] = option.type.read(value)
        for option in self.by_key.values():
            if option.is_required and option.parameter not in values:
                raise self._error(f"the option '{option.key}' is missing")
        return values

    def _error(self, fault: str) -> KildallError:
        listed = ", ".join(map(str, self.by_key.values()))
        return KildallError(f"{self.owner}: {fault}; it takes {listed or 'no options'}")

    def _pairs(self, text: str) -> dict[str, str]:
        pairs: dict[str, str] = {}
        last = None
        for word in words_of(text):
            keyed = _KEYED(word.text)
            if last and not keyed and self._continues(last, word):
                pairs[last.key] += f",{word.text}"
                continue
            option = self._option(keyed[1] if keyed else word.text)
            if option.key in pairs:
                raise self._error(f"the option '{option.key}' is given twice")
            if not (keyed or option.is_flag):
                raise self._error(f"the option '{option.key}' needs a value, with no space at '='")
            pairs[option.key], last = (keyed[2], option) if keyed else ("true", None)
        return pairs

    def _option(self, key: str) -> Option:
        if _key(key) not in self.by_key:
            fault = unknown_name("option", key, self.by_key).message
            raise self._error(fault.rpartition("; choose from")[0])
        return self.by_key[_key(key)]

    def _continues(self, option: Option, word: Word) -> bool:
        """Whether a word with no `=` is more of the value before it, and not a flag."""
        other = self.by_key.get(_key(word.text))
        is_flag = other is not None and other.is_flag
        if not option.type.is_list:
            return word.gap == "," and not is_flag and option.takes("a,b")
        if "," in word.gap and is_flag and option.takes(word.text):
            either = f"'{word.text}' may be an option or an element of '{option.key}'"
            raise self._error(f"{either}: put a space before it in place of the comma, or quote it")
        return "," in word.gap and not is_flag
