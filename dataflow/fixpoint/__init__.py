"""The worklist that every kind of analysis shares, and what it asks of a lattice."""
