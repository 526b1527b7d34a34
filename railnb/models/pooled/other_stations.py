"""What the other stations say about a series: those who entered there will leave here."""

import numpy as np
from scipy.linalg import inv

from railnb.models.pooled.signals import REGRESSED, Signals, earlier

INPUT_SERIES = 200
TRAINING_DAYS, TRAINING_STEPS = 14, (1500, 3000)  # two weeks, within these limits
RIDGE = 5.0
LOCAL_WEIGHT, LOCAL_MINUTES = 3.0, 60
SLOT_MEAN = 100.0  # so large that each slot's mean is fitted freely
REACH = 12  # slots ahead; a journey is over by then


def recent_state(signals: Signals, lags: int) -> np.ndarray:
    """[t, input]: the busiest series' last residuals. Older and smaller ones count for less."""
    size = np.nan_to_num(signals.profile[:, : signals.train_steps]).sum(axis=1)
    busiest = np.argsort(-size, kind="stable")[:INPUT_SERIES]
    z = signals.z[busiest]
    inputs = [(1 - lag / 10) * earlier(z, lag) for lag in range(lags)]
    if "last finer slot" in signals.recent:
        inputs.append(signals.recent["last finer slot"][busiest])
    stress = signals.scale[busiest] ** 0.3
    tamed = [each.clip(-REGRESSED, REGRESSED) * stress for each in inputs]
    return np.concatenate(tamed).T.astype(float)


def from_other_stations(signals: Signals, horizon: int, lags: int) -> np.ndarray:
    """[steps after, series, t]: every series' residuals after t, from the busiest ones' up to t.

    Kernel ridge regression with k = x.x' (1 + 3 exp(-(minutes apart / 60)^2 / 2)), so that who
    travels where may change through the day. A training day is left out of its own fit. It is
    still inside the other days' profiles, so each slot's mean is fitted too, and then not used.
    """
    counts, z, x = signals.counts, signals.tamed, recent_state(signals, lags)
    per_day, train = counts.per_day, signals.train_steps
    most_days = max(2, np.clip(TRAINING_DAYS * per_day, *TRAINING_STEPS) // per_day)
    rows = np.arange(max(0, train - most_days * per_day), train)
    x /= np.sqrt(np.mean(np.sum(x[rows] ** 2, axis=1))) + 1e-9
    apart = counts.minutes[:, None] - counts.minutes[rows % per_day]
    nearness = 1 + LOCAL_WEIGHT * np.exp(-0.5 * (apart / LOCAL_MINUTES) ** 2)
    kernel = (x @ x[rows].T) * nearness[np.arange(len(x)) % per_day]
    stretch = np.cumsum(np.diff(counts.date_numbers, prepend=0) > 28)  # profiles do not span breaks
    slot = rows % per_day + per_day * (counts.workday + 2 * stretch)[rows // per_day]
    precision = inv(kernel[rows] + SLOT_MEAN * (slot[:, None] == slot) + RIDGE * np.eye(len(rows)))
    # Leaving a day out changes its fitted values by `influence` times its dual coefficients.
    days = np.arange(len(rows)).reshape(-1, per_day)
    own_blocks = np.linalg.inv(precision[days[:, :, None], days[:, None]])
    influence = kernel[rows[days]] @ precision[days].transpose(0, 2, 1) @ own_blocks
    # The inverses needed double precision. The products do not, and take half the time without.
    kernel, precision, influence = (m.astype(np.float32) for m in (kernel, precision, influence))
    forecasts = np.zeros((min(horizon, REACH), *z.shape), np.float32)
    for h, forecast in enumerate(forecasts):
        dual = precision @ np.pad(z[:, :train], ((0, 0), (0, h + 1)))[:, rows + h + 1].T
        fitted = kernel @ dual
        fitted[rows] -= (influence @ dual[days]).reshape(dual.shape)
        forecast[:] = fitted.T
    return forecasts
