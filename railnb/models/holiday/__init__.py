"""Holiday flow with ARIMA-GARCH, by Liu, Ge, Li and Yin."""

from railnb.models.holiday.model import HolidayModel

__all__ = ["HolidayModel"]
