"""`harness export` and `import`."""

from pathlib import Path
from typing import Any

import click

from harness._util.output import printable, tell
from harness.cli.data import data_dir_option
from harness.cli.options import design_options, no_report_option, out_option, study_option

_label_option = click.option(
    "--model",
    default="chat",
    show_default=True,
    metavar="LABEL",
    help="What to call the chat window's model in the results.",
)


@click.command()
@study_option
@design_options
@_label_option
@out_option
@data_dir_option
def export(study: str | None, **design: Any) -> None:
    """Write the pending prompts, to paste into a chat window."""
    from harness import export_prompts

    exported = export_prompts(study, **design)
    for path in exported.prompts:
        click.echo(printable(str(path)))
    tell(
        f"Paste each of these {len(exported.prompts)} prompts into a fresh conversation, in this "
        f"order, and its answer into the file of the same name in {exported.answers}. Then run "
        "`import` with the same --study, --model and --out."
        if exported.prompts
        else "Every prompt has its answer already."
    )


@click.command("import")
@click.argument("paths", nargs=-1, metavar="[FILE|DIR]...", type=click.Path(path_type=Path))
@study_option
@_label_option
@out_option
@no_report_option
@data_dir_option
def import_(paths: tuple[Path, ...], study: str | None, no_report: bool, **where: Any) -> int:
    """Take pasted answers in, from files named VINTAGE_PERSONA_REP.txt."""
    from harness import import_answers
    from harness.report.terminal import results_text

    imported = import_answers(paths, study, **where, report=not no_report)
    click.echo(results_text(imported.run, benchmark=not no_report))
    tell(f"Took {imported.added} new answers into {imported.run.path}.")
    for line in imported.rejected or imported.run.problems:
        tell(line)
    return 2 if imported.rejected else 0 if imported.run.complete else 1
