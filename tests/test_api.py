"""Everything on the API page is documented in full, and its examples run."""

import doctest
import inspect
import pkgutil
import re

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, needs_real_data

import railnb
from railnb.resources import ROOT

PAGE = (ROOT / "book" / "api.md").read_text(encoding="utf-8")
NAMES = [
    pytest.param(path + suffix, marks=[needs_real_data] * (path == "railnb.audit"))
    for path, members in re.findall(r"auto\w+:: ([\w.]+).*\n(?: +:members: ?(.*))?", PAGE)
    for suffix in ["", *(f".{member}" for member in re.findall(r"\w+", members))]
]


@pytest.mark.parametrize("name", NAMES)
def test_docstring(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAILNB_DATA", str(DATA))
    thing = pkgutil.resolve_name(name)
    function, text = getattr(thing, "fget", thing), inspect.getdoc(thing)
    if not inspect.isclass(thing):
        signature = inspect.signature(function)
        described = text.partition("Parameters\n---")[2].partition("Examples")[0]
        assert {*signature.parameters} - {"self"} <= {*re.findall(r"\w+", described)}
        assert "Returns\n---" in text or "None" in str(signature.return_annotation)
    names = {"railnb": railnb, "np": np, "pd": pd}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > outcome.failed == 0


def test_the_pages_own_examples_run():
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE, re.S)), names := {})
    assert len(names["tomorrow"]) == 6 * 64
