"""A model that is given as `my_file.py:Name`."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from railnb.errors import InputError


def is_reference(model: object) -> bool:
    return isinstance(model, str) and (":" in model or model.endswith(".py"))


def split_reference(reference: str) -> tuple[Path, str]:
    file, _, name = reference.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise InputError(f"'{reference}' is not a file and a name in it, such as my_file.py:Name.")
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(f"There is no file {file}. Check the name and the folder.")
    return path.absolute(), name


def read_model(reference: str) -> tuple[Any, str]:
    """Run the file, which may import its neighbours. Returns the object and its name."""
    path, name = split_reference(reference)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        defined = runpy.run_path(str(path), run_name="railnb_model_file")
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f"{path.name}, line {lines[-1]}" if lines else path.name
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    if name not in defined:
        have = ", ".join(key for key in defined if not key.startswith("_")) or "nothing"
        raise InputError(f"{path.name} has nothing called {name}. It has {have}.")
    return defined[name], name
