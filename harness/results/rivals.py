"""The benchmarks that a run was scored against. They are kept in its `data/scoring/`.

A survey's or a file's forecasts are kept whole, so that vintages asked later find theirs too.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd

from analysis.methods import LIGHT_METHODS
from analysis.methods.base import History
from harness._util.errors import InputError
from harness._util.files import read_text, write_atomically
from harness._util.output import csv_text
from harness._util.settings import Settings
from harness.data.target import Target
from harness.fitting.schedule import fit_everywhere
from harness.fitting.task import Fit, Task
from harness.store.folder import RunFolder, series_file
from harness.store.manifest import Manifest
from harness.study.definitions import mark, series_mark

Kind = Literal["survey", "method", "file"]

FOLDER = Path("data", "scoring")
PLACE = ["question", "vintage", "period"]
_RECORD = "request.json"
_TEXT: dict[str, type] = dict.fromkeys(["forecaster", *PLACE], str)
_COLUMNS: dict[str, Mapping[str, type]] = {
    "forecasts": _TEXT | dict.fromkeys(["value", "iqr", "se"], float),
    "densities": _TEXT | dict.fromkeys(["low", "high", "value"], float),
    "outcomes": {"question": str, "period": str, "value": float},
}


class Request(Settings):
    """What `score` was asked, and what it read."""

    against: dict[str, Kind]
    targets: dict[str, Target]
    """By question. One that has since been given another target loses its benchmarks."""
    outcomes: str | None
    """As named in the request, if they were."""
    study_outcomes: str
    editions: dict[str, str]
    """For each question whose outcomes were read afresh, the edition that they came from."""
    problems: list[str]
    series: dict[str, str] | None = None
    """For each question, the mark of the series whose outcomes were read. Format 2 has None."""
    histories: dict[str, dict[str, str]] | None = None
    """By question and vintage, the mark of the data that the methods saw. Format 2 has None."""

    def is_refitted(self, name: str) -> bool:
        """Whether a benchmark is a method that is quick, and needs only what the folder keeps."""
        return self.against[name] == "method" and name in LIGHT_METHODS and name != "kernel"


@dataclass(frozen=True)
class Rivals:
    """The request, with the benchmarks' forecast table, their bins and the outcomes."""

    request: Request
    forecasts: pd.DataFrame
    densities: pd.DataFrame
    outcomes: pd.DataFrame

    @classmethod
    def of(cls, request: Request, **parts: Iterable[pd.DataFrame]) -> Self:
        """From each table's pieces, which may lack a column."""
        return cls(request, **{name: stacked(parts[name], name) for name in _COLUMNS})

    @staticmethod
    def stamp(run: Path) -> tuple[int, int] | None:
        """It changes each time that the run is scored, and is None before the first."""
        if not (record := run / FOLDER / _RECORD).exists():
            return None
        return record.stat().st_mtime_ns, record.stat().st_size

    @classmethod
    def read(cls, run: Path) -> Self:
        """Those of a run that has been scored."""
        folder = run / FOLDER
        try:
            tables = {
                name: pd.read_csv(
                    folder / f"{name}.csv",
                    dtype=types,
                    keep_default_na=False,
                    na_values="",
                )[list(types)]
                for name, types in _COLUMNS.items()
            }
            return cls(Request.model_validate_json(read_text(folder / _RECORD)), **tables)
        except (OSError, ValueError, KeyError):
            raise InputError(
                f"{folder} is damaged. Run `harness score` again, or delete it."
            ) from None

    def pinned(self, folder: RunFolder, manifest: Manifest) -> Self:
        """With the marks that format 2 lacks, as the folder has them now.

        An edit may have come since it was scored, so the quick methods are left to be fitted again.
        """
        if self.request.histories is not None:
            return self
        marks = {"series": series_marks(manifest), "histories": history_marks(folder, manifest)}
        refitted = [name for name in self.request.against if self.request.is_refitted(name)]
        forecasts = self.forecasts[~self.forecasts["forecaster"].isin(refitted)]
        return replace(self, request=self.request.model_copy(update=marks), forecasts=forecasts)

    def files(self) -> dict[str, str]:
        """By their path in the run folder, with the record last."""
        texts = {f"{name}.csv": csv_text(getattr(self, name)) for name in _COLUMNS}
        texts[_RECORD] = self.request.model_dump_json(indent=1) + "\n"
        return {(FOLDER / name).as_posix(): text for name, text in texts.items()}

    def write(self, run: Path) -> None:
        """The record goes first and comes back last, so that a kill leaves no mixture."""
        (run / FOLDER / _RECORD).unlink(missing_ok=True)
        for name, text in self.files().items():
            write_atomically(run / name, text)


def series_marks(manifest: Manifest) -> dict[str, str]:
    """For each question that has a series, what says which figures those are."""
    study = manifest.study
    return {name: series_mark(study, name) for name, own in study.questions.items() if own.series}


def history_marks(folder: RunFolder, manifest: Manifest) -> dict[str, dict[str, str]]:
    """By question and vintage, a mark that changes with the data that a method would see."""
    return {
        name: {
            vintage: mark(
                series,
                record.periods[name].is_price_index,
                folder.text(series_file(manifest.study, name, vintage).name),
            )
            for vintage, record in manifest.vintages.items()
        }
        for name, series in series_marks(manifest).items()
    }


def pin_histories(folder: RunFolder) -> None:
    """Note what an older format's benchmarks were fitted on, before a run replaces those data."""
    with suppress(InputError):  # Damaged scores are reported when they are opened.
        if Rivals.stamp(folder.path):
            rivals = Rivals.read(folder.path)
            if rivals.request.histories is None:
                rivals.pinned(folder, folder.read_manifest()).write(folder.path)


def kept_benchmarks(folder: RunFolder, manifest: Manifest) -> dict[str, str]:
    """A scored run's benchmarks, as `Plan.files`."""
    if not Rivals.stamp(folder.path):
        return {}
    return Rivals.read(folder.path).pinned(folder, manifest).files()


def stacked(pieces: Iterable[pd.DataFrame], table: str = "forecasts") -> pd.DataFrame:
    """Pieces of one of the kept tables, as one with all of its columns."""
    types = _COLUMNS[table]
    rows = pd.concat(
        [piece for piece in pieces if len(piece)] or [pd.DataFrame()], ignore_index=True
    )
    return rows.reindex(columns=list(types)).astype(types)


def at_vintages(table: pd.DataFrame, vintages: Iterable[str]) -> pd.DataFrame:
    """A benchmark's rows under the names of a run's vintages.

    A month without rows of its own takes its quarter's. A quarter takes those of its first month
    or else its second, which is when the SPF is taken.
    """
    pairs = []
    for vintage in vintages:
        month = pd.Period(vintage).asfreq("M", "start")
        others = [month, month + 1] if "Q" in vintage else [month.asfreq("Q")]
        pairs += [(vintage, str(name), rank) for rank, name in enumerate([vintage, *others])]
    choices = pd.DataFrame(pairs, columns=["asked", "vintage", "rank"])
    rows = table.merge(choices.astype({"vintage": str}), on="vintage")
    best = rows.groupby(["forecaster", "question", "asked"])["rank"].transform("min")
    return rows[rows["rank"] == best].assign(vintage=rows["asked"])[table.columns]


def method_forecasts(
    name: str, asked: pd.DataFrame, history: Callable[[str, str], History]
) -> tuple[pd.DataFrame, list[str]]:
    """A method's forecasts of the places `asked`, and where it failed or was flagged.

    `history` gives a question's data at a vintage. A period that they already hold takes its
    published value, and a place where the method failed has no value.
    """
    tables = []
    problems: list[str] = []
    for question, rows in asked.groupby("question", sort=False):
        table, fits = _question_forecasts(name, str(question), rows, history)
        tables.append(table)
        problems += _problems(name, str(question), fits, rows["vintage"].nunique())
    return stacked(tables), problems


def _question_forecasts(
    name: str, question: str, asked: pd.DataFrame, history: Callable[[str, str], History]
) -> tuple[pd.DataFrame, list[Fit]]:
    """The rows `asked` with their `value` and `se`, and the fits in the order of their vintages."""
    ordinals = {text: pd.Period(text).ordinal for text in asked["period"].unique()}
    periods = asked["period"].map(ordinals).to_numpy()
    groups = asked.groupby("vintage").indices
    rows_of = {str(vintage): np.asarray(rows) for vintage, rows in groups.items()}
    values, se = np.full(len(asked), np.nan), np.full(len(asked), np.nan)
    steps = np.zeros(len(asked), dtype=int)  # From the origin, which is step 0.

    def task_at(vintage: str) -> Task | list[Fit]:
        known, rows = history(question, vintage), rows_of[vintage]
        steps[rows] = periods[rows] - known.origin.ordinal
        published = rows[(steps[rows] <= 0) & (steps[rows] > -len(known.inflation))]
        values[published] = known.inflation.to_numpy()[steps[published] - 1]
        if steps[rows].max() <= 0:
            return []
        return Task(question, vintage, known, int(steps[rows].max()), {name: {}})

    fits, _ = fit_everywhere(rows_of, task_at)
    for fit in fits:
        rows = rows_of[fit.vintage]
        if fit.failure:
            values[rows] = np.nan
            continue
        ahead = rows[steps[rows] > 0]
        values[ahead] = np.take(fit.path, steps[ahead] - 1)
        if fit.se:
            se[ahead] = np.take(fit.se, steps[ahead] - 1)
    table = asked[PLACE].assign(forecaster=name, value=values, se=se)
    return table, sorted(fits, key=lambda fit: fit.vintage)


def _problems(name: str, question: str, fits: list[Fit], vintages: int) -> Iterator[str]:
    """The first failure, and the two most common flags."""
    if failed := [fit for fit in fits if fit.failure]:
        yield (
            f"{name} could not forecast {question} at {len(failed)} of {vintages} vintages. "
            f"In {failed[0].vintage}: {failed[0].failure}"
        )
    for flag, count in Counter(flag for fit in fits for flag in fit.flags).most_common(2):
        share = f"{count} of {vintages} vintages"
        yield f"{name}'s forecast of {question} is flagged at {share}. {flag}"
