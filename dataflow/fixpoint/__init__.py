"""The fixpoint solver that lies under every kind of analysis. It knows no IR."""
