"""`harness replicate`."""

from math import isnan
from pathlib import Path
from typing import Any

import click

from harness._util.errors import HarnessError
from harness._util.output import printable
from harness.cli.data import data_dir_option
from harness.cli.method_options import worker_options


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="runs/replication",
    show_default=True,
    metavar="DIR",
)
@click.option("--run", metavar="RUN", help="A run to set beside the paper's persona gaps.")
@click.option(
    "--ml",
    type=click.Choice(["none", "main", "all"]),
    default="main",
    show_default=True,
    help="The slow machine-learning fits, which are cached: main is the CPI from January 2021, "
    "and all adds 15 more sets, for later vintages and other indexes.",
)
@click.option(
    "--outcomes",
    default="2026-02",
    show_default=True,
    metavar="YYYY-MM",
    help="The vintage that realized inflation comes from.",
)
@click.option("--series", multiple=True, metavar="ID|FILE", help="Another price index. Repeatable.")
@click.option("--export", is_flag=True, help="Also write PDF, PNG and LaTeX files.")
@data_dir_option
@worker_options
def replicate(**options: Any) -> None:
    """Write the paper's tables and figures, with each published value beside ours."""
    from harness.replicate.paper import replicate as run_exercises
    from harness.replicate.scorecard import DEPENDS, in_words, span, summary

    result = run_exercises(**options)
    computed = in_words(result.scorecard.dropna(subset="ours"))
    for topic, rows in computed.groupby("topic", sort=False):
        click.echo(f"{topic}\n{'paper':>12}{'ours':>8}")
        for row in rows.to_dict("records"):
            verdict = "depends" if row["verdict"] == DEPENDS else row["verdict"]
            line = f"{row['paper']:>12}{row['ours']:>8}  {verdict:8} {row['figure']}"
            if row["unit"] not in ("yes or no", "count"):
                line += f", {row['unit']}"
            if not isnan(row["low"]):
                line += f" (choices give {span(row['low'], row['high'])})"
            click.echo(line)
        click.echo()
    lines = [summary(result.scorecard), *result.caveats]
    for what, reason, command in result.not_run.itertuples(index=False):
        said = f"Not run: {what}. {reason}"
        lines.append(f"{said} Use `{command}`." if command else said)
    click.echo(printable("\n".join([*lines, f"Report: {result.report}"])))
    if not result.has_main_result:
        raise HarnessError("The main forecasts were not run.")
