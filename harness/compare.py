"""The statistical methods side by side, on one vintage."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from analysis.inflation import forecast_months, headline, headline_months, published_months
from analysis.methods import DEFAULT_METHODS, LIGHT_METHODS
from analysis.methods.base import CannotForecastError, Forecast, History
from harness._util.errors import HarnessError, InputError
from harness._util.periods import month_text
from harness.data import DEFAULT_STATE, DataFolder, OwnSeries, Vintage
from harness.fits import checked_forecast
from harness.method_settings import Settings, checked_settings, chosen_methods
from harness.parallel import workers

MAX_HORIZON = 120


@dataclass(frozen=True)
class Comparison:
    """Each method's forecast from one vintage. Printing it gives the table and its notes."""

    vintage: str
    horizon: int | None
    """Months ahead, or None for the rest of the vintage's calendar year."""
    history: History
    forecasts: Mapping[str, Forecast]
    not_run: Mapping[str, str]
    """Why, for each method that gave no forecast. A fit that did not converge is here."""
    provenance: str = ""
    """Where the data came from, and whether they are real-time."""
    data_notes: tuple[str, ...] = ()

    @property
    def means(self) -> pd.Series:
        """Each method's headline: its mean over the year, published months included."""
        inflation = self.history.inflation
        means = {
            name: headline(inflation, forecast.path, self.vintage, self.horizon)
            for name, forecast in self.forecasts.items()
        }
        return pd.Series(means, dtype=float, name="mean").rename_axis("method")

    @property
    def table(self) -> pd.DataFrame:
        """`method`, `mean`, then a column for each month that the mean covers."""
        months = headline_months(self.history.origin, self.vintage, self.horizon)
        rows = [
            [name, mean, *pd.concat([self.history.inflation, forecast.path]).reindex(months)]
            for (name, forecast), mean in zip(self.forecasts.items(), self.means, strict=True)
        ]
        return pd.DataFrame(rows, columns=["method", "mean", *map(str, months)])

    @property
    def flags(self) -> dict[str, tuple[str, ...]]:
        """The reasons for doubt, for each method that has any."""
        return {name: each.flags for name, each in self.forecasts.items() if each.flags}

    @property
    def weights(self) -> pd.DataFrame:
        """The weight of each past month, with a column for each method that weights them."""
        given = {k: each.weights for k, each in self.forecasts.items() if each.weights is not None}
        return pd.DataFrame(given, index=self.history.inflation.index).fillna(0.0)

    @property
    def notes(self) -> list[str]:
        """What must be read with the numbers."""
        notes = [self.provenance] if self.provenance else []
        notes += self.data_notes
        if len(published := published_months(self.history.origin, self.vintage, self.horizon)):
            notes.append(f"Months up to {published[-1]} are published values, not forecasts.")
        notes += [f"* {name}: {' '.join(flags)}" for name, flags in self.flags.items()]
        return notes + [f"{name} was not run. {why}" for name, why in self.not_run.items()]

    def __repr__(self) -> str:
        """The table, with a star on each doubtful mean, and the notes."""
        table = self.table
        table["mean"] = [
            f"{mean:.2f}{'*' if name in self.flags else ' '}" for name, mean in self.means.items()
        ]
        shown = [table.to_string(index=False, float_format="{:.2f}".format), ""]
        return "\n".join([*(shown if self.forecasts else []), *self.notes])


def compare(
    vintage: str,
    series: str | Path | OwnSeries = "CPIAUCSL",
    methods: Iterable[str] | str = DEFAULT_METHODS,
    *,
    horizon: int | None = None,
    source: str = "fred-md",
    state: str | Path | OwnSeries | None = None,
    settings: Settings | None = None,
    data_dir: Path | str | None = None,
    scheduler: str | None = None,
    jobs: int = -1,
) -> Comparison:
    """Forecast the inflation of a price index from what `vintage` showed.

    `series` and `state` are ids in `source`, or files of your own. The kernel's state is the
    growth of the oil price unless you name another. `settings` reads like
    `{"kernel": {"bandwidth": 30}}`. The forecast runs to December unless `horizon` is given.
    """
    names = chosen_methods(methods)
    check_horizon(horizon)
    checked = checked_settings(settings or {}, names)
    own: dict[str, OwnSeries] = {}
    target = series_id(series, own)
    state_id = DEFAULT_STATE if state is None else series_id(state, own, "the state")
    wanted = [target, state_id] if state is not None or "kernel" in names else [target]

    folder, notes = DataFolder(data_dir), []
    try:
        if _needs_panel(names):
            data = folder.vintage(vintage, source, own, also=wanted)
        else:
            data = folder.vintage(vintage, source, own, wanted)
    except HarnessError as error:
        if target not in own or _needs_panel(names) or (state and state_id not in own):
            raise
        # Only the default state was to come from the source, and the other methods need none.
        data = folder.vintage(vintage, source, own, list(own))
        notes.append(f"The oil price could not be read. {error}")
    if state is not None:
        data.series(state_id)  # A state that was asked for by name has to exist.
    history = data.history(target, state_id)
    result = compare_history(
        history, vintage, horizon, names, settings=checked, scheduler=scheduler, jobs=jobs
    )
    notes += _data_notes(data, target, history)
    provenance = f"{target}, annualized monthly inflation in percent. {data.provenance}"
    return replace(result, provenance=provenance, data_notes=tuple(notes))


def compare_history(
    history: History,
    vintage: str,
    horizon: int | None = None,
    methods: Iterable[str] | str = DEFAULT_METHODS,
    *,
    settings: Settings | None = None,
    scheduler: str | None = None,
    jobs: int = -1,
) -> Comparison:
    """Run `methods` on a history. One that cannot run is listed with its reason."""
    vintage = month_text(vintage, "vintage")
    names = chosen_methods(methods)
    check_horizon(horizon)
    checked = checked_settings(settings or {}, names)
    if history.origin > pd.Period(vintage, "M"):
        raise InputError(f"The history runs to {history.origin}, past vintage {vintage}.")
    steps = len(forecast_months(history.origin, vintage, horizon))
    if not steps:
        raise InputError(f"Vintage {vintage} already shows its whole year. Give a horizon.")

    forecasts, not_run = {}, {}
    with workers(scheduler, jobs) if _needs_panel(names) else nullcontext():
        for name in names:
            try:
                forecasts[name] = checked_forecast(name, history, steps, checked[name])
            except CannotForecastError as error:
                not_run[name] = str(error)
    return Comparison(vintage, horizon, history, forecasts, not_run)


def _data_notes(data: Vintage, target: str, history: History) -> list[str]:
    """What is unusual about the target in this vintage."""
    notes = []
    if gaps := data.interpolated(target):
        listed = ", ".join(gaps) if len(gaps) <= 6 else f"{len(gaps)} months"
        notes.append(f"{target} has no value for {listed}: interpolated in logs.")
    if history.origin + 1 < pd.Period(data.month, "M"):
        notes.append(f"{target} ends in {history.origin}, so the forecasts start from there.")
    return notes


def _needs_panel(methods: list[str]) -> bool:
    return not set(methods) <= set(LIGHT_METHODS)


def check_horizon(horizon: int | None) -> None:
    """Refuse a horizon that is out of range."""
    if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"The horizon must be from 1 to {MAX_HORIZON} months, not {horizon}.")


def is_file_name(series: str) -> bool:
    """Series ids have no folder and no suffix."""
    return Path(series).name != series or Path(series).suffix != ""


def series_id(series: str | Path | OwnSeries, own: dict[str, OwnSeries], name: str = "") -> str:
    """The id under which the vintage will hold `series`. A file is added to `own`."""
    if isinstance(series, str) and not is_file_name(series):
        return series
    spec = series if isinstance(series, OwnSeries) else OwnSeries(path=Path(series))
    name = name or spec.column or spec.path.stem
    own[name] = spec
    return name
