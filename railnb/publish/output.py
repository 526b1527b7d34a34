"""The output folder: one build at a time, replaced whole, and never losing a user's file."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from railnb.errors import InputError, disk_error

PARTS = ("html", "results")
WRITTEN = ".railnb-files"  # in each part: the files that the build wrote
WORK, DONE = ".railnb-work", "done"


@contextmanager
def replacing(output: Path) -> Iterator[Path]:
    """Yield a folder in which to write the parts. They replace the old ones if nothing fails."""
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file. The output is a folder.")
    output.mkdir(parents=True, exist_ok=True)
    lock, work = FileLock(output / ".railnb-lock"), output / WORK
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another build is writing to {output}. Wait, or choose another folder."
        ) from None
    try:
        _clean_up(output)  # after a build that was killed
        for part, name in zip(PARTS, ("index.html", "manifest.json"), strict=True):
            _refuse_clashes(output / part, {name} & _foreign(output / part))
        (new := work / "new").mkdir(parents=True)
        yield new
        for part in PARTS:
            _adopt_foreign_files(output / part, new / part)
        for part in PARTS:
            if not (output / part).exists():
                (output / part).mkdir()
            (output / part).rename(work / part)
            (new / part).rename(output / part)
        (work / DONE).touch()
    except shutil.Error as error:
        raise disk_error(str(error)) from None
    finally:
        _clean_up(output)
        lock.release()


def _clean_up(output: Path) -> None:
    """Put back the parts of a swap that did not finish, and remove the work folder."""
    work = output / WORK
    for part in PARTS:
        if (work / part).exists() and not (work / DONE).exists():
            if (output / part).exists():
                (output / part).rename(work / "new" / part)
            (work / part).rename(output / part)
        shutil.rmtree(work / part, ignore_errors=True)
    shutil.rmtree(work, ignore_errors=True)


def _files(folder: Path) -> set[str]:
    return {
        p.relative_to(folder).as_posix()
        for p in folder.rglob("*")
        if p.is_symlink() or not p.is_dir() or not any(p.iterdir())
    }


def _foreign(folder: Path) -> set[str]:
    listing = folder / WRITTEN
    ours = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
    return _files(folder) - {WRITTEN, *ours}


def _refuse_clashes(folder: Path, names: set[str]) -> None:
    if names:
        raise InputError(
            f"{folder / min(names)} was not written by railnb. Move it, or choose another folder."
        )


def _adopt_foreign_files(old: Path, new: Path) -> None:
    written, foreign = _files(new), _foreign(old)
    _refuse_clashes(old, written & foreign)
    (new / WRITTEN).write_text("\n".join(sorted(written)), encoding="utf-8")
    for name in foreign:
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        if (old / name).is_dir() and not (old / name).is_symlink():
            (new / name).mkdir(exist_ok=True)
        else:
            shutil.copy2(old / name, new / name, follow_symlinks=False)
