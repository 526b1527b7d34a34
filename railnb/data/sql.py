"""DuckDB connections, and the one way that text enters a query."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import TypeVar

import duckdb

from railnb.errors import disk_error
from railnb.resources import scratch

Connection = duckdb.DuckDBPyConnection
Result = TypeVar("Result")


@contextmanager
def connect() -> Iterator[Connection]:
    """A connection that spills to disk instead of growing past its memory limit."""
    settings = {
        "memory_limit": "1500MB",
        "temp_directory": str(scratch()),
        "preserve_insertion_order": False,
    }
    with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
        try:
            yield connection.execute("SET TimeZone = 'UTC'")
        except duckdb.IOException as error:
            raise disk_error(str(error)) from None
        except (RuntimeError, KeyboardInterrupt) as error:
            connection.interrupt()  # after Ctrl-C the query would run on, and closing would wait
            if "Query interrupted" in str(error):
                raise KeyboardInterrupt from None
            raise


def interruptible(work: Callable[[Connection], Result]) -> Result:
    """Do long work on a new connection. DuckDB may not look for Ctrl-C until a scan ends."""
    with connect() as connection, ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(work, connection).result()
        except KeyboardInterrupt:
            connection.interrupt()
            raise


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """A path that DuckDB will not expand as a pattern."""
    return literal(escape(str(path)))


def one_of(expression: str, values: Iterable[str]) -> str:
    """Whether a cell is one of the values, whatever its letter case and padding."""
    listed = ", ".join(f"lower(trim({literal(value)}))" for value in values)
    return f"lower(trim(coalesce({expression}, ''))) IN ({listed})" if listed else "false"
