"""Backtests, metrics, intervals for differences, and verdicts on claims."""

REFIT = "28d"  # how often a backtest with `every` fits again
