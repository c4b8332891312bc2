"""Where things are kept in the data folder. It needs no pandas, so `data list` is instant."""

import os
from itertools import groupby
from pathlib import Path

from harness._util.files import user_path
from harness.data import bls

# Each kind's place, with * for its month or name, and the `harness data` command that gets it.
_KINDS = {
    "fred-md": ("fred-md/*.csv", "fetch YYYY-MM"),
    "fred-qd": ("fred-qd/*.csv", "fetch fred-qd:YYYY-MM"),
    "series": ("series/*.csv", "fetch ID"),
    "real-time": ("real-time/*.xlsx", "fetch spf"),
    "alfred": ("real-time/*.csv", "fetch alfred:ID:YYYY-MM..YYYY-MM"),
    "sce": ("surveys/FRBNY-SCE-Data.xlsx", "fetch sce"),
    "spf": ("surveys/Individual_CPI.xlsx", "fetch spf"),
    "gscpi": ("surveys/gscpi_data.xlsx", "fetch gscpi"),
    "cbo": ("surveys/51135-*-economicprojections.xlsx", "add FILE --as cbo --vintage YYYY-MM"),
    "fomc": ("fomc/fomc_statements.csv", "add FILE --as fomc"),
    "attention": ("attention/*.csv", "add FILE --as attention"),
}
# ALFRED's files are added as "real-time", and told from the others by what they hold.
KINDS = tuple(kind for kind in _KINDS if kind != "alfred")
DATED_KINDS = ("fred-md", "fred-qd", "cbo")


class Layout:
    """The places in the data folder. With `offline`, nothing may be downloaded into it."""

    def __init__(self, path: Path | str | None = None, *, offline: bool = False) -> None:
        self.offline = offline
        self.path = user_path(path or os.environ.get("HARNESS_DATA") or "vintages")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    def file(self, kind: str, key: str = "") -> Path:
        """The place of a file. `key` is its month or name, for kinds that have several."""
        return self.path / _KINDS[kind][0].replace("*", key)

    def available(self, kind: str = "fred-md") -> list[str]:
        """The months or names of the files of this kind that are on disk."""
        before, _, after = Path(_KINDS[kind][0]).name.partition("*")
        key = "[12][0-9][0-9][0-9]-[01][0-9]" if kind in DATED_KINDS else "[!.]*"
        files = self.path.glob(_KINDS[kind][0].replace("*", key))
        return sorted(f.name.removeprefix(before).removesuffix(after) or f.name for f in files)

    def contents(self) -> dict[str, str]:
        """A line for each kind: what is there, or how to get it."""
        last = bls.EXTRACT.read_text(encoding="utf-8").splitlines()[-1].partition(",")[0]
        lines = {
            "folder": str(self.path),
            "bls": f"built in: {len(bls.SERIES)} CPI series to {last}, revised, not real-time",
        }
        for kind in _KINDS:
            held = self.available(kind)
            if not held:
                lines[kind] = f"none; get it with `{command_for(kind)}`"
            elif kind in DATED_KINDS:
                lines[kind] = f"{', '.join(_ranges(held))} ({len(held)} in all)"
            else:
                lines[kind] = ", ".join(held)
        return lines


def command_for(kind: str, month: str = "YYYY-MM") -> str:
    """The command that gets a file of this kind."""
    return f"harness data {_KINDS[kind][1].replace('YYYY-MM', month)}"


def _ranges(months: list[str]) -> list[str]:
    """Consecutive months as first..last."""
    runs = groupby(enumerate(months), lambda m: 12 * int(m[1][:4]) + int(m[1][5:]) - m[0])
    spans = [[month for _, month in run] for _, run in runs]
    return [span[0] if len(span) == 1 else f"{span[0]}..{span[-1]}" for span in spans]
