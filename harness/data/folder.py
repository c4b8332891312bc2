"""The data folder, and vintages put together from it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from harness._util.errors import InputError, unknown
from harness._util.periods import month_text
from harness.data import fred_md
from harness.data.grid import read_bytes
from harness.data.layout import Layout
from harness.data.own import OwnSeries
from harness.data.releases import fetched_series
from harness.data.revised import bls_name, bls_part, own_part
from harness.data.vintage import NO_OVERRIDES, Part, Vintage, resolve

SOURCES = ("fred-md", "bls", "own")

_NONE: Mapping[str, OwnSeries] = MappingProxyType({})


class DataFolder(Layout):
    """`path`, else HARNESS_DATA, else ./vintages. With `offline`, nothing is downloaded."""

    def __init__(self, path: Path | str | None = None, *, offline: bool = False) -> None:
        super().__init__(path)
        self.offline = offline

    def __repr__(self) -> str:
        return f"DataFolder({str(self.path)!r})"

    def vintage(
        self,
        month: str,
        source: str = "fred-md",
        own: Mapping[str, OwnSeries] = _NONE,
        series: Sequence[str] | None = None,
        *,
        also: Sequence[str] = (),
        adjusted: Mapping[str, bool] = NO_OVERRIDES,
        targets: Sequence[str] | None = None,
    ) -> Vintage:
        """What `source` showed in `month`. A missing FRED-MD file is downloaded.

        `series` limits what is read; without it, the whole source and all of `own` are. A name in
        `series` or `also` that the source lacks is looked for among the series fetched from FRED,
        then in the BLS extract. Where `series` are all in `own`, the source is not opened.

        `adjusted` says by name whether a series is already seasonally adjusted. `targets` are the
        series to be forecast, which a prompt shows adjusted. By default that is the first named.
        """
        return self._assemble(
            month_text(month, "vintage"), source, own, series, also, adjusted, targets
        )

    def latest(
        self,
        source: str = "fred-md",
        own: Mapping[str, OwnSeries] = _NONE,
        series: Sequence[str] | None = None,
        *,
        also: Sequence[str] = (),
        adjusted: Mapping[str, bool] = NO_OVERRIDES,
        targets: Sequence[str] | None = None,
    ) -> Vintage:
        """Revised sources in full, with the newest FRED-MD vintage on disk if that is `source`."""
        return self._assemble(None, source, own, series, also, adjusted, targets)

    def _assemble(
        self,
        month: str | None,
        source: str,
        own: Mapping[str, OwnSeries],
        series: Sequence[str] | None,
        also: Sequence[str],
        adjusted: Mapping[str, bool],
        targets: Sequence[str] | None,
    ) -> Vintage:
        if source not in SOURCES:
            raise unknown("data source", source, SOURCES)
        named = [*(series or ()), *also]
        targets = (named or list(own))[:1] if targets is None else targets
        if series is not None:
            own = {key: spec for key, spec in own.items() if resolve(key, named, {})}
        named = [name for name in named if not resolve(name, own, {})]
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
