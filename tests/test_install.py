"""What holds wherever railnb is installed."""

import subprocess
import sys
import tomllib
from collections import Counter

from railnb.resources import ROOT


def test_the_lock_has_one_version_of_each_library():
    packages = tomllib.loads((ROOT / "uv.lock").read_text(encoding="utf-8"))["package"]
    assert [name for name, n in Counter(each["name"] for each in packages).items() if n > 1] == []


def test_arima_runs_with_nowhere_to_cache_it():
    program = """
from numba.core import caching
def read_only(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = read_only
from railnb.arima import recursions
import numpy
print(recursions.used_lags(numpy.array([1.0, 0, 2])), recursions.used_lags.stats.cache_path)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["[2]", "None"], done.stderr
