"""Lattices alone. They know no op and no solver."""
