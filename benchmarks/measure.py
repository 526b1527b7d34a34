"""Time and peak memory of a fresh process, and tables in Markdown."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
PEERS = ROOT / ".peers" / "bin" / "python"


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    output: str

    @property
    def result(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def process(*command: object, **environment: str) -> Cost:
    """Memory is the peak of the largest process."""
    started = time.perf_counter()
    child = subprocess.Popen(
        [str(part) for part in command],
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        env=os.environ | environment,
    )
    assert child.stdout
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9, output)


def railnb(*arguments: object, **environment: str) -> Cost:
    return process(sys.executable, "-m", "railnb", *arguments, **environment)


def call(
    name: str, *arguments: object, python: object = sys.executable, **environment: str
) -> Cost:
    """Run `module.function(*arguments)` of this folder in a new process. It returns JSON."""
    module, function = name.split(".")
    program = f"import json, sys; from benchmarks.{module} import {function} as f; print(json.dumps(f(*sys.argv[1:])))"
    return process(python, "-c", program, *arguments, **environment)


def timed(function: Callable[[], object], repeats: int = 1) -> float:
    """The median of the repeats, in seconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return sorted(times)[len(times) // 2]


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def text(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
        return str(cell)

    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(text, line)) + " |\n" for line in lines)
