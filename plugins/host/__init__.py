"""The hooks, and what finds, checks and runs the plugins. Nothing here names a dialect."""
