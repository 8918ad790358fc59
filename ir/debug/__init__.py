"""Debug ops, held outside the IR while it is edited, as LLVM holds its debug records.

So they change no decision of a pass. Each record stands before an op, and follows its value through
replacements. Where an edit would make one false, the variable gets a *kill*: a record which says
that there is no value to show.
"""

from .holding import DebugRecords
from .records import Record

__all__ = ["DebugRecords", "Record"]
