"""The pytest plugin: an .mlir file with `// want` comments is a test.

Every run of pytest imports this module, so the rest of Kildall loads only when it is needed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .registry import Registry

_REGISTRY: pytest.StashKey[Registry] = pytest.StashKey()
_WANT = re.compile(rb"//\s*want\s+[\w-]+(:|\{.*\}.*:|\s+from\s.*:)")


def pytest_addoption(parser: pytest.Parser) -> None:
    summary = "Kildall plugins to load beside the installed ones: Python files or module names"
    parser.addini("kildall_plugins", summary, type="args", default=[])


def _registry(config: pytest.Config) -> Registry:
    from .registry import Registry

    if _REGISTRY not in config.stash:
        names = config.getini("kildall_plugins")
        plugins = [config.rootpath / name if name.endswith(".py") else name for name in names]
        config.stash[_REGISTRY] = Registry(plugins)
    return config.stash[_REGISTRY]


@pytest.fixture(scope="session")
def kildall_registry(pytestconfig: pytest.Config) -> Registry:
    """The installed plugins, and those that the `kildall_plugins` setting names."""
    return _registry(pytestconfig)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".mlir" and _WANT.search(file_path.read_bytes()):
        return _WantsFile.from_parent(parent, path=file_path)
    return None


class _WantsFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _WantsItem.from_parent(self, name="wants")


class _WantsItem(pytest.Item):
    def runtest(self) -> None:
        from ..testing import check_wants

        check_wants(self.path, registry=_registry(self.config))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from ...ir import KildallError

        is_ours = type(excinfo.value) in (AssertionError, KildallError)
        return str(excinfo.value) if is_ours else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
