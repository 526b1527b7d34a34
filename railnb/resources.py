"""Where the book's sources live, where temporary files go, and how Python is started."""

import hashlib
import sys
import tempfile
import uuid
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "_files" if (_PACKAGE / "_files").is_dir() else _PACKAGE.parent
GARBAGE_EVERY = 50_000  # new objects; at Python's default, looking for it takes a tenth of the time


def python_command(code: str) -> list[str]:
    """Run the code in this Python, without the working folder on its path."""
    return [sys.executable, "-P", "-c", f"import gc; gc.set_threshold({GARBAGE_EVERY}); {code}"]


@cache
def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="railnb-", ignore_cleanup_errors=True)


def scratch(suffix: str = "") -> Path:
    """A new path in a private folder that is removed when the process ends."""
    return Path(_scratch_folder().name) / (uuid.uuid4().hex + suffix)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
