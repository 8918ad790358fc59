"""Sparse analyses: a fact for each SSA value."""
