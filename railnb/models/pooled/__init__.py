"""Our own forecaster, which learns from all stations at once."""

from railnb.models.pooled.model import Pooled

__all__ = ["Pooled"]
