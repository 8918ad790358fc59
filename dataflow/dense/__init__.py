"""Dense analyses: a state at each point of a function."""
