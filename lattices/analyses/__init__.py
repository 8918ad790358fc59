"""The built-in analyses, each written as a plugin would be."""
