"""The statistical methods side by side, on one vintage."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.methods import DEFAULT_METHODS, LIGHT_METHODS
from analysis.methods.base import Forecast, History
from analysis.transforms import PER_YEAR, TRANSFORMS, frequency_of
from harness._util.errors import HarnessError, InputError, unknown
from harness._util.notebook import display
from harness.data import DEFAULT_STATE, DataFolder, OwnSeries, Target, Vintage
from harness.data.names import vintage_name
from harness.data.panel import with_peers
from harness.fitting.task import Task, forecast_all
from harness.method_settings import Settings, checked_settings, chosen_methods
from harness.parallel import workers

MAX_HORIZON = 120


@dataclass(frozen=True)
class Comparison:
    """Each method's forecast from one vintage. Printing it gives the table and its notes."""

    vintage: str
    horizon: int | None
    """Periods ahead, or None for the rest of the vintage's calendar year."""
    history: History
    forecasts: Mapping[str, Forecast]
    not_run: Mapping[str, str]
    """Why, for each method that gave no forecast. A fit that did not converge is here."""
    provenance: str = ""
    """Where the data came from, and whether they are real-time."""
    data_notes: tuple[str, ...] = ()

    @property
    def periods(self) -> pd.PeriodIndex:
        """The months, quarters or years that the mean covers."""
        return _covered(self.history, self.vintage, self.horizon)

    @property
    def means(self) -> pd.Series:
        """Each method's headline: its mean over the year, published periods included."""
        return self.table.set_index("method")["mean"].astype(float)

    @property
    def table(self) -> pd.DataFrame:
        """`method`, `mean`, then a column for each period that the mean covers."""
        periods, rows = self.periods, []
        for name, forecast in self.forecasts.items():
            values = pd.concat([self.history.inflation, forecast.path]).reindex(periods).to_numpy()
            rows.append([name, values.mean(), *values])
        return pd.DataFrame(rows, columns=["method", "mean", *map(str, periods)])

    @property
    def flags(self) -> dict[str, tuple[str, ...]]:
        """The reasons for doubt, for each method that has any."""
        return {name: each.flags for name, each in self.forecasts.items() if each.flags}

    @property
    def weights(self) -> pd.DataFrame:
        """The weight of each past period, with a column for each method that weights them."""
        given = {k: each.weights for k, each in self.forecasts.items() if each.weights is not None}
        return pd.DataFrame(given, index=self.history.inflation.index).fillna(0.0)

    @property
    def notes(self) -> list[str]:
        """What must be read with the numbers."""
        notes = [self.provenance] if self.provenance else []
        notes += self.data_notes
        if self.periods[0] <= (origin := self.history.origin):
            unit = self.history.frequency.capitalize()
            notes.append(f"{unit}s up to {origin} are published values, not forecasts.")
        notes += [f"* {name}: {' '.join(flags)}" for name, flags in self.flags.items()]
        return notes + [f"{name} was not run. {why}" for name, why in self.not_run.items()]

    def __repr__(self) -> str:
        """The table, with a star on each doubtful mean, and the notes."""
        if not self.forecasts:
            return "\n".join(self.notes)
        table = self.table
        table["mean"] = [
            f"{mean:.2f}{'*' if name in self.flags else ' '}" for name, mean in self.means.items()
        ]
        shown = table.to_string(index=False, float_format="{:.2f}".format)
        return "\n".join([shown, "", *self.notes])

    def _repr_html_(self) -> str:
        table = self.table
        table["method"] = [f"{name} *" if name in self.flags else name for name in self.forecasts]
        tables = {"Each method's mean, and the periods that it covers.": table}
        return display(f"Forecasts from vintage {self.vintage}", tables, self.notes)


def compare(
    vintage: str,
    series: str | Path | OwnSeries = "CPIAUCSL",
    methods: Iterable[str] | str = DEFAULT_METHODS,
    *,
    transform: str = "log-growth",
    frequency: str | None = None,
    horizon: int | None = None,
    source: str = "fred-md",
    state: str | Path | OwnSeries | None = None,
    settings: Settings | None = None,
    data_dir: Path | str | None = None,
    scheduler: str | None = None,
    jobs: int = -1,
) -> Comparison:
    """Forecast a series from what `vintage` showed: a month, a quarter or "latest".

    `series` and `state` are ids in `source`, or files of your own. `transform` and `frequency` are
    those of a `Target`: by default, annualized log growth at the series' own frequency. The
    kernel's state is the growth of the oil price unless you name another. `settings` reads like
    `{"kernel": {"bandwidth": 30}}`. The forecast runs to the end of the vintage's year, or for
    `horizon` periods after the last one published.

        compare("2019Q1", "UNRATE", "arma", transform="level", frequency="quarter", horizon=5)
    """
    names = chosen_methods(methods)
    check_horizon(horizon)
    checked = checked_settings(settings or {}, names)
    own: dict[str, OwnSeries] = {}
    target = chosen_target(series_id(series, own), transform, frequency)
    state_id = DEFAULT_STATE if state is None else series_id(state, own, "the state")
    wanted = [target.series] if state is None else [target.series, state_id]

    folder, notes = DataFolder(data_dir), []
    if vintage == "latest":
        vintage = folder.newest(source, own, wanted)
    seasonal = [target.series] if target.has_seasons else []
    read = partial(folder.vintage, vintage, source, own, targets=seasonal)
    data = read(also=wanted) if _needs_panel(names) else read(wanted)
    if state is not None:
        data.series(state_id)  # A state that was asked for by name has to exist.
    elif {"kernel", "pooled"} & set(names) and not _needs_panel(names):
        try:
            data = read([*wanted, DEFAULT_STATE])
        except HarnessError as error:  # The other methods can do without it.
            notes.append(f"The oil price could not be read. {error}")
    target = chosen_target(
        target.series, transform, frequency or frequency_of(data.series(target.series))
    )
    history, on_peers = with_peers(target.history(data, state_id), data, folder, names)
    result = compare_history(
        history, vintage, horizon, names, settings=checked, scheduler=scheduler, jobs=jobs
    )
    notes += [*_data_notes(data, target.series, history), *on_peers]
    provenance = f"{target.series}, {_in_words(history)}. {data.provenance}"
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
    vintage = vintage_name(vintage)
    names = chosen_methods(methods)
    check_horizon(horizon)
    checked = checked_settings(settings or {}, names)
    if history.origin.asfreq("M") > pd.Period(vintage).asfreq("M"):
        raise InputError(f"The history runs to {history.origin}, past vintage {vintage}.")
    steps = (_covered(history, vintage, horizon)[-1] - history.origin).n
    if not steps:
        raise InputError(f"Vintage {vintage} already shows its whole year. Give a horizon.")

    task = Task(str(history.inflation.name), vintage, history, steps, checked)
    with workers(scheduler, jobs) if _needs_panel(names) else nullcontext():
        forecasts, not_run = forecast_all(task)
    return Comparison(vintage, horizon, history, forecasts, not_run)


def _covered(history: History, vintage: str, horizon: int | None) -> pd.PeriodIndex:
    if horizon is not None:
        return history.months_ahead(horizon)
    first = pd.Period(vintage[:4], "Y").asfreq(history.origin.freqstr, "start")
    return pd.period_range(first, periods=history.per_year)


def _in_words(history: History) -> str:
    each, growth = f"{history.frequency}ly", "inflation" if history.is_inflation else "growth"
    return {
        "level": f"{each} level",
        "change": f"change on the {history.frequency} before",
        "log-growth": f"annualized {each} {growth} in percent",
        "growth": f"{each} {growth} in percent, compounded to an annual rate",
        "yearly": f"{growth} in percent on a year before, by {history.frequency}",
    }[history.transform]


def _data_notes(data: Vintage, series: str, history: History) -> Iterator[str]:
    """What is unusual about the target in this vintage."""
    origin, last = history.origin, data.series(series).dropna().index[-1]
    if gaps := data.interpolated(series):
        listed = ", ".join(gaps) if len(gaps) <= 6 else f"{len(gaps)} periods"
        yield f"{series} has no value for {listed}, so it is interpolated."
    if last.end_time > origin.end_time:
        yield f"{series} runs to {last}, but the methods use only whole {history.frequency}s."
    if (origin + 1).asfreq("M") < pd.Period(data.month, "M"):
        yield f"{series} ends in {origin}, so the forecasts start from there."


def _needs_panel(methods: list[str]) -> bool:
    return not set(methods) <= {*LIGHT_METHODS, "pooled"}


def check_horizon(horizon: int | None) -> None:
    """Refuse a horizon that is out of range."""
    if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"The horizon must be from 1 to {MAX_HORIZON} periods, not {horizon}.")


def chosen_target(series: str, transform: str, frequency: str | None) -> Target:
    """The target that these options name. It is monthly until a frequency is known."""
    options = {"series": series, "transform": transform, "frequency": frequency or "month"}
    for name, known in ("transform", list(TRANSFORMS)), ("frequency", list(PER_YEAR)):
        if options[name] not in known:
            raise unknown(name, options[name], known)
    return Target.model_validate(options)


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
