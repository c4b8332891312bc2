"""The installed package, away from the checkout and without the development tools."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests.studies import GPT, write

PYTHON = os.environ.get("HARNESS_INSTALLED_PYTHON")
pytestmark = pytest.mark.skipif(
    not PYTHON, reason="set HARNESS_INSTALLED_PYTHON to an interpreter that has the wheel"
)


def run(*command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_new_users_first_steps_among_files_of_their_own(server):
    """The next test begins in an empty folder."""
    write("analysis.py", "raise SystemExit('the wrong analysis')")
    write("prompts/notes.txt", "Mine.")
    module = [PYTHON, "-m", "harness"]
    script = [Path(PYTHON).with_name("harness")]
    assert "0.835" in run(*module, "run", "--study", "pilot")
    study = Path(run(*script, "init").strip())
    study.write_text(study.read_text("utf-8").replace('"paper"', '"pilot"'), "utf-8")
    run(*module, "run", "--study", "my-study", "--model", GPT, "--reps", "1", "--no-report")
    assert server.count == 12
    assert Path(run(*script, "report", "runs/my-study").strip()).stat().st_size > 10_000
    run(*script, "init", "example", "--study", "shocks")
    assert "price of oil" in run(*script, "prompt", "--study", "example")
    assert "arma" in run(*module, "compare", "--source", "bls", "--vintage", "2021-01")
    run(*module, "backtest", "--source", "bls", "--from", "2019-01", "--to", "2019-06")


def test_the_papers_command_and_a_second_run_that_makes_no_call(server, shared_data, monkeypatch):
    server.refuse_reasoning = True
    monkeypatch.setenv("HARNESS_DATA", str(shared_data))
    command = [PYTHON, "-m", "harness", "run", "--vintage", "2021-04", "--reps", "5"]
    assert "30 of 30 trials answered" in run(*command)
    assert Counter(call.api for call in server.calls) == {"messages": 15, "chat": 15}
    assert Path("runs/paper/report.html").is_file()
    run(*command, "--no-report")
    assert server.count == 30
