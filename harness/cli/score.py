"""`harness score`."""

from pathlib import Path

import click

from harness._util.output import printable, table_text, tell
from harness.cli.data import data_dir_option

_COLUMNS = {
    "question": "question",
    "horizon": "horizon",
    "sample": "cutoff",
    "name": "forecaster",
    "n": "n",
    "rmse": "RMSE",
    "bias": "bias",
    "relative_rmse": "relative",
    "p_value": "p",
    "wins": "wins",
    "crps": "CRPS",
    "rps": "RPS",
}


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--against",
    multiple=True,
    metavar="NAME|FILE",
    help="A benchmark: spf, a method of `compare`, or a file of forecasts. Repeat for several; the "
    "ratios are to the first. By default, spf where it applies, arma and no-change.",
)
@click.option(
    "--outcomes",
    metavar="YYYY-MM|latest|first-release",
    help="The edition of the data to score against. By default, the study's.",
)
@data_dir_option
def score(
    path: Path, against: tuple[str, ...], outcomes: str | None, data_dir: Path | None
) -> None:
    """Score a run's forecasts beside surveys, statistical methods and your own benchmarks."""
    import textwrap

    import harness
    from harness.report.score_findings import findings, leading
    from harness.store.folder import RunFolder

    if RunFolder.find(path).is_recording:
        tell(f"{path} is never written to, so a replay of it is scored.")
        run = harness.run_study(replay=path, report=False)
    else:
        run = harness.open_run(path)
    run.score(against, outcomes, data_dir)
    scores = run.scoreboard
    assert scores is not None
    for table in (scores.board.scores, scores.board.by_cutoff):
        if len(rows := leading(scores.board, table).dropna(axis="columns", how="all")):
            shown = rows.filter(list(_COLUMNS)).rename(columns=_COLUMNS)
            click.echo(table_text(shown, digits=3) + "\n")
    said = [*findings(scores.board), *(f"Note: {note}" for note in scores.notes)]
    click.echo(printable("\n\n".join(textwrap.fill(text, 100) for text in said)))
    page = run.path / "report.html"
    tell(f"The tests behind the verdicts: {run.path / 'results' / 'estimates.csv'}")
    tell(f"Scores, with a row for each persona: {run.path / 'results' / 'scores.csv'}")
    tell(f"Report: {page}" if page.exists() else f"For figures: harness report {run.path}")
