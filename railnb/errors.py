"""The failures that users are told about in one sentence, without a traceback."""

import errno
import os


class InputError(ValueError):
    """A file, key or option is wrong. The message names the place, the cause and the remedy."""


class Unsupported(InputError):
    """The data is sound, but lacks something that a method needs."""


class BuildError(RuntimeError):
    """A chapter or the book failed to build."""


def disk_error(report: str) -> OSError:
    """A library's long report of a failed read or write, as one plain error."""
    full = os.strerror(errno.ENOSPC)
    return OSError(errno.ENOSPC, full) if full in report else OSError(report.splitlines()[0][:300])
