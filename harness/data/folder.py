"""The data folder, and vintages put together from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import takewhile

import pandas as pd

from analysis.transforms import PANDAS_FREQUENCY
from harness._util.errors import HarnessError, InputError, unknown
from harness._util.output import tell
from harness.data import fred_md
from harness.data.grid import read_bytes
from harness.data.layout import Layout
from harness.data.names import FIRST_RELEASE, LATEST, SOURCES, vintage_month, vintage_name
from harness.data.outcomes import Outcomes, first_releases, unbroken_runs
from harness.data.own import OwnSeries
from harness.data.real_time import (
    GDP_IN_FRED,
    GDP_IN_MATRIX,
    from_alfred,
    outcome_name,
    real_time_part,
)
from harness.data.releases import fetched_series
from harness.data.revised import bls_name, bls_part, own_part
from harness.data.target import Target
from harness.data.vintage import NOTHING, Part, Vintage, resolve

# FRED-MD's series first appear up to this many months after the period that they describe.
_LATEST_RELEASE = 4


class DataFolder(Layout):
    """`path`, else HARNESS_DATA, else ./vintages. With `offline`, nothing is downloaded."""

    def vintage(
        self,
        month: str | None,
        source: str = "fred-md",
        own: Mapping[str, OwnSeries] = NOTHING,
        series: Sequence[str] | None = None,
        *,
        also: Sequence[str] = (),
        adjusted: Mapping[str, bool] = NOTHING,
        targets: Sequence[str] | None = None,
    ) -> Vintage:
        """What `source` showed in `month`. A missing FRED-MD file is downloaded.

        A quarter, such as "2009Q1", means the time of that quarter's SPF. Without a month, revised
        data are given in full, and real-time data in their newest edition on disk.

        `series` limits what is read; without it, the whole source and all of `own` are. A name in
        `series` or `also` that the source lacks is looked for among those fetched from ALFRED or
        FRED, then in the BLS extract. The Philadelphia Fed's series and GDPC1 are found by name
        too. Where `series` are all in `own` or among those, the source is not opened.

        `adjusted` says by name whether a series is already seasonally adjusted. `targets` are the
        series to be forecast, which a prompt shows adjusted. By default that is the first named,
        and any in `adjusted`.
        """
        month = None if month is None else vintage_name(month)
        if source not in SOURCES:
            raise unknown("data source", source, SOURCES)
        named = [*(series or ()), *also]
        if targets is None:
            targets = [*(named[:1] or own), *adjusted]
        if series is not None:
            own = {key: spec for key, spec in own.items() if resolve(key, named)}
        named = [name for name in named if not resolve(name, own)]
        parts = list(filter(None, (real_time_part(self, month, name) for name in named)))
        named = [name for name in named if not any(resolve(name, p.meanings) for p in parts)]
        if (own or parts) and series is not None and not named:
            source = "own" if own else "real-time"
        if source in ("fred-md", "bls"):
            read = self._fred_md_part if source == "fred-md" else bls_part
            parts.insert(0, main := read(month, None if series is None else named))
            named = [name for name in named if not resolve(name, main.known, main.aliases)]
        parts += self._named_parts(month, named)
        parts += [own_part(month, name, spec) for name, spec in own.items()]
        if not parts:
            raise InputError("The data source is 'own', but no series of your own is named.")
        return Vintage(month or max(part.dated for part in parts), source, parts, adjusted, targets)

    def latest(
        self,
        source: str = "fred-md",
        own: Mapping[str, OwnSeries] = NOTHING,
        series: Sequence[str] | None = None,
        *,
        also: Sequence[str] = (),
        adjusted: Mapping[str, bool] = NOTHING,
    ) -> Vintage:
        """Revised sources in full, with the newest FRED-MD vintage on disk if that is `source`."""
        return self.vintage(None, source, own, series, also=also, adjusted=adjusted)

    def newest(
        self,
        source: str = "fred-md",
        own: Mapping[str, OwnSeries] = NOTHING,
        series: Sequence[str] | None = None,
    ) -> str:
        """The vintage for a forecast made now: the month in which the newest of the data came out.

        A newer FRED-MD vintage is downloaded if there is one, and if `series` need FRED-MD.
        """
        now = pd.Period(date.today(), "M")
        recent = [str(now - back) for back in range(3)]
        if source == "fred-md" and not self._does_without_source(own, series):
            self._fetch_newest(recent)
        month = min(self.latest(source, own, series).month, str(now))
        if month < recent[-1]:
            tell(f"The newest data at hand are of {month}, so the forecast is made as of then.")
        return month

    def outcomes(
        self,
        target: Target,
        which: str = LATEST,
        source: str = "fred-md",
        own: Mapping[str, OwnSeries] = NOTHING,
        adjusted: Mapping[str, bool] = NOTHING,
        periods: Iterable[pd.Period | str] | None = None,
    ) -> Outcomes:
        """What `target` turned out to be.

        `which` is a vintage, "latest" for the newest data on disk, or "first-release" for each
        value as it was first published. With `periods`, only those that have an outcome are given,
        and the FRED-MD vintages that hold their first releases are downloaded.
        """
        frequency = PANDAS_FREQUENCY[target.frequency]
        wanted = (
            None
            if periods is None
            else pd.PeriodIndex(sorted({*map(str, periods)}), freq=frequency)
        )
        if which == FIRST_RELEASE:
            return self._first_releases(target, source, own, adjusted, wanted)
        month = None if which == LATEST else vintage_name(which)
        if not resolve(target.series, own):
            target = target.model_copy(update={"series": outcome_name(self, target.series, month)})
        vintage = self._of_target(target, source, own, adjusted, month)
        found, file = Outcomes.shown_by(vintage, target), vintage.part(target.series).unvetted
        if file and file.doubt:
            tell(f"Warning: {target.series} {file.doubt}")
            found = replace(found, provenance=f"{found.provenance} {target.series} {file.doubt}")
        if wanted is None:
            return found
        return replace(found, values=found.values[found.values.index.isin(wanted)])

    def _of_target(
        self,
        target: Target,
        source: str,
        own: Mapping[str, OwnSeries],
        adjusted: Mapping[str, bool],
        month: str | None,
    ) -> Vintage:
        names = [target.series]
        targets = names if target.has_seasons else []
        return self.vintage(month, source, own, names, adjusted=adjusted, targets=targets)

    def _first_releases(
        self,
        target: Target,
        source: str,
        own: Mapping[str, OwnSeries],
        adjusted: Mapping[str, bool],
        periods: pd.PeriodIndex | None,
    ) -> Outcomes:
        if target.series.upper() == GDP_IN_FRED and not resolve(target.series, own):
            # Never from FRED-QD, of which a folder seldom holds every edition.
            if settings := from_alfred(self, GDP_IN_FRED):
                own = {GDP_IN_FRED: settings}
            else:
                target = target.model_copy(update={"series": GDP_IN_MATRIX})
        load = partial(self._of_target, target, source, own, adjusted)
        newest = load(None)
        part, published = newest.part(target.series), target.values(newest).index
        if not part.real_time:
            raise InputError(
                f"{target.series} has no first releases, since its file holds only today's values. "
                'Give a file with editions, or set outcomes to "latest".'
            )
        chosen = published if periods is None else periods
        if part.editions:
            load = partial(self._of_target, target, "own", own, adjusted)  # Without FRED-MD.
            file = ", ".join(part.hashes)
            return first_releases(target, chosen, unbroken_runs(part.editions), load, file)
        vintages_for = self._fred_md_runs(may_download=periods is not None)
        return first_releases(target, chosen, vintages_for, load, "FRED-MD")

    def _fred_md_runs(self, *, may_download: bool) -> Callable[[pd.Period], Iterable[str]]:
        """For a period, the vintages that follow it, up to the first that cannot be had."""

        def has(month: str) -> bool:
            nonlocal may_download
            if may_download and fred_md.FIRST_VINTAGE <= month < f"{date.today():%Y-%m}":
                try:
                    self._fetch(month)
                except HarnessError as error:
                    may_download = False
                    tell(f"First releases are taken only from the vintages on disk. {error}")
            return self.file("fred-md", month).is_file()

        def vintages_for(period: pd.Period) -> Iterable[str]:
            # Past a vintage that is missing, a value may already have been revised.
            months = (str(period.asfreq("M") + n) for n in range(1, _LATEST_RELEASE + 1))
            return takewhile(has, months)

        return vintages_for

    def _does_without_source(
        self, own: Mapping[str, OwnSeries], series: Sequence[str] | None
    ) -> bool:
        return bool(series) and all(
            resolve(name, own) or real_time_part(self, None, name) for name in series or ()
        )

    def _fetch_newest(self, months: Sequence[str]) -> None:
        """The first of `months` that is out. A month's vintage comes out late in that month."""
        held, failure = max(self.available(), default=""), None
        for month in (month for month in months if month > held):
            try:
                self._fetch(month)
            except HarnessError as error:
                failure = error
            else:
                return
        if failure and not held:
            raise failure
        if failure:
            tell(f"No vintage after {held} is to be had, perhaps since none is out yet. {failure}")

    def _fetch(self, month: str) -> None:
        if not self.file("fred-md", month).is_file():
            from harness.data.fetch import fetch_vintage

            fetch_vintage(self, month)

    def _named_parts(self, month: str | None, names: list[str]) -> list[Part]:
        parts, from_bls = [], []
        for name in dict.fromkeys(names):
            if settings := from_alfred(self, name):
                parts.append(own_part(month, name.upper(), settings, "ALFRED's "))
            elif name.isidentifier() and (path := self.file("series", name.upper())).is_file():
                settings = fetched_series(path, month)
                parts.append(own_part(month, path.stem, settings, fred_id=path.stem))
            # Never BLS's headline index in place of FRED-MD's, which is real-time.
            elif bls_name(name) and name.upper() != "CPIAUCSL":
                from_bls.append(name)
        return [*parts, bls_part(month, from_bls)] if from_bls else parts

    def _fred_md_part(self, month: str | None, series: Sequence[str] | None) -> Part:
        month = vintage_month(month) if month else max(self.available(), default=None)
        if month is None:
            raise InputError(
                f"{self.path} has no FRED-MD vintage. Get one with `harness data fetch YYYY-MM`."
            )
        self._fetch(month)
        path = self.file("fred-md", month)
        return fred_md.read_vintage(read_bytes(path), str(path), month, series)
