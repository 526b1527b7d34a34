"""A folder for each paper, beside the baselines and our own models.

A model joins by its line here. It is imported on first use, as some need heavy libraries.
"""

from importlib import import_module
from typing import Any

from railnb.errors import InputError, check_whole

DEFAULT_MODEL = "pooled"
COUNT_MODELS = {
    "last-value": "baselines.LastValue",
    "last-week": "baselines.LastWeek",
    "profile": "baselines.Profile",
    "holiday": "holiday.model.HolidayModel",
    "sarima": "sarima.Sarima",
    "rider-split": "rider_split.model.RiderSplit",
    "arma-rbf": "arma_rbf.ArmaRbf",
    "cloud": "cloud.CloudModel",
    "pooled": "pooled.Pooled",
}
DESTINATION_MODELS = {
    "most-frequent": "destination.most_frequent.MostFrequent",
    "patterns": "destination.patterns.Patterns",
    "ranker": "destination.ranker.Ranker",
}


def check_seed(seed: int) -> None:
    check_whole(seed, "The seed", 0, 2**32 - 1)


def create(name: str, known: dict[str, str], seed: int = 0) -> Any:
    """The model of that name, with its defaults."""
    if name not in known:
        raise InputError(f"There is no model '{name}' here. Choose from {', '.join(known)}.")
    check_seed(seed)
    module, kind = known[name].rsplit(".", 1)
    return getattr(import_module(f"railnb.models.{module}"), kind)(seed=seed)
