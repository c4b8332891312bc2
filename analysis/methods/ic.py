"""`ic`: the benchmark plus the errors that it made from one past origin."""

from analysis.methods import robust_ic
from analysis.methods.base import Forecast, History
from analysis.methods.sample import SAMPLE_START, Sample


def forecast(
    history: History,
    horizon: int,
    *,
    origin: str = "1978-02",
    ar: int = 1,
    ma: int = 1,
    start: str = SAMPLE_START,
) -> Forecast:
    """ŷ(T+h) + y(τ+h) − ŷ(τ+h), with the second forecast from a model estimated up to τ.

    This intercept correction (Clements and Hendry 1996) is `robust-ic` with a single origin τ.
    """
    Sample.of(history.inflation).period(origin, "origin")  # so that an error names this setting
    return robust_ic.forecast(
        history, horizon, first=origin, last=origin, ar=ar, ma=ma, start=start
    )
