"""Teach and audit short-term transit forecasting from fare-card data.

Each command is one of the functions named here. They are imported on first use, so that
`railnb --help` does not wait for pandas.
"""

import os
from importlib import import_module
from typing import Any

# Spinning OpenMP threads make scikit-learn's trees a hundred times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

_HOMES = {
    "load": "data.city",
    "init": "data.propose.write",
    "od_table": "data.od",
    "check": "publish.report",
    "backtest": "evaluation.backtest",
    "forecast": "evaluation.forecast",
    "outlook": "publish.outlook",
    "check_model": "evaluation.contract",
    "destinations": "evaluation.destinations",
    "LivePredictor": "models.destination.live",
    "build": "publish.build",
    "audit": "publish.build",
    "verify": "publish.verify",
    "write_table": "publish.export",
    "workers": "parallel",
    "InputError": "errors",
    "Unsupported": "errors",
    "BuildError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "arima":
        return import_module("railnb.arima")
    if name not in _HOMES:
        raise AttributeError(f"module 'railnb' has no attribute '{name}'")
    return getattr(import_module(f"railnb.{_HOMES[name]}"), name)
