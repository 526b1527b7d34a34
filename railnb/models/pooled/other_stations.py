"""What the rest of the network says about a series: those who entered there will leave here."""

import numpy as np
from scipy.linalg import inv

from railnb.models.pooled.signals import Signals

INPUT_SERIES = 200
TRAINING_STEPS = 2000
RIDGE = 10.0
LOCAL_WEIGHT, LOCAL_MINUTES = 1.5, 120
REACH = 12  # slots ahead; a journey is over by then


def network_forecast(signals: Signals, horizon: int) -> np.ndarray:
    """[steps after, series, t]: every series' residuals after t, from the busiest ones' up to t.

    Kernel ridge regression with k = x.x' (1 + 1.5 exp(-(minutes apart / 120)^2 / 2)), so that who
    travels where may change through the day. A training day is left out of its own fit.
    """
    counts, z = signals.counts, np.clip(signals.z, -6, 6)
    per_day, train = counts.per_day, signals.train_days * counts.per_day
    size = np.nan_to_num(signals.profile[:, :train]).sum(axis=1)
    busiest = np.argsort(-size, kind="stable")[:INPUT_SERIES]
    weights = {
        "residual, 1 back": 1,
        "residual, 2 back": 0.7,
        "residual, 3 back": 0.4,
        "last finer slot": 1.5,
    }
    inputs = [
        w * signals.recent[name][busiest] for name, w in weights.items() if name in signals.recent
    ]
    x = np.clip(np.concatenate(inputs), -4, 4).T.astype(float)
    rows = np.arange(max(0, train - max(2, TRAINING_STEPS // per_day) * per_day), train)
    x /= np.sqrt(np.mean(np.sum(x[rows] ** 2, axis=1))) + 1e-9
    apart = counts.minutes[:, None] - counts.minutes[rows % per_day]
    nearness = 1 + LOCAL_WEIGHT * np.exp(-0.5 * (apart / LOCAL_MINUTES) ** 2)
    kernel = (x @ x[rows].T) * nearness[np.arange(len(x)) % per_day]
    precision = inv(kernel[rows] + RIDGE * np.eye(len(rows)))
    days = np.arange(len(rows)).reshape(-1, per_day)
    left_out = np.linalg.inv(np.array([precision[np.ix_(day, day)] for day in days]))
    forecasts = np.zeros((min(horizon, REACH), *z.shape), np.float32)
    for h, forecast in enumerate(forecasts):
        y = np.pad(z[:, :train], ((0, 0), (0, h + 1)))[:, rows + h + 1].T
        dual = precision @ y
        forecast[:] = (kernel @ dual).T.round(3)  # the trees must not see which BLAS did the sums
        forecast[:, rows] = (y - (left_out @ dual[days]).reshape(y.shape)).T.round(3)
    return forecasts
