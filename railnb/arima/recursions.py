"""The compiled recursions behind `railnb.arima`, all for a process of unit noise variance.

A polynomial is an array of coefficients by lag, with 1 at lag 0. The process is
ar(B) diff(B) y_t = ma(B) e_t.
"""

import numpy as np

from railnb.compiling import compiled

MAX_PARTIAL = 0.9999  # keeps the autoregression stationary in floating point


@compiled
def from_partials(free: np.ndarray) -> np.ndarray:
    """Map any real numbers to a stationary polynomial's lags 1.., by the Levinson recursion."""
    out, before = np.zeros(len(free)), np.zeros(len(free))
    for k in range(len(free)):
        out[k] = MAX_PARTIAL * np.sin(free[k])
        for j in range(k):
            before[j] = out[j]
        for j in range(k):
            out[j] += out[k] * before[k - 1 - j]
    return out


@compiled
def multiply(short: np.ndarray, seasonal: np.ndarray, season: int) -> np.ndarray:
    """(1 + sum_i short_i B^i)(1 + sum_j seasonal_j B^(j season))."""
    out = np.zeros(len(short) + season * len(seasonal) + 1)
    for i in range(len(short) + 1):
        for j in range(len(seasonal) + 1):
            out[i + j * season] += (short[i - 1] if i else 1.0) * (seasonal[j - 1] if j else 1.0)
    return out


@compiled
def used_lags(polynomial: np.ndarray) -> np.ndarray:
    """The positive lags with a coefficient: a seasonal polynomial has very few."""
    lags, found = np.zeros(len(polynomial), np.int64), 0
    for lag in range(1, len(polynomial)):
        if polynomial[lag] != 0.0:
            lags[found] = lag
            found += 1
    return lags[:found]


@compiled
def autocovariances(ar: np.ndarray, ma: np.ndarray, count: int) -> np.ndarray:
    """gamma(0..count-1): the pure autoregression's, by step-down Levinson, passed through ma."""
    p, q = len(ar) - 1, len(ma) - 1
    orders = np.empty((p + 1, p + 1))  # row k: the best predictor of order k
    for j in range(p + 1):
        orders[p, j] = ar[j]
    pure = np.zeros(count + q + p + 1)
    pure[0] = 1.0
    for k in range(p, 0, -1):
        partial = orders[k, k]
        gain = 1.0 / (1.0 - partial * partial)
        pure[0] *= gain
        for j in range(1, k):
            orders[k - 1, j] = (orders[k, j] - partial * orders[k, k - j]) * gain
    for k in range(1, p):
        total = 0.0
        for j in range(1, k + 1):
            total -= orders[k, j] * pure[k - j]
        pure[k] = total
    lags = used_lags(ar)
    for k in range(max(p, 1), len(pure)):
        for j in lags:
            pure[k] -= ar[j] * pure[k - j]
    out = np.zeros(count)
    for shift in range(q + 1):
        weight = 0.0
        for j in range(q + 1 - shift):
            weight += ma[j] * ma[j + shift]
        if weight != 0.0:
            for k in range(count):
                out[k] += weight * (pure[k + shift] + (pure[abs(k - shift)] if shift else 0.0))
    return out


@compiled
def innovations(
    y: np.ndarray, ar: np.ndarray, ma: np.ndarray, diff: np.ndarray, paths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One-step errors v_t, their variances F_t, and y with its gaps filled by forecasts.

    The state a holds the next r forecasts of the differenced series and T shifts it by a step.
    From K = L = gamma(1..r) and F = gamma(0), the Chandrasekhar recursions cost O(r) a step:

        a <- Ta + K v / F,   k = L[0] / F,   (K, L) <- (K - k TL, TL - k K),   F <- F (1 - k^2)

    `paths[0]` receives a and `paths[1]` the response (1, K / F), for the last steps of y.
    """
    n, start = len(y), len(diff) - 1
    r = max(len(ar), len(ma), paths.shape[2])
    gamma = autocovariances(ar, ma, r + 1)
    ar_lags, diff_lags = used_lags(ar), used_lags(diff)
    # Shifting is free: the state and L are windows that slide along longer buffers.
    states, changes, gain = np.zeros(n + r + 1), np.zeros(n + r + 1), np.zeros(r)
    for j in range(r):
        gain[j] = changes[start + j] = gamma[j + 1]
    variance = gamma[0]
    errors, variances, filled = np.zeros(n), np.ones(n), y.copy()
    first_kept = n - paths.shape[1]
    for t in range(start, n):
        expected = states[t]
        for lag in diff_lags:
            expected -= diff[lag] * filled[t - lag]
        if np.isnan(y[t]):
            filled[t] = expected
        errors[t], variances[t] = filled[t] - expected, variance
        if t >= first_kept:
            for j in range(paths.shape[2]):
                paths[0, t - first_kept, j] = states[t + j]
                paths[1, t - first_kept, j] = gain[j - 1] / variance if j else 1.0
        for lag in ar_lags:
            states[t + r] -= ar[lag] * states[t + r - lag]
            changes[t + r] -= ar[lag] * changes[t + r - lag]
        surprise, partial = errors[t] / variance, changes[t] / variance
        if abs(partial) < 1e-100:  # avoids slow subnormal numbers once the filter has settled
            partial = 0.0
        state, change = states[t + 1 : t + 1 + r], changes[t + 1 : t + 1 + r]
        for j in range(r):
            old = gain[j]
            state[j] += surprise * old
            gain[j] = old - partial * change[j]
            change[j] -= partial * old
        variance *= 1.0 - partial * partial
    return errors, variances, filled


@compiled
def polynomials(free: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(ar, ma) from the optimiser's numbers; `sizes` is (p, q, P, Q, season)."""
    a, b, c = sizes[0], sizes[0] + sizes[1], sizes[0] + sizes[1] + sizes[2]
    ar = multiply(from_partials(free[:a]), from_partials(free[b:c]), sizes[4])
    ma = multiply(from_partials(free[a:b]), from_partials(free[c : c + sizes[3]]), sizes[4])
    return ar, ma


@compiled
def scaled_errors(
    free: np.ndarray, y: np.ndarray, diff: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """v_t / sqrt(F_t) times sqrt(geometric mean of F): least squares here is exact likelihood."""
    ar, ma = polynomials(free, sizes)
    errors, variances, _ = innovations(y, ar, ma, diff, np.zeros((2, 0, 0)))
    log_sum, product, seen = 0.0, 1.0, 0
    for t in range(len(diff) - 1, len(y)):
        if not np.isnan(y[t]):
            product *= variances[t] if variances[t] > 0.0 else np.nan
            seen += 1
            if product > 1e100:
                log_sum, product = log_sum + np.log(product), 1.0
    spread = np.exp((log_sum + np.log(product)) / seen)
    for t in range(len(y)):
        errors[t] = errors[t] * np.sqrt(spread / variances[t]) if spread > 0.0 else 1e50
    return errors
