"""Wavelet denoising, with a threshold for each regime."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pywt
from numpy.lib.stride_tricks import sliding_window_view

WAVELETS = ("haar", "db4", "sym4", "coif2")
WAVELET_LEVELS = (1, 2, 3, 4)
WINDOW = 256


def thresholds(y: np.ndarray, regime: np.ndarray, wavelet: str) -> np.ndarray:
    """Reconstructed: per slot, its regime's universal threshold sigma sqrt(2 ln n).

    sigma = median |finest detail| / 0.6745 within the regime, and n is its length.
    """
    detail = np.abs(pywt.dwt(y, wavelet)[1])
    of_step = np.resize(regime, len(y))
    of_detail, limit = of_step[_centres(len(y), wavelet, 1, len(detail))], np.zeros(len(regime))
    for each in np.unique(of_detail):
        sigma = np.median(detail[of_detail == each]) / 0.6745
        limit[regime == each] = sigma * np.sqrt(2 * np.log((of_step == each).sum()))
    return limit


def _centres(n: int, wavelet: str, level: int, count: int) -> np.ndarray:
    """The step at the middle of each detail coefficient's support."""
    reach = (pywt.Wavelet(wavelet).dec_len - 1) * (2**level - 1)
    return np.clip((np.arange(count) + 1) * 2**level - 1 - reach // 2, 0, n - 1)


def shrink(y: np.ndarray, limit: np.ndarray, wavelet: str, level: int) -> np.ndarray:
    """Soft thresholding along the last axis: d -> sign(d) max(|d| - limit, 0)."""
    n = y.shape[-1]
    level = min(level, pywt.dwt_max_level(n, wavelet))
    smooth, *details = pywt.wavedec(y, wavelet, level=level)
    for i, detail in enumerate(details):
        local = limit[..., _centres(n, wavelet, level - i, detail.shape[-1])]
        details[i] = np.sign(detail) * np.maximum(np.abs(detail) - local, 0)
    return np.asarray(
        pywt.waverec([smooth, *details], wavelet)[..., :n]
    )  # odd lengths gain a sample


def snr(y: np.ndarray, denoised: np.ndarray) -> float:
    """10 lg(sum denoised^2 / sum (y - denoised)^2), in decibels."""
    return float(
        10 * np.log10(max(np.sum(denoised**2), 1e-9) / max(np.sum((y - denoised) ** 2), 1e-9))
    )


@dataclass(frozen=True)
class Denoiser:
    """Results are whole passengers. Unrounded, they lack some frequencies altogether, and an
    ARMA model fitted to that rings wildly when the first such frequency appears.
    """

    wavelet: str
    level: int
    limit: np.ndarray  # by slot

    def whole(self, y: np.ndarray) -> np.ndarray:
        """Each value is rebuilt from both sides: fine for a picture, a leak in a forecast."""
        return shrink(y, np.resize(self.limit, len(y)), self.wavelet, self.level).round()

    def past_only(self, y: np.ndarray) -> np.ndarray:
        """Value t is the last point of the denoised window that ends at t.

        That is y_t less what the threshold takes from the few details that reach the last point.
        """
        analysis, synthesis, centres = _last_point(self.wavelet, self.level)
        windows, limits = (
            sliding_window_view(np.pad(a, (WINDOW - 1, 0), "edge"), WINDOW)
            for a in (y, np.resize(self.limit, len(y)))
        )
        reached = analysis.any(axis=1)
        details, limit = windows[:, reached] @ analysis[reached], limits[:, centres]
        return np.asarray(y - details.clip(-limit, limit) @ synthesis).round(6).round()


@cache
def _last_point(wavelet: str, level: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the details that reach a window's last point: their filters, weights and positions."""
    smooth, *details = pywt.wavedec(np.eye(WINDOW), wavelet, level=level)
    sizes = [part.shape[1] for part in (smooth, *details)]
    one_at_a_time = np.split(np.eye(sum(sizes))[sizes[0] :], np.cumsum(sizes)[:-1], axis=1)
    weights = pywt.waverec(one_at_a_time, wavelet)[:, WINDOW - 1]
    centres = [_centres(WINDOW, wavelet, level - i, size) for i, size in enumerate(sizes[1:])]
    used = weights != 0
    return np.hstack(details)[:, used], weights[used], np.concatenate(centres)[used]


def choose_denoiser(y: np.ndarray, regime: np.ndarray) -> tuple[Denoiser, pd.DataFrame]:
    """The wavelet and level with the highest SNR, and every setting's SNR."""
    limits = {wavelet: thresholds(y, regime, wavelet) for wavelet in WAVELETS}
    options = [
        Denoiser(wavelet, level, limits[wavelet])
        for wavelet in WAVELETS
        for level in WAVELET_LEVELS
    ]
    table = pd.DataFrame(
        [{"wavelet": o.wavelet, "level": o.level, "snr": snr(y, o.whole(y))} for o in options]
    )
    return options[int(table.snr.round(6).argmax())], table
