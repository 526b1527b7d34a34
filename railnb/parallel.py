"""The one way that work is spread: joblib, on local cores or on a Dask cluster."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from pickle import PicklingError
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from railnb.errors import InputError, check_whole

CONNECT_SECONDS = 5
WORTH_WORKERS_SECONDS = 3.0
_automatic = ContextVar[bool | None]("automatic", default=None)  # None outside `workers`


def cores(jobs: int | None) -> int:
    """How many local cores to use: `jobs`, or by default all."""
    if jobs is None:
        return int(joblib.cpu_count())
    check_whole(jobs, "--jobs, the number of cores,", 1, 4096)
    return jobs


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """A block in which stations, groups of cards and `pooled`'s networks are fitted side by side.

    With no argument, all cores are used once a job has run long enough to repay starting them.

    Parameters
    ----------
    jobs : int, optional
        How many local cores.
    scheduler : str, optional
        The address of a Dask cluster.

    Examples
    --------
    >>> with railnb.workers(jobs=1):
    ...     railnb.backtest(railnb.load("beijing-sim", slot="1h"), "sarima", "2019-03-14").model
    'sarima'
    """
    n_jobs = cores(jobs)
    token = _automatic.set(jobs is None and scheduler is None)
    try:
        if scheduler:
            with _client(scheduler), joblib.parallel_config("dask", n_jobs=-1):
                yield
        else:
            with joblib.parallel_config(n_jobs=n_jobs):
                yield
    finally:
        _automatic.reset(token)


def each[Result](function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> list[Result]:
    """`function(*task)` for each task, in order."""
    tasks = iter(tasks)
    results: list[Result] = []
    deadline = time.monotonic() + WORTH_WORKERS_SECONDS
    while _automatic.get() and time.monotonic() < deadline:
        if not (done := [function(*task) for task in islice(tasks, 1)]):
            return results
        results += done
    try:
        return results + joblib.Parallel()(joblib.delayed(_call)((function, t)) for t in tasks)
    except PicklingError as error:
        cause = [error, *re.findall(r"(?m)^\w+Error: .*", str(error.__cause__))][-1]
        raise InputError(
            f"The model cannot be sent to other cores ({cause}). Mend that, or use --jobs 1."
        ) from error


def in_threads[Result](
    function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
) -> list[Result]:
    """The same for NumPy's work on large arrays, which threads share without copying.

    Outside `workers`, the tasks get the threads that NumPy's matrix products would have had.
    """
    blas = ThreadpoolController().select(user_api="blas")
    usual = min((library["num_threads"] for library in blas.info()), default=1)
    number = usual if _automatic.get() is None else joblib.effective_n_jobs(None)
    with blas.limit(limits=1):
        threads = joblib.Parallel(number, backend="threading")
        return list(threads(joblib.delayed(function)(*task) for task in tasks))


def _call[Result](packed: tuple[Callable[..., Result], tuple[Any, ...]]) -> Result:
    """Dask keeps a tuple with its task. Bare arrays go to one worker, and would die with it."""
    function, task = packed
    return function(*task)


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install railnb with its extra [cluster]."
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answered at {scheduler} within {CONNECT_SECONDS} s. "
            "Check the address that `dask scheduler` printed."
        ) from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(f"The scheduler at {scheduler} has no workers. Start one.") from None
    return client
