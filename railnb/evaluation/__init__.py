"""Backtests, metrics, intervals for differences, and verdicts on claims."""
