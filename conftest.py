import gc

import pytest

gc.set_threshold(50_000)  # at Python's default, looking for garbage takes a tenth of the time


def pytest_collectstart(collector: pytest.Collector) -> None:
    """nbval compares each output's plain text. Its HTML also has links and timings, which vary."""
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += ("text/html",)
