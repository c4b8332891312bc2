"""The data folder, and vintages put together from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from harness._util.errors import InputError, unknown
from harness._util.periods import month_text
from harness.data import fred_md
from harness.data.grid import read_bytes
from harness.data.layout import Layout
from harness.data.names import SOURCES
from harness.data.outcomes import Outcomes
from harness.data.own import OwnSeries
from harness.data.releases import fetched_series
from harness.data.revised import bls_name, bls_part, own_part
from harness.data.target import Target
from harness.data.vintage import NOTHING, Part, Vintage, resolve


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

        Without a month it holds revised data in full, and the newest FRED-MD vintage on disk.

        `series` limits what is read; without it, the whole source and all of `own` are. A name in
        `series` or `also` that the source lacks is looked for among the series fetched from FRED,
        then in the BLS extract. Where `series` are all in `own`, the source is not opened.

        `adjusted` says by name whether a series is already seasonally adjusted. `targets` are the
        series to be forecast, which a prompt shows adjusted. By default that is the first named,
        and any in `adjusted`.
        """
        month = None if month is None else month_text(month, "vintage")
        if source not in SOURCES:
            raise unknown("data source", source, SOURCES)
        named = [*(series or ()), *also]
        if targets is None:
            targets = [*(named[:1] or own), *adjusted]
        if series is not None:
            own = {key: spec for key, spec in own.items() if resolve(key, named)}
        named = [name for name in named if not resolve(name, own)]
        if own and series is not None and not named:
            source = "own"
        parts = []
        if source != "own":
            read = self._fred_md_part if source == "fred-md" else bls_part
            parts.append(main := read(month, None if series is None else named))
            named = [name for name in named if not resolve(name, main.known, main.aliases)]
        parts += self._named_parts(month, named)
        parts += [own_part(month, name, spec) for name, spec in own.items()]
        if not parts:
            raise InputError("The data source is 'own', but no series of your own is named.")
        month = month or str(max(part.levels.index[-1] for part in parts) + 1)
        return Vintage(month, source, parts, adjusted, targets)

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

    def outcomes(
        self,
        target: Target,
        which: str = "latest",
        source: str = "fred-md",
        own: Mapping[str, OwnSeries] = NOTHING,
        adjusted: Mapping[str, bool] = NOTHING,
        periods: Iterable[pd.Period | str] | None = None,
    ) -> Outcomes:
        """What `target` turned out to be, according to the vintage `which` or the "latest" data.

        With `periods`, only those of them that have an outcome are given.
        """
        names = [target.series]
        vintage = self.vintage(
            None if which == "latest" else which,
            source,
            own,
            names,
            adjusted=adjusted,
            targets=names if target.has_seasons else [],
        )
        found = Outcomes.shown_by(vintage, target)
        if periods is None:
            return found
        wanted = found.values.index.astype(str).isin([str(period) for period in periods])
        return replace(found, values=found.values[wanted])

    def _named_parts(self, month: str | None, names: list[str]) -> list[Part]:
        parts, from_bls = [], []
        for name in dict.fromkeys(names):
            if name.isidentifier() and (path := self.file("series", name.upper())).is_file():
                parts.append(own_part(month, path.stem, fetched_series(path, month)))
            # Never BLS's headline index in place of FRED-MD's, which is real-time.
            elif bls_name(name) and name.upper() != "CPIAUCSL":
                from_bls.append(name)
        return [*parts, bls_part(month, from_bls)] if from_bls else parts

    def _fred_md_part(self, month: str | None, series: Sequence[str] | None) -> Part:
        month = month or max(self.available(), default=None)
        if month is None:
            raise InputError(
                f"{self.path} has no FRED-MD vintage. Get one with `harness data fetch YYYY-MM`."
            )
        path = self.file("fred-md", month)
        if not path.is_file():
            from harness.data.fetch import fetch_vintage

            fetch_vintage(self, month)
        return fred_md.read_vintage(read_bytes(path), str(path), month, series)
