"""The failures that users are told about in one sentence, without a traceback."""

import errno
import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """A file, key or option is wrong. The message names the place, the cause and the remedy."""


class Unsupported(InputError):
    """The data is sound, but lacks something that a method needs."""


class Ambiguous(InputError):
    """The data can be read in several ways. Each answer gives the city file's keys for one."""

    def __init__(self, message: str, question: str, answers: list[dict[str, Any]]) -> None:
        super().__init__(message)
        self.question, self.answers = question, answers


class BuildError(RuntimeError):
    """A chapter or the book failed to build."""


def disk_error(report: str) -> OSError:
    """A library's long report of a failed read or write, as one plain error."""
    full = os.strerror(errno.ENOSPC)
    return OSError(errno.ENOSPC, full) if full in report else OSError(report.splitlines()[0][:300])


def described(value: object) -> str:
    """A wrong argument, in a few words."""
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    return f"of the type {type(value).__name__}"


def check_whole(value: object, what: str, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(
            f"{what} is a whole number from {low:,} to {high:,}, not {described(value)}."
        )


def listed(names: object) -> list[str]:
    """One name or several, as a list."""
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [str(name) for name in names] if several else [str(names)]  # type: ignore[attr-defined]
