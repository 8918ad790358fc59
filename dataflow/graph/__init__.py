"""A read-only view of the IR's control flow: flow graphs, their loops, and the call graph."""

from .calls import CallGraph
from .control import ControlDependence
from .flow import CallSite, Edge, EdgeKind, FlowGraph, Node, Segment
from .guards import Guard
from .indexing import flow_graph
from .relays import Nest
from .scopes import Scopes, is_dispatch, region_op_after

__all__ = [
    "CallGraph",
    "CallSite",
    "ControlDependence",
    "Edge",
    "EdgeKind",
    "FlowGraph",
    "Guard",
    "Nest",
    "Node",
    "Scopes",
    "Segment",
    "flow_graph",
    "is_dispatch",
    "region_op_after",
]
