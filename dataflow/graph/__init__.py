"""The flow graph, and what follows from its shape: scopes and pi nodes."""
