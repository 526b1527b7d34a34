"""The cloud model, by Fu, Wang, Zhang and Xu."""

from railnb.models.cloud.model import CloudModel

__all__ = ["CloudModel"]
