"""The models that a user brings to a build, on their way to the kernels and the manifest."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from railnb.errors import InputError
from railnb.models import COUNT_MODELS
from railnb.models.adapters.choose import as_forecaster
from railnb.models.adapters.from_file import is_reference, split_reference
from railnb.models.base import Forecaster
from railnb.resources import scratch, sha256


def pack(models: Sequence[Any]) -> tuple[str, dict[str, dict[str, str]]]:
    """Check the models. Returns a file for `unpack`, and what the manifest says of each."""
    packed, sources = {}, {}
    for model in models:
        if isinstance(model, str) and model in COUNT_MODELS:
            continue  # every build has it
        name = as_forecaster(model).name
        name += " (yours)" * (name in COUNT_MODELS)
        if name in packed:
            raise InputError(f"Two of the models are called {name}. Give one another name.")
        packed[name], sources[name] = model, {"object": type(model).__name__}
        if is_reference(model):
            path, inside = split_reference(model)
            packed[name] = f"{path}:{inside}"
            sources[name] = {"file": path.name, "object": inside, "sha256": sha256(path)}
    # A kernel has to find the modules that the models came from.
    scratch_file = scratch(".pickle")
    scratch_file.write_bytes(cloudpickle.dumps((sys.path, cloudpickle.dumps(packed))))
    return str(scratch_file), sources


def unpack(file: str | None, seed: int) -> dict[str, Forecaster]:
    if not file:
        return {}
    folders, packed = cloudpickle.loads(Path(file).read_bytes())
    sys.path += [folder for folder in folders if folder not in sys.path]
    return {name: as_forecaster(model, seed) for name, model in cloudpickle.loads(packed).items()}
