"""Seasonal ARIMA: the estimator, and the compiled recursions behind it."""

from railnb.arima.estimator import NOT_SEASONAL, Arima, Order, SeasonalOrder, fit, search

__all__ = ["NOT_SEASONAL", "Arima", "Order", "SeasonalOrder", "fit", "search"]
