"""`mn`: the forecast of one Malmendier-Nagel learner."""

from analysis.methods.base import CannotForecastError, Forecast, History
from analysis.methods.learning import learn


def forecast(
    history: History,
    horizon: int,
    *,
    career_start: str | None = None,
    born: str | None = None,
    variant: str = "birth",
    theta: float | None = None,
) -> Forecast:
    """See `learning.learn`. Without dates, the career is the experienced persona's."""
    if career_start is None and born is None:
        if not history.is_inflation:
            raise CannotForecastError(
                "It models how people learn about inflation, and this is not inflation. "
                "To use it all the same, set mn.career_start or mn.born."
            )
        career_start = "1970-01"
    return learn(
        history.inflation,
        horizon,
        career_start=career_start,
        born=born,
        variant=variant,
        theta=theta,
    )
