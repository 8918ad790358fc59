"""The layers import only those below them, and the public names exist."""

import ast
import importlib
import importlib.util

import pytest

from support import ROOT

BELOW = {
    "ir": set(),
    "dataflow": {"ir"},
    "lattices": {"dataflow", "ir"},
    "solvers": {"dataflow", "ir"},
    "plugins": {"solvers", "lattices", "dataflow", "ir"},
    "cli": {"plugins", "solvers", "lattices", "dataflow", "ir"},
}
ONLY_IN = {"z3": "solvers", "pluggy": "plugins", "pytest": "plugins"}


def imported(path):
    package = ".".join(["kildall", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level or not node.module.startswith("kildall"), f"{path}: not relative"
            yield importlib.util.resolve_name("." * node.level + (node.module or ""), package), node


def imports(path):
    return (name for name, _ in imported(path))


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_what_it_may(layer):
    for path in (ROOT / layer).rglob("*.py"):
        for name in imports(path):
            top, *rest = name.split(".")
            assert ONLY_IN.get(top, layer) == layer, f"{path} imports {name}"
            assert top != "kildall" or rest[0] in {layer, *BELOW[layer]}, f"{path} imports {name}"


@pytest.mark.parametrize("layer", BELOW)
def test_every_public_name_exists(layer):
    for path in (ROOT / layer).rglob("__init__.py"):
        module = importlib.import_module(
            ".".join(["kildall", *path.relative_to(ROOT).parent.parts])
        )
        assert all(hasattr(module, name) for name in getattr(module, "__all__", ()))


def test_a_lattice_knows_no_op_and_no_engine():
    allowed = ("lattices.domains", "dataflow.fixpoint.lattice", "ir.algebra", "ir.semantics")
    for_display = ("ir.attributes", "ir.text")
    for path in (ROOT / "lattices" / "domains").glob("*.py"):
        for top, _, name in (x.partition(".") for x in imports(path)):
            assert top != "kildall" or name.startswith(allowed + for_display), f"{path}: {name}"


@pytest.mark.parametrize(
    "folder", ["lattices/analyses", "plugins/transforms", "plugins/dialects", "plugins/rules"]
)
def test_built_ins_use_only_the_public_names_of_the_engine(folder):
    public = ("kildall.dataflow", "kildall.dataflow.graph")
    for path in (ROOT / folder).rglob("*.py"):
        for name, node in imported(path):
            if name.startswith(public[0]):
                assert name in public, f"{path} imports {name}"
                allowed = importlib.import_module(name).__all__
                assert all(alias.name in allowed for alias in node.names), f"{path}: {name}"
