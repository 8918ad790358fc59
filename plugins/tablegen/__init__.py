"""Facts of ops from TableGen: the built-in tables, and `kildall import-dialect`."""
