"""Finding and importing plugins, so that whatever goes wrong names the plugin at fault."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from ...ir.errors import KildallError, describe_exception, unknown_name
from .. import builtin
from . import hooks

BUILTIN = "builtin"

_HOOKS = [name for name in vars(hooks) if name.startswith(f"{hooks.PROJECT}_")]
_importing = threading.RLock()
"""A file is in `sys.modules` while it runs, where another thread would find it half made."""


@contextmanager
def blaming(plugin: str) -> Iterator[None]:
    try:
        yield
    except KildallError as error:
        raise KildallError(f"plugin '{plugin}': {error.message}", error.position) from error
    except (Exception, SystemExit) as error:
        raise KildallError(f"plugin '{plugin}': {describe_exception(error)}") from error


def discover(extra: Iterable[object], *, installed: bool) -> pluggy.PluginManager:
    """The built-in plugin, then the installed ones by name, then `extra` in its order."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    _register(manager, BUILTIN, builtin)
    found = entry_points(group=hooks.PROJECT) if installed else ()
    for entry in sorted(found, key=lambda entry: entry.name):
        with blaming(entry.name):
            _register(manager, entry.name, entry.load())
    for plugin in extra:
        is_named = isinstance(plugin, str | os.PathLike)
        name = str(plugin) if is_named else getattr(plugin, "__name__", type(plugin).__name__)
        with blaming(name):
            _register(manager, name, import_plugin(name) if is_named else plugin)
    return manager


def import_plugin(name: str) -> ModuleType:
    """Import a Python file, or a module by its dotted name."""
    if not name.endswith(".py") and os.sep not in name:
        return importlib.import_module(name)
    path = Path(name).resolve()
    if not path.is_file():
        raise KildallError("there is no such file")
    with _importing:
        return _import_file(path)


def _import_file(path: Path) -> ModuleType:
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == str(path):
            return module
    module_name = path.stem
    while module_name in sys.modules or module_name in sys.stdlib_module_names:
        module_name += "_"
    spec = importlib.util.spec_from_file_location(module_name, path)
    if spec is None or spec.loader is None:
        raise KildallError("it is not a Python file")
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    # As for a script, the modules beside it can be imported.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[module_name]
        raise
    return module


def _register(manager: pluggy.PluginManager, name: str, plugin: object) -> None:
    if manager.is_registered(plugin):
        return
    if manager.has_plugin(name):
        raise KildallError("another plugin has the same name")
    marked = {x: marks for x in dir(plugin) if (marks := manager.parse_hookimpl_opts(plugin, x))}
    for member, marks in marked.items():
        hook = marks.get("specname") or member
        if hook not in _HOOKS and not marks.get("optionalhook"):
            raise unknown_name("hook", hook, _HOOKS)
    for member in dir(plugin):
        is_hook = member.startswith(f"{hooks.PROJECT}_") and callable(getattr(plugin, member))
        if is_hook and member not in marked:
            raise KildallError(f"'{member}' is not marked with @hookimpl")
    if not marked:
        hint = "A file that only has rules goes to --patterns"
        raise KildallError(f"it implements none of the hooks: {', '.join(_HOOKS)}. {hint}")
    manager.register(plugin, name)
