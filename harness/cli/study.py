"""`harness init` and `prompt`."""

import shlex
import sys
from pathlib import Path

import click

from harness._util.output import printable, tell
from harness.cli.data import data_dir_option
from harness.cli.options import study_option


@click.command()
@click.argument("folder", default="my-study", type=click.Path(path_type=Path))
@click.option("--study", metavar="NAME", help="A built-in study or an example to start from.")
def init(folder: Path, study: str | None) -> None:
    """Write a study folder to edit (default: my-study)."""
    from harness import init_study, load_study
    from harness.api.starter import files_to_bring

    path = init_study(folder, study)
    click.echo(printable(str(path)))
    for missing in files_to_bring(load_study(path)):
        tell(f"You must bring {missing.name}. Put it in {missing.parent}.")
    tell(f"Edit it, then: python -m harness run --study {shlex.quote(str(folder))} --dry-run")


@click.command()
@study_option
@click.option("--vintage", metavar="YYYY-MM", help="Default: the study's first.")
@click.option("--persona", metavar="NAME", help="Default: the study's first.")
@click.option("--variant", metavar="NAME", help="Default: the study's first.")
@data_dir_option
def prompt(
    study: str | None,
    vintage: str | None,
    persona: str | None,
    variant: str | None,
    data_dir: Path | None,
) -> None:
    """Print one prompt, exactly as it would be sent."""
    from harness import render_prompt

    text = render_prompt(study, vintage, persona, variant, data_dir=data_dir)
    # Bytes, so that a file made from this output has the prompt's own line ends and encoding.
    click.echo(printable(text) if sys.stdout.isatty() else text.encode(), nl=False)
