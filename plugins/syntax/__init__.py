"""The custom forms of the built-in dialects: one module a dialect, each with its `FORMS`."""
