"""Constants that only several passes together can find."""

import re
from pathlib import Path

import pytest

from support.rewritings import rewritings
from support.transforms import returned, transformed

SAMPLES = rewritings(Path(__file__).with_name("constants.mlir"))


@pytest.mark.parametrize("name", SAMPLES)
def test_returned_constants(name):
    text = SAMPLES[name]
    assert returned(transformed(text, "default")) == re.search(r"// RETURNS: (.*)", text)[1]
