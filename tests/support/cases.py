"""Sample inputs: our own cases, with model-labelled answers, and other projects' corpus."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
CORPUS = ROOT.parent / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="needs ../shared/corpus")


def cases(folder, pattern="*.mlir"):
    """Run a test once for each file of a folder of cases, passed as `path`."""
    paths = sorted((CASES / folder).glob(pattern))
    return pytest.mark.parametrize("path", paths, ids=[path.stem for path in paths])


def header(path, key):
    """The text of a case's `// KEY: ...` line."""
    return re.search(rf"^// {key}: *(.*)$", path.read_text(), re.MULTILINE)[1]
