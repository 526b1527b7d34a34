"""Several forecasts of the same counts, scored on the cells that they share."""

import numpy as np
import pandas as pd

from railnb.evaluation import metrics
from railnb.evaluation.significance import advantage
from railnb.gaps import mask_like


def compare(actual: np.ndarray, forecasts: dict[str, np.ndarray], reference: str) -> pd.DataFrame:
    """Scores on the cells [..., day, slot] that all share, and the MAE gains on `reference`."""
    shared = mask_like(actual, *forecasts.values())
    rows = {}
    for name, f in forecasts.items():
        gain = advantage(np.abs(shared - f), np.abs(shared - forecasts[reference]))
        interval = (
            (gain.estimate, gain.low, gain.high) if gain and name != reference else (np.nan,) * 3
        )
        scores = {
            key: value
            for key, value in metrics.score(shared, f).items()
            if key in ("MAE", "RMSE", "MAPE", "within_10", "cells")
        }
        rows[name] = scores | dict(
            zip(("MAE gain", "gain low", "gain high"), interval, strict=True)
        )
    return pd.DataFrame(rows.values(), index=pd.Index(rows, name="model"))
