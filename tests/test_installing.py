"""Kildall and the example plugin, built and installed away from the checkout."""

import os
import shutil
import subprocess
import sys

from support import ROOT

LITTER = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")


def install(source, tmp_path):
    """Build a wheel of a copy of `source`, and give a way to run Python with it installed."""
    copy, site = shutil.copytree(source, tmp_path / "copy", ignore=LITTER), tmp_path / "site"
    flags = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *flags, "--target", site, copy], check=True
    )

    def python(*words):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        command = [sys.executable, *words]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return site, python


def test_the_wheel_adds_one_name_and_runs(tmp_path):
    site, python = install(ROOT, tmp_path)
    assert {p.name for p in site.iterdir() if p.suffix != ".dist-info"} == {"kildall", "bin"}
    assert all((layer / "py.typed").exists() for layer in (site / "kildall").iterdir())
    # A user's own folder of the same name must not get in the way.
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "__init__.py").write_text("raise ImportError")
    assert python("-c", "import kildall.cli as c; print(c.__file__)").startswith(str(site))
    demo = ROOT / "examples" / "mixed.mlir"
    assert "arith.constant 42" in python("-m", "kildall.cli", "opt", demo, "-p", "sccp")
    assert "<html" in python("-m", "kildall.cli", "analyze", demo, "--format", "html")


def test_the_example_plugin_is_found_by_its_entry_point(tmp_path):
    _, python = install(ROOT / "examples" / "web", tmp_path)
    assert "analysis taint" in python("-m", "kildall.cli", "plugins").split("\nweb\n")[1]
    assert "5 passed" in python("-m", "pytest", "copy")


def test_the_taint_analysis_fits_in_25_lines():
    source = (ROOT / "examples" / "web" / "kildall_web" / "taint.py").read_text()
    assert len(source.splitlines()) <= 25
