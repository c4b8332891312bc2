import re
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness._util.files import BUILTIN
from tests.studies import csv_files

# Experienced, neutral, young, gap, its interval, gap_ahead. These reference means fill in the
# published months to two decimals, which moves them by up to 0.001.
TABLE = {
    "2021-01": (3.228, 2.737, 2.602, 0.627, 0.562, 0.692, 0.627),
    "2021-04": (4.217, 3.638, 3.383, 0.835, 0.701, 0.969, 1.113),
    "2021-07": (5.612, 5.133, 4.938, 0.673, 0.594, 0.752, 1.347),
    "2021-10": (6.216, 6.184, 5.982, 0.233, 0.155, 0.312, 0.933),
}


def test_the_pilot_gives_its_table_offline(cli, block_sockets):
    block_sockets()
    status, out, _ = cli("run --study pilot --no-report")
    assert status == 0
    assert "not a recording" in " ".join(out.split())
    assert "not real-time" in out
    forecasts = pd.read_csv("runs/pilot/results/forecasts.csv")
    assert " ".join(forecasts) == "model persona vintage rep month value observed"
    means = forecasts.groupby(["vintage", "persona"])["value"].mean()
    gaps = pd.read_csv("runs/pilot/results/gaps.csv").set_index(["model", "vintage"])
    for vintage, row in TABLE.items():
        assert means[vintage].tolist() == pytest.approx(row[:3], abs=0.0015)
        for model in ("pilot-assistant", "all"):
            found = gaps.loc[(model, vintage), ["gap", "ci_low", "ci_high", "gap_ahead"]]
            assert found.tolist() == pytest.approx(row[3:], abs=0.0005)


def test_flags_narrow_the_pilot_and_cannot_widen_it(cli):
    assert cli("run --study pilot --vintage 2021-04 --reps 5 --no-report").status == 0
    assert len(harness.open_run("runs/pilot").answers) == 15
    status, _, err = cli("run --study pilot --vintage 2021-04 --reps 6")
    assert status == 2
    assert "persona experienced, vintage 2021-04, repetition 6" in err


def test_prompts_are_the_pilots_byte_for_byte(cli, shared_data):
    files = sorted((shared_data.parent / "pilot" / "prompts").iterdir())
    assert len(files) == 12
    for path in files:
        vintage, persona = path.stem.split("_")
        out = cli(f"prompt --study pilot --vintage {vintage} --persona {persona}").out
        assert out.encode() == path.read_bytes()


def test_the_recording_holds_the_sixty_answers_unedited(cli, shared_data):
    answers = (shared_data.parent / "pilot" / "answers").as_posix()
    assert (
        cli(f"import {answers} --study pilot --model pilot-assistant --out a --no-report")[0] == 0
    )
    cli("run --study pilot --out b --no-report")
    # Only the time at which each answer was taken in differs.
    ours, theirs = (
        {
            name: re.sub(rb"20\d\d-\d\d-\d\dT[0-9:.+]+", b"", text)
            for name, text in csv_files(run).items()
        }
        for run in "ab"
    )
    assert ours == theirs


@pytest.mark.usefixtures("no_figures")
def test_a_bundled_run_is_never_written_to(cli):
    recorded = BUILTIN / "runs" / "recorded" / "pilot"
    before = {path: path.stat().st_mtime_ns for path in recorded.rglob("*")}
    assert cli(f"run --study pilot --out '{recorded}'").status == 2
    assert cli(f"report '{recorded}'").status == 0
    assert Path("runs/pilot/report.html").is_file()
    assert {path: path.stat().st_mtime_ns for path in recorded.rglob("*")} == before
