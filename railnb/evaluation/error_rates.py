"""The verdict rule on trial: how often it errs, on simulated days with a known effect."""

import numpy as np

from railnb.evaluation.claims import HOLDS, verdict
from railnb.evaluation.significance import saving


def share_that_holds(
    days: int,
    correlation: float,
    true_saving: float,
    spread: float = 10,
    runs: int = 400,
    seed: int = 0,
) -> float:
    """The per cent of simulated audits that say "holds".

    A day's saving is `true_saving` per cent, give or take `spread` points. That chance part
    follows an AR(1) process, so neighbouring days have this `correlation`.
    """
    rng = np.random.default_rng(seed)
    luck = rng.normal(size=(runs, days))
    for day in range(1, days):
        luck[:, day] = correlation * luck[:, day - 1] + np.sqrt(1 - correlation**2) * luck[:, day]
    rival = rng.lognormal(0, 0.2, (runs, days))  # some days are harder for every model
    loss = rival * (1 - (true_saving + spread * luck) / 100)
    effects = (saving(a[:, None], b[:, None]) for a, b in zip(loss, rival, strict=True))
    return 100 * sum(verdict(effect) == HOLDS for effect in effects) / runs
