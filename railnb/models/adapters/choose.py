"""Whatever was passed as a model, as a forecaster."""

from typing import Any

from railnb.errors import InputError, described
from railnb.models import COUNT_MODELS, check_seed, create
from railnb.models.adapters.from_file import is_reference, read_model
from railnb.models.adapters.function import Function, takes
from railnb.models.base import Forecaster


def as_forecaster(model: Any, seed: int = 0) -> Forecaster:
    """From a name, `file.py:Name`, a `Forecaster`, a regressor, a function, or a class of one."""
    check_seed(seed)
    name = ""
    if is_reference(model):
        model, name = read_model(model)
    if isinstance(model, str):
        model = create(model, COUNT_MODELS, seed)
    if isinstance(model, type):
        model = _instance(model, seed)
    if isinstance(model, Forecaster):
        return model
    name = name or getattr(model, "__name__", type(model).__name__)
    if all(hasattr(model, method) for method in ("fit", "predict", "get_params")):
        return _regressor(model, name, seed)
    if takes(model) or takes(model, season=1):
        return Function(model, name, seed=seed)
    raise InputError(
        f"The model is {described(model)}. Give a name ({', '.join(COUNT_MODELS)}), a "
        "scikit-learn regressor, a function of (past, horizon), or a Forecaster."
    )


def is_ours(model: Forecaster) -> bool:
    """Our own classes pass the contract in our tests. A subclass of one is not ours."""
    return type(model).__module__.startswith("railnb.")


def _instance(kind: type, seed: int) -> Any:
    try:
        made = kind()
    except TypeError as error:
        raise InputError(
            f"The class {kind.__name__} cannot be made with no arguments ({error}). "
            "Mend it, or pass an object of it."
        ) from None
    if isinstance(made, Forecaster):
        object.__setattr__(made, "seed", seed or made.seed)  # its __init__ may not take a seed
    return made


def _regressor(estimator: Any, name: str, seed: int) -> Forecaster:
    from sklearn.base import BaseEstimator, is_classifier, is_clusterer

    from railnb.models.adapters.regressor import Regressor

    if isinstance(estimator, BaseEstimator) and (
        is_classifier(estimator) or is_clusterer(estimator)
    ):
        raise InputError(f"{name} predicts classes, not numbers. Give a regressor, such as Ridge.")
    return Regressor(estimator, name, seed=seed)
