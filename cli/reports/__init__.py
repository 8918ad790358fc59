"""The formats of `kildall analyze`. Each turns a module and its facts into one document."""
