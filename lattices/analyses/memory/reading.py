"""What a load gives, from what is known of memory, however its location was named and typed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Attribute

from ....ir.memory import DataLayout
from ....ir.semantics import Data
from ...domains.constants import Constant
from .cells import Content
from .images import Image, from_bytes, image_of, read
from .locations import Location, across, are_same, covers, offsets_in
from .places import Places
from .state import State, entries_of, lookup


def held(places: Places, state: State, location: Location) -> Content | None:
    """The content of a location that is one value."""
    if location.type is None:
        return None
    if found := lookup(state, location):
        return found
    for entry, content in entries_of(state, location.underlying, location.path) or ():
        if content.repeated is not None:
            found = _from_fill(places, entry, content, location)
        elif entry.type == location.type and are_same(entry, location):
            found = content
        elif entry.type and content.constant and _has_lanes(content.constant):
            image = image_of(entry.type, content.constant.value)
            found = read_image(places, image, offsets_in(entry.spans, location.spans), location)
        if found:
            return found
    return None


def _has_lanes(constant: Constant) -> bool:
    has_bits = type(constant.value) in (int, tuple) and not constant.is_distinct
    return has_bits and constant.layout is not None and not constant.layout.members


def read_image(
    places: Places, image: Image, offsets: Sequence[int] | None, location: Location
) -> Content | None:
    """What is at these offsets in a constant, if every data layout agrees."""
    type = location.type
    if offsets is None or type is None:
        return None
    found = across(lambda layout, at: read(layout, image, at, type), places.layouts, offsets)
    return _agreed(places, found, type)


def _agreed(places: Places, found: Sequence[Data], type: Attribute) -> Content | None:
    if len(found) != 1 or found[0] is None:
        return None
    return Content(None, Constant(found[0], places.layouts[0].models.layout(type)))


def _from_fill(
    places: Places, filled: Location, content: Content, location: Location
) -> Content | None:
    type, repeated = location.type, content.repeated
    if type is None or repeated is None or not covers(filled, location):
        return None
    if type == repeated and _is_aligned(places, filled, location):
        return content._replace(repeated=None)
    byte = content.constant.value if content.constant and not content.constant.is_distinct else None
    lanes = places.layouts[0].models.layout(repeated)
    if not isinstance(byte, int) or lanes is None or lanes.sort.is_float or lanes.sort.width != 8:
        return None

    def bits(layout: DataLayout) -> Data:
        return from_bytes(layout, type, lambda at: byte)

    return _agreed(places, across(bits, places.layouts), type)


def _is_aligned(places: Places, filled: Location, location: Location) -> bool:
    """Whether `location` is one of the values that fill the other, and not parts of two."""
    if location.window is not None and location.window is filled.window:
        return True
    if location.type is None or filled.spans is None or location.spans is None:
        return False

    def divides(whole: Any, part: Any, sizes: tuple[int, int] | None) -> bool:
        distance = part.start.minus(whole.start)
        if sizes is None or distance.constant % sizes[1]:
            return False
        return not distance.terms or distance.alignment(1 << 16) % sizes[1] == 0

    return across(divides, filled.spans, location.spans, places.sizes_of(location.type)) == (True,)
