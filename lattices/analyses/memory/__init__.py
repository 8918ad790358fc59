"""Memory: which accesses may overlap, what each location holds, and which writes matter where.

All of it is read from the op models' actions and effects, so it serves every dialect alike.
"""
