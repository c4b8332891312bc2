"""`ms-ar`: an AR(1) that switches between two regimes (Hamilton 1989)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

from analysis.methods.base import Array, CannotForecastError, Forecast, History
from analysis.methods.sample import SAMPLE_START, Sample

_FEWEST_PERIODS = 60
# The likelihood is unbounded: a regime can shrink onto a few months, such as those in which a
# rounded index did not move. A fit that reaches this log variance is such a case.
_COLLAPSED = float(np.log(1e-3))
_BOUNDS = [(-12.0, 12.0)] * 2 + [(-50.0, 50.0)] * 4 + [(_COLLAPSED, 8.0)] * 2
_MAX_ITERATIONS = 300
# The loss at a point where an outlier, such as April 2020, is too unlikely to compute with.
_HOPELESS = 1e3


@dataclass(frozen=True)
class _Regimes:
    """Each field has an entry for either regime."""

    stay: Array
    intercept: Array
    slope: Array
    variance: Array

    @classmethod
    def at(cls, point: Array) -> "_Regimes":
        """From the optimizer's coordinates: logits of staying, α, ρ and log variances."""
        logits, intercept, slope, log_variance = point.reshape(4, 2)
        return cls(1 / (1 + np.exp(-logits)), intercept, slope, np.exp(log_variance))

    @property
    def params(self) -> Array:
        """In statsmodels' order, which starts with P(0 → 0) and P(1 → 0)."""
        into_first = [self.stay[0], 1 - self.stay[1]]
        return np.concatenate([into_first, self.intercept, self.slope, self.variance])


def forecast(history: History, horizon: int, *, start: str = SAMPLE_START) -> Forecast:
    """y(t) = α(s) + ρ(s) y(t−1) + σ(s) e(t), where the regime s is a Markov chain.

    The forecast iterates y ← Σ p(s) (α(s) + ρ(s) y), with p moved on by the transition matrix
    from the filtered probabilities at the origin.
    """
    sample = Sample.of(history.inflation, start)
    sample.require(_FEWEST_PERIODS)
    level, scale = sample.values.mean(), sample.values.std()
    y = (sample.values - level) / scale
    model = MarkovRegression(y[1:], k_regimes=2, exog=y[:-1], switching_variance=True)
    regimes = _fit(model, y)
    filtered = model.filter(regimes.params, return_raw=True)
    today = filtered.filtered_marginal_probabilities[:, -1]

    path, chances, value = np.empty(horizon), today, y[-1]
    for step in range(horizon):
        chances = filtered.regime_transition[..., 0] @ chances
        path[step] = value = chances @ (regimes.intercept + regimes.slope * value)

    details = {"log_likelihood": float(filtered.llf - (len(y) - 1) * np.log(scale))}
    for name, regime in zip(("calm", "volatile"), regimes.variance.argsort(), strict=True):
        slope = float(regimes.slope[regime])
        details |= {
            f"alpha_{name}": float(scale * regimes.intercept[regime] + level * (1 - slope)),
            f"rho_{name}": slope,
            f"sigma_{name}": float(scale * regimes.variance[regime] ** 0.5),
            f"stay_{name}": float(regimes.stay[regime]),
            f"probability_{name}": float(today[regime]),
        }
    explosive = bool(np.abs(regimes.slope).max() >= 1)
    return Forecast(
        path=pd.Series(level + scale * path, history.months_ahead(horizon)),
        flags=("One regime is explosive.",) if explosive else (),
        details=details,
    )


def _fit(model: MarkovRegression, y: Array) -> _Regimes:
    """The best of the optima that are reached from each starting point."""
    results = [
        minimize(
            _loss_and_gradient,
            point,
            args=(model, y),
            jac=True,
            method="L-BFGS-B",
            bounds=_BOUNDS,
            options={"maxiter": _MAX_ITERATIONS, "maxcor": 20, "gtol": 1e-5, "ftol": 1e-12},
        )
        for point in _starting_points(y)
    ]
    settled = [result for result in results if result.success and result.fun < _HOPELESS]
    if not settled:
        raise CannotForecastError("The fit did not converge.")
    proper = [result for result in settled if result.x[-2:].min() > _COLLAPSED + 1e-6]
    if not proper:
        raise CannotForecastError("The fit did not converge: one regime's variance went to zero.")
    return _Regimes.at(min(proper, key=lambda result: result.fun).x)


def _starting_points(y: Array) -> list[Array]:
    """Regimes that differ in volatility, in level, in level and persistence, and in persistence."""
    slope = float(y[1:] @ y[:-1] / (y @ y))
    noise = float(np.log(1 - slope**2))
    return [
        np.array([3, 3, 0, 0, slope, slope, noise - 1, noise + 0.7]),
        np.array([4, 4, -0.3, 0.8, slope / 2, slope / 2, noise - 0.3, noise]),
        np.array([5, 5, -0.5, 0.15, 0.1, slope, noise - 0.7, noise]),
        np.array([1, 1, 0, 0, 0, 0.9, noise, noise - 1]),
    ]


@np.errstate(all="ignore")
def _loss_and_gradient(point: Array, model: MarkovRegression, y: Array) -> tuple[float, Array]:
    """The mean negative log-likelihood and its gradient, from one pass of the smoother.

    The score is the expected score of the data with the regimes known (Hamilton 1994, section
    22.4). statsmodels' own fit differentiates numerically, at nine passes a step.
    """
    regimes = _Regimes.at(point)
    smoothed = model.smooth(regimes.params, return_raw=True)
    chances = smoothed.smoothed_marginal_probabilities
    moves = smoothed.smoothed_joint_probabilities  # to, from, month
    counts = moves.sum(axis=2)
    stay, leave = regimes.stay, 1 - regimes.stay
    transition = counts.diagonal() - stay * counts.sum(axis=0)
    # The chain starts in its steady state, which moves with the chances of staying.
    initial = stay * (leave / leave.sum() - moves[:, ::-1, 0].sum(axis=0))

    errors = y[1:] - regimes.intercept[:, None] - regimes.slope[:, None] * y[:-1]
    pulls = chances * errors / regimes.variance[:, None]
    variance = 0.5 * (pulls * errors - chances).sum(axis=1)
    score = np.concatenate([transition + initial, pulls.sum(axis=1), pulls @ y[:-1], variance])
    if not np.isfinite(score).all():
        return _HOPELESS, np.zeros_like(point)
    return -float(smoothed.llf) / len(y), -score / len(y)
