"""The API gives several threads, each on its own modules, what it gives one."""

import json
import subprocess
import sys

import pytest

from support import CASES, ROOT

FILES = [CASES / "constants/join-arith-llvm.mlir", CASES / "pairs/hoist-store-zero-trip.mlir"]


def python(*words):
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def alone():
    (results,) = json.loads(python("-m", "support.threads", 1, 0, *FILES))
    assert not [result for result in results.values() if isinstance(result, dict)]
    assert results[f"validate {FILES[1]}"] == "refuted"
    return results


@pytest.mark.parametrize("seed", [0, 1], ids=["in step", "in any order"])
def test_four_threads_get_what_one_does(alone, seed):
    assert json.loads(python("-m", "support.threads", 4, seed, *FILES)) == [alone] * 4


WATCH_IMPORTS = """
import sys
from kildall import plugins

inside_out = set()

class Finder:
    def find_spec(self, name, *_):
        frame = sys._getframe()
        while frame := frame.f_back:
            is_import = frame.f_code.co_name == "_find_and_load"
            if is_import and frame.f_locals["name"].startswith(f"{name}."):
                inside_out.add(name)

sys.meta_path.insert(0, Finder())
exec(sys.argv[1])
for name in filter(lambda name: name.startswith("kildall."), inside_out):
    source = open(sys.modules[name].__file__).read()
    if "\\nfrom ." in source and "__getattr__" not in source:
        print(name)
"""


@pytest.mark.parametrize(
    "call",
    [
        "plugins.validate(FILE)",
        "plugins.Registry().rules",
        "import kildall.ir, kildall.plugins.testing",
        "import kildall.ir, kildall.solvers.validation",
        "import kildall.ir, kildall.solvers.rules",
        "import kildall.ir, kildall.solvers.transfers",
        "plugins.optimize(plugins.read(FILE), 'canonicalize')",
        "plugins.optimize(plugins.read(FILE), 'dce,default')",
    ],
)
def test_a_package_is_loaded_before_any_module_in_it(call):
    """The other order can deadlock, too rarely for a race to show it."""
    assert python("-c", WATCH_IMPORTS, call.replace("FILE", repr(str(FILES[1])))) == ""
