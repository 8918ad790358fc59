"""The flow graph, and what follows from its shape: scopes, loops and pi nodes."""
