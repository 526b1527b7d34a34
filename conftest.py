import pytest


def pytest_collectstart(collector: pytest.Collector) -> None:
    """nbval compares each output's plain text. Its HTML also has links and timings, which vary."""
    if collector.path.suffix == ".ipynb":
        collector.skip_compare += ("text/html",)
