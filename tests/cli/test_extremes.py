"""Every report copes with huge integers, odd floats and names that are not UTF-8."""

import json
import math

import pytest

from kildall.cli.reports.portable import json_text
from kildall.plugins.host.registry import default_registry

HUGE = 3**12000
SOURCE = f"""
func.func @"caf\\E9"(%x: i20000, %m: memref<i20000>) -> i20000 {{
  %huge = arith.constant {HUGE:#x} : i20000
  %lanes = arith.constant dense<[1, {HUGE:#x}]> : vector<2xi20000>
  %nan = arith.constant 0x7FC00000 : f32
  %masked = arith.andi %x, %huge : i20000
  memref.store %huge, %m[] : memref<i20000>
  %loaded = memref.load %m[] : memref<i20000>
  return %loaded : i20000
}}
"""
ALL = ",".join(default_registry().analyses)


def strictly(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize("format", ["text", "dot", "html"])
def test_a_report_is_written(kildall, format):
    done = kildall("analyze", "-", "-a", ALL, "--format", format, stdin=SOURCE)
    assert (done.code, done.errors) == (0, "")
    assert "caf" in done.output


def test_a_fact_is_explained(kildall):
    done = kildall("explain", "-", "%masked", "-a", ALL, stdin=SOURCE)
    assert (done.code, done.errors) == (0, "")
    assert "%masked" in done.output


def test_json_loads_as_it_stands(kildall):
    done = kildall("analyze", "-", "-a", ALL, "--format", "json", stdin=SOURCE)
    entries = {each["value"]: each for each in strictly(done.output)["constant"]}
    assert entries["%huge"]["function"] == "caf\udce9"
    assert entries["%huge"]["data"]["bits"] == hex(HUGE)
    assert entries["%lanes"]["data"]["bits"] == [1, hex(HUGE)]


def test_a_plugins_data_is_made_portable_too():
    data = {-HUGE: (math.nan, -math.inf, 1.5, True, None)}
    assert strictly(json_text(data)) == {hex(-HUGE): ["nan", "-inf", 1.5, True, None]}
