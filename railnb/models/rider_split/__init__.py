"""Regular and irregular riders, by Fang, Lin, Chen and Pan."""

from railnb.models.rider_split.model import RiderSplit

__all__ = ["RiderSplit"]
