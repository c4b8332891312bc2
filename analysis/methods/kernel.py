"""`kernel`: an ARMA model that weights past periods by how like today their state was."""

from dataclasses import replace

import numpy as np

from analysis.methods.arma import check_orders, estimate, project
from analysis.methods.arma.fit import leave_one_out_loss
from analysis.methods.base import Array, CannotForecastError, Forecast, History, SettingError
from analysis.methods.sample import SAMPLE_START, Sample

CANDIDATES = 12
_STALE_MONTHS = 3
_OLDEST_MONTHS = 12


def forecast(
    history: History,
    horizon: int,
    *,
    bandwidth: float | None = None,
    min_effective: float = 30.0,
    ar: int = 1,
    ma: int = 1,
    start: str = SAMPLE_START,
) -> Forecast:
    """Weight period t's likelihood by w(t) ∝ exp(−½ ((z(t) − z(T)) / b)²) (Stevanovic 2026).

    Without a `bandwidth`, b has the lowest leave-one-out error among log-spaced candidates whose
    effective sample, 1/Σw², is at least `min_effective`. A period without a state has no weight.
    """
    if bandwidth is not None and not 0 < bandwidth < np.inf:
        raise SettingError(f"bandwidth must be a positive number, not {bandwidth}.")
    if not 1 <= min_effective < np.inf:
        raise SettingError(f"min_effective must be 1 or more, not {min_effective}.")
    sample = Sample.of(history.inflation, start)
    check_orders(sample, ar, ma)
    state = _state(history, sample)
    latest = int(np.flatnonzero(np.isfinite(state))[-1])
    seen, age = sample.periods[latest], (len(state) - 1 - latest) * 12 // history.per_year
    if age > _OLDEST_MONTHS:
        raise CannotForecastError(
            f"The state ends in {seen}, too long ago to describe today. Name another state."
        )
    distances = np.where(np.isfinite(state), np.abs(state - state[latest]), np.inf)
    distances[:ar] = np.inf  # the likelihood conditions on these periods

    if bandwidth is None:
        candidates = _candidates(distances, min_effective, sample.unit)
        losses = leave_one_out_loss(sample.values, _weights(distances, candidates), ar=ar, ma=ma)
        bandwidth = float(candidates[losses.argmin()])
    (weights,) = _weights(distances, np.array([bandwidth]))
    effective = float(_effective(weights))
    if effective < ar + ma + 2:
        raise CannotForecastError(
            f"Bandwidth {bandwidth:g} leaves an effective sample of {effective:.1f} "
            f"{sample.unit}s, too few to estimate on."
        )
    details = {"bandwidth": bandwidth, "effective_sample": effective, "state": float(state[latest])}
    result = project(estimate(sample, ar, ma, weights), sample, horizon, weights, **details)
    flags = list(result.flags)
    if effective < min_effective:
        flags.append(f"The effective sample is only {effective:.1f} {sample.unit}s.")
    if age > _STALE_MONTHS:
        flags.append(f"The state was last seen in {seen}.")
    return replace(result, flags=tuple(flags))


def _state(history: History, sample: Sample) -> Array:
    if history.state is None:
        raise CannotForecastError(
            "It needs a state variable, and these data have no oil price. Name another state."
        )
    state = history.state.reindex(sample.periods).to_numpy(dtype=float)
    known = state[np.isfinite(state)]
    if len(known) < sample.fewest:
        raise CannotForecastError(f"The state is known in only {len(known)} {sample.unit}s.")
    if np.ptp(known) == 0:
        raise CannotForecastError("The state does not vary.")
    return state


def _weights(distances: Array, bandwidths: Array) -> Array:
    """A row of weights for each bandwidth, with 1 for today's state."""
    with np.errstate(over="ignore"):
        exponents = -0.5 * (distances / bandwidths[:, None]) ** 2
    # Weights too small to matter are zeroed: arithmetic on subnormal numbers is slow.
    return np.exp(exponents, out=np.zeros_like(exponents), where=exponents > -100)


def _effective(weights: Array) -> Array:
    effective: Array = weights.sum(axis=-1) ** 2 / (weights * weights).sum(axis=-1)
    return effective


def _candidates(distances: Array, min_effective: float, unit: str) -> Array:
    """From the narrowest bandwidth that is allowed to one that weights all periods nearly alike."""
    apart = distances[np.isfinite(distances) & (distances > 0)]
    widest = 2 * float(apart.max(initial=0))
    if not widest or _effective(_weights(distances, np.array([widest])))[0] < min_effective:
        raise CannotForecastError(
            f"No bandwidth gives an effective sample of {min_effective:g}: "
            f"the state is known in {np.isfinite(distances).sum()} {unit}s."
        )
    # The effective sample grows with the bandwidth, so each pass narrows the bracket.
    low, high = float(apart.min()) / 4, widest
    for _ in range(4):
        trials = low * (high / low) ** (np.arange(1, 9) / 8)
        too_narrow = int((_effective(_weights(distances, trials[:-1])) < min_effective).sum())
        high = trials[too_narrow]
        if too_narrow:
            low = trials[too_narrow - 1]
    return high * (widest / high) ** np.linspace(0, 1, CANDIDATES)
