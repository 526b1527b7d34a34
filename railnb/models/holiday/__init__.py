"""Holiday flow with ARIMA-GARCH, by Liu, Ge, Li and Yin."""
