"""Spelling attributes by their aliases, and the definitions and resources that this calls for."""

from __future__ import annotations

from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import Builtin, DenseResourceAttr
from xdsl.ir import Attribute

from ..attributes import attribute_text
from ..attributes.opaque import Alias
from ..attributes.scanner import quote, word_or_quoted
from ..attributes.spelling import compose
from .positions import FileData


class AliasSpeller:
    """Spells the attributes of one module as its file did."""

    def __init__(self, data: FileData) -> None:
        self._data = data
        self._own = {each.name: each for each in (*data.leading_aliases, *data.trailing_aliases)}
        self._adopted: list[str] = []
        self._blobs: dict[str, None] = {}
        # By identity, since equal attributes may be spelt differently. The list keeps them alive.
        self._texts: dict[int, str] = {}
        self._seen: list[Attribute] = []

    def spell(self, attribute: Attribute) -> str:
        text = self._texts.get(id(attribute))
        if text is None:
            text = self._texts[id(attribute)] = self._spell(attribute)
            self._seen.append(attribute)
        return text

    def _spell(self, attribute: Attribute) -> str:
        notes = vars(attribute)
        alias: Alias | None = notes.get("_alias")
        if alias is not None and self._can_use(alias):
            return alias.name
        if "_written" in notes:
            usable = all(map(self._can_use, notes["_aliases"]))
            return notes["_written"] if usable else attribute_text(attribute)
        if isinstance(attribute, DenseResourceAttr):
            self._blobs[attribute.resource_handle.data] = None
        return compose(attribute, self.spell)

    def _can_use(self, alias: Alias) -> bool:
        """Whether `alias` is ours, or came with an op from another file and can be made ours."""
        if alias.name not in self._own:
            self._own[alias.name] = alias
            self._adopted.append(self._definition(alias))
        return self._own[alias.name] is alias

    def _definition(self, alias: Alias) -> str:
        return f"{alias.name} = {self.spell(alias.value)}"

    def before(self) -> list[str]:
        """The lines that go before the module, once it has been written."""
        own = [*map(self._definition, self._data.leading_aliases)]  # These may adopt more.
        return self._adopted + own

    def after(self) -> list[str]:
        """The lines that go after the module, once it has been written."""
        lines = [*map(self._definition, self._data.trailing_aliases)]
        for section in (*self._data.resources, *self._xdsl_resources()):
            lines += ["", section]
        return lines

    def _xdsl_resources(self) -> list[str]:
        """The blobs that xDSL's parser put in its process-wide store."""
        store = Builtin.get_interface(OpAsmDialectInterface)
        blobs = store.build_resources(self._blobs) if store and self._blobs else {}
        entries = [f"      {word_or_quoted(key)}: {quote(blob)}" for key, blob in blobs.items()]
        if not entries:
            return []
        body = ",\n".join(entries)
        return [f"{{-#\n  dialect_resources: {{\n    builtin: {{\n{body}\n    }}\n  }}\n#-}}"]
