"""A backtest's folder: the headline scores, every table, and what they were computed from."""

import json
from pathlib import Path

from harness._util.errors import InputError
from harness._util.files import check_output_folder, write_atomically
from harness._util.output import write_csv
from harness.backtest.results import PANEL_TABLES, SERIES_TABLES, Backtest
from harness.fits import FILE

RECORD = "backtest.json"


def prepare(folder: Path) -> Path:
    """Claim `folder`, unless writing to it would replace results of another kind."""
    check_output_folder(folder, "a backtest", (FILE, RECORD), "scores.csv")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE).touch()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    return folder


def save(result: Backtest, folder: Path) -> None:
    """Write every table, and the record of the request and the data."""
    # An earlier backtest's page and exports would contradict the new tables.
    of_the_page = "verdicts", "coverage_of_mean", "episodes", "overall_by_period"
    tables = {*SERIES_TABLES, *PANEL_TABLES, *of_the_page}
    for pattern in (
        *("report.html", "results/figures/backtest-*"),
        *(f"results/{name}.csv" for name in tables),
        *(f"results/tables/{name}.tex" for name in tables),
    ):
        for stale in folder.glob(pattern):
            stale.unlink()
    write_csv(folder / "scores.csv", result.scores)
    for name, table in result.tables().items():
        write_csv(folder / "results" / f"{name}.csv", table)
    write_atomically(folder / RECORD, json.dumps(result.record, indent=1, default=repr))
