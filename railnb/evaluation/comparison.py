"""Several forecasts of the same counts, scored on the cells that they share."""

import numpy as np
import pandas as pd

from railnb.evaluation.metrics import score
from railnb.evaluation.significance import saving
from railnb.gaps import mask_like

SHOWN_SCORES = ("MAE", "RMSE", "MAPE", "within_10", "cells")


def compare(actual: np.ndarray, forecasts: dict[str, np.ndarray], reference: str) -> pd.DataFrame:
    """Scores on the cells [..., day, slot] that all share, and the % of `reference`'s MAE saved."""
    shared, rows = mask_like(actual, *forecasts.values()), {}
    for name, f in forecasts.items():
        saved = saving(np.abs(shared - f), np.abs(shared - forecasts[reference]))
        ends = (
            (saved.estimate, saved.low, saved.high) if saved and name != reference else [np.nan] * 3
        )
        scores = score(shared, f)
        rows[name] = {key: scores[key] for key in SHOWN_SCORES}
        rows[name] |= dict(zip(("saved", "low", "high"), ends, strict=True))
    return pd.DataFrame(rows.values(), index=pd.Index(rows, name="model"))
