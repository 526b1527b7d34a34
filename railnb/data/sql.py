"""DuckDB connections, and the one way that text enters a query."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from glob import escape
from pathlib import Path
from typing import Any

import duckdb

from railnb.errors import disk_error
from railnb.resources import scratch

Connection = duckdb.DuckDBPyConnection


def interruptible[Result](work: Callable[[Connection], Result]) -> Result:
    """Do the work on a new connection, which spills to disk past its memory limit.

    DuckDB may not look for Ctrl-C until a scan ends, so it runs in a thread while this one waits.
    """
    settings: dict[str, Any] = {
        "memory_limit": "1500MB",
        "temp_directory": str(scratch()),
        "preserve_insertion_order": False,
    }
    with duckdb.connect(config=settings) as connection, ThreadPoolExecutor(1) as pool:
        running = pool.submit(work, connection.execute("SET TimeZone = 'UTC'"))
        try:
            return running.result()
        except duckdb.IOException as error:
            raise disk_error(str(error)) from None
        except KeyboardInterrupt:
            while not running.done():  # the work may be between two queries
                connection.interrupt()
                wait([running], timeout=0.05)
            raise


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """A path that DuckDB will not expand as a pattern."""
    return literal(escape(str(path)))


def copy_to_scratch(connection: Connection, query: str) -> Path:
    """A query's rows as a temporary Parquet file. Card ids are too many for a dictionary."""
    path = scratch(".parquet")
    options = "DICTIONARY_SIZE_LIMIT 5000, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false"
    connection.execute(f"COPY ({query}) TO {literal(path)} ({options})")
    return path


def trimmed(text: str) -> str:
    """trim(), which is slow, only where the text has a space or is not ASCII."""
    return f"if(contains({text}, ' ') OR strlen({text}) > length({text}), trim({text}), {text})"


def one_of(expression: str, values: Iterable[str]) -> str:
    """Whether a cell is one of the values, whatever its letter case and padding."""
    listed = ", ".join(f"lower(trim({literal(value)}))" for value in values)
    return f"lower(trim(coalesce({expression}, ''))) IN ({listed})" if listed else "false"
