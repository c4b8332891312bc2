"""Learning from experience: Malmendier and Nagel (2016), Quarterly Journal of Economics 131(1)."""

import numpy as np
import pandas as pd

from analysis.methods.arma.model import Arma, design
from analysis.methods.base import Array, CannotForecastError, Forecast, History, SettingError
from analysis.methods.sample import Sample, month
from analysis.transforms import PER_YEAR

LEARNERS = ("birth", "career", "career-even", "quarterly")
"""Where experience is counted from. "quarterly" counts from birth, on data like those behind θ."""
THETA = 3.044
AGE_AT_CAREER_START = 22
_FEWEST_PERIODS = 12


def learn(
    inflation: pd.Series,
    horizon: int,
    *,
    career_start: str | None,
    born: str | None = None,
    variant: str = "birth",
    theta: float | None = None,
) -> Forecast:
    """The forecast of someone who has learned y(t) = α + β y(t−1) from their own lifetime.

    With k periods of experience the gain is γ = min(1, θ/k). With x = (1, y(t−1)), and from
    b = 0 and R = I, each period brings

        R ← R + γ (x x′ − R),    b ← b + γ R⁻¹ x (y(t) − b′x).

    That is least squares with weights γ(t) Π(1 − γ(s)) over s > t, which is how it is computed.
    θ is 3.044, or 1 (even weights) for "career-even". Either date implies the other, 22 years
    apart. Someone with neither weights the whole history evenly. "quarterly" learns from the
    means of whole quarters, and gives each month its quarter's forecast.
    """
    if variant not in LEARNERS:
        raise SettingError(f"variant must be one of {', '.join(LEARNERS)}, not {variant!r}.")
    if theta is None:
        theta = 1.0 if variant == "career-even" else THETA
    if not 0 < theta < np.inf:
        raise SettingError(f"theta must be a positive number, not {theta}.")
    start = experience_start(career_start, born, variant)
    sample = Sample.of(inflation)
    if start is None:
        start, theta = sample.first, 1.0
    else:
        start = start.asfreq(sample.periods.freqstr)
    if sample.last < start + PER_YEAR[sample.unit]:
        raise CannotForecastError(f"Experience from {start} is under a year at {sample.last}.")
    if variant == "quarterly" and sample.unit == "year":
        raise CannotForecastError("A learner cannot learn once a quarter from yearly values.")
    step = 3 if variant == "quarterly" and sample.unit == "month" else 1
    first = max(start, sample.first)
    # The months before the first whole quarter, and those after the last.
    skipped, unfinished = -first.ordinal % step, (sample.last.ordinal + 1) % step
    whole = sample.window(first + skipped, sample.last - unfinished)
    whole.require(_FEWEST_PERIODS * step)
    values = whole.values.reshape(-1, step).mean(axis=1)

    experience = whole.first.ordinal // step - start.ordinal // step + np.arange(1.0, len(values))
    weights, prior = _weights(experience, theta)
    rows = design(values, 1)
    moments = (rows[:2] * weights) @ rows.T
    solution, _, rank, _ = np.linalg.lstsq(moments[:, :2] + prior * np.eye(2), moments[:, 2])
    if rank < 2:
        raise CannotForecastError(f"At theta = {theta:g}, too few periods have any weight.")
    alpha, beta = solution.tolist()

    details: dict[str, float | str] = {"alpha": alpha, "beta": beta, "gain_theta": theta}
    stable = abs(beta) < 1
    if stable:
        details["perceived_mean"] = alpha / (1 - beta)
    ahead = Arma(alpha, (beta,)).forecast(values, horizon + 1).repeat(step)
    return Forecast(
        path=pd.Series(ahead[unfinished:][:horizon], History(inflation).months_ahead(horizon)),
        flags=() if stable else (f"The learned AR(1) is explosive (β = {beta:.2f}).",),
        details={**details, "experience_from": str(start)},
        weights=pd.Series((weights / weights.sum() / step).repeat(step), whole.periods[step:]),
    )


def experience_start(career_start: str | None, born: str | None, variant: str) -> pd.Period | None:
    """The month from which `variant` counts, or None for someone without dates."""
    youth = 12 * AGE_AT_CAREER_START
    career = None if career_start is None else month(career_start, "career_start")
    birth = None if born is None else month(born, "born")
    if birth is None and career is not None:
        birth = career - youth
    if career is None and birth is not None:
        career = birth + youth
    return career if variant.startswith("career") else birth


def _weights(experience: Array, theta: float) -> tuple[Array, float]:
    """The weight left on each period at the end, and on the initial belief."""
    gains = np.minimum(1.0, theta / experience)
    kept = np.cumprod(1 - gains[::-1])[::-1]
    return gains * np.append(kept[1:], 1.0), float(kept[0])
