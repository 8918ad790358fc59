"""The structural edits of the built-in dialects, which their op models refer to."""
