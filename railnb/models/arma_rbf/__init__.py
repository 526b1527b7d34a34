"""Change points, wavelets and ARMA-RBF, by Qin and Dong."""

from railnb.models.arma_rbf.model import ArmaRbf

__all__ = ["ArmaRbf"]
