"""The `harness` program, and its exit status: 0 complete, 1 incomplete, 2 bad input."""

import gc
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from harness._util.errors import HarnessError, InputError
from harness._util.output import tell
from harness.cli.backtest import backtest
from harness.cli.compare import compare
from harness.cli.data import data
from harness.cli.pasting import export, import_
from harness.cli.plan import plan
from harness.cli.replicate import replicate
from harness.cli.run import drop, report, run, status
from harness.cli.score import score
from harness.cli.study import init, prompt


@click.group(
    commands=[
        *(run, plan, score, report, status, drop, prompt, export, import_, init),
        *(compare, backtest, replicate, data),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="persona-harness")
def harness() -> None:
    """LLM persona experiments in forecasting. To start, with no key: run --study pilot"""


def invoke(arguments: Sequence[str] | None = None) -> int:
    try:
        return harness.main(arguments, prog_name="harness", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        tell(error.format_message())
        return 2
    except click.ClickException as error:
        return _fail(error.format_message(), 2)
    except click.Abort:
        return _fail("Interrupted.", 1)
    except HarnessError as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 1)


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output that is piped on Windows has a code page without Greek letters.
        sys.stdout.reconfigure(errors="replace")
    # Imports make half a million lasting objects and calls leave no cycles, so scans find little.
    gc.set_threshold(1_000_000, 20, 100)
    exit_status = invoke()
    gc.freeze()
    sys.exit(exit_status)


def _fail(message: str, exit_status: int) -> int:
    tell("Error: " + " ".join(message.splitlines()))
    return exit_status
