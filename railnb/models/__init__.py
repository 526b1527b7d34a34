"""One module per method. Models are imported on first use, as some need heavy libraries."""

from importlib import import_module
from typing import Any

from railnb.errors import InputError

COUNT_MODELS = {
    "last-value": "baselines.LastValue",
    "last-week": "baselines.LastWeek",
    "profile": "baselines.Profile",
    "holiday": "holiday.HolidayModel",
    "sarima": "sarima.Sarima",
    "rider-split": "rider_split.RiderSplit",
    "arma-rbf": "arma_rbf.ArmaRbf",
    "cloud": "cloud.CloudModel",
    "pooled": "pooled.Pooled",
}
DESTINATION_MODELS = {
    "most-frequent": "destination.MostFrequent",
    "patterns": "patterns.Patterns",
    "ranker": "ranker.Ranker",
}


def create(model: Any, known: dict[str, str], seed: int = 0) -> Any:
    """The model of that name with its defaults. A model object is returned as it is."""
    if not isinstance(model, str):
        return model
    if model not in known:
        raise InputError(f"There is no model '{model}' here. Choose from {', '.join(known)}.")
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed is a whole number from 0 to 4,294,967,295, not {seed}.")
    module, name = known[model].split(".")
    return getattr(import_module(f"railnb.models.{module}"), name)(seed=seed)
