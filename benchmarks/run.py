"""Rewrite book/performance.md: `python -m benchmarks.run [SECTION ...]`, on a quiet machine."""

import os
import platform
import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measure import ROOT

SECTIONS = {
    "ahead": "A week ahead",
    "accuracy": "Minutes ahead",
    "estimator": "The ARIMA estimator",
    "records": "Card records",
    "commands": "Commands",
}
PAGE = ROOT / "book" / "performance.md"


def introduction() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"""\
# Performance

`make bench` writes this page, in about half an hour on Linux; `make bench ONLY=records` writes one
section. These figures are from {os.cpu_count()} cores ({cpu[1] if cpu else platform.machine()}) with {memory:.0f} GiB of memory and Python
{platform.python_version()}. Rivals run one after the other in the same run, with the versions in `uv.lock` and
`benchmarks/peers.txt`.
"""


def main(chosen: list[str]) -> None:
    for name in chosen or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            body = import_module(f"benchmarks.{name}").run(Path(folder))
        written = dict(re.findall(r"^## (.*?)\n\n(.*?)(?=\n## |\Z)", PAGE.read_text(), re.M | re.S))
        written[SECTIONS[name]] = body
        parts = [
            f"## {title}\n\n{written[title]}" for title in SECTIONS.values() if title in written
        ]
        PAGE.write_text("\n".join([introduction(), *parts]))


if __name__ == "__main__":
    main(sys.argv[1:])
