"""Dense analyses with a fact for each buffer, which follow aliases, views and calls."""

from .analyses.per_buffer.analyses import BuffersBackward, BuffersForward, PerBuffer

__all__ = ["BuffersBackward", "BuffersForward", "PerBuffer"]
