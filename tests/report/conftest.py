from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import run_study
from tests.report.conversing import converse
from tests.report.pages import RISKY
from tests.report.simulated import simulate


@pytest.fixture(scope="session")
def pilot(tmp_path_factory):
    return run_study("pilot", out=tmp_path_factory.mktemp("pilot"))


@pytest.fixture(scope="session")
def conversing(tmp_path_factory):
    # A server cannot start in a thread that holds Playwright's event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(converse, tmp_path_factory.mktemp("conversing")).result()


@pytest.fixture(scope="session")
def risky_run(tmp_path_factory):
    """Personas, models and reasoning made of text that some output could take for an order."""
    run = simulate(
        tmp_path_factory.mktemp("risky-run"),
        reasoning=lambda trial: f"😀 </script><!-- {' '.join(RISKY)} Volcker {trial.cell.model}",
        personas=RISKY,
        persona={name: {"text": f"You are {name}.", "career_start": "1980-01"} for name in RISKY},
        gap=RISKY[:2],
        models=RISKY[1:3],
        vintages=["2021-04"],
        reps=2,
    )
    run.report(export=True)
    return run
