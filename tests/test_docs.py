"""Runs the examples of each page, in order, in one scratch folder that has `examples/`.

A block with `title="NAME"` is saved as that file, or, if the project has the file, must be a part
of it. An untitled Python block is executed. In a console block each `$ command` is run, and must
print the lines under it, where `...` matches anything.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import MLIR_OPT, ROOT, needs_tblgen

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'(?ms)^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$')


def shell(command, folder):
    tools = os.pathsep.join(map(str, (Path(sys.executable).parent, MLIR_OPT.parent)))
    environment = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )
    return done.stdout + done.stderr


def check_console(text, folder):
    for session in re.split(r"(?m)^\$ ", text)[1:]:
        command, _, expected = session.partition("\n")
        pieces = re.split(r"\s*\.\.\.\s*", expected.strip())
        found = shell(command, folder).strip()
        assert re.fullmatch(".*".join(map(re.escape, pieces)), found, re.DOTALL), (
            f"$ {command}\n{found}"
        )


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_examples(page, tmp_path):
    text, script = page.read_text(), []
    if re.search(r"(?m)^\$ (.*[|;&] *)?mlir-opt", text) and not MLIR_OPT.exists():
        pytest.skip("needs mlir-22-tools")
    if "$ kildall import-dialect" in text and needs_tblgen.args[0]:
        pytest.skip(needs_tblgen.kwargs["reason"])
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for language, title, body in BLOCK.findall(text):
        if title and (ROOT / title).exists():
            assert body in (ROOT / title).read_text()
        elif title:
            (tmp_path / title).write_text(body)
        elif language == "python":
            script.append(body)
        elif language == "console":
            check_console(body, tmp_path)
    if script:
        subprocess.run([sys.executable, "-c", "\n".join(script)], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
