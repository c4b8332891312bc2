"""VADER's scores are kept and shared among cores, and are the same whatever happens to the file."""

import math
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from analysis.text import vader
from harness import tone
from harness.indicators import text_indicators
from harness.tone import vader_scores
from tests.report.simulated import simulate

TEXTS = [f"Growth is {'very ' * (n % 3)}good. It isn’t safe{'!' * (n % 5)} {n}" for n in range(40)]
RIGHT = [vader.vader_score(text) for text in TEXTS]


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / tone.FILE


@pytest.fixture
def scored(file, monkeypatch):
    """The texts that this process scores."""
    seen, score = [], vader.vader_score
    monkeypatch.setattr(vader, "vader_score", lambda text: seen.append(text) or score(text))
    return seen


def test_no_text_is_scored_twice(scored):
    assert vader_scores(TEXTS[:30] * 2) == RIGHT[:30] * 2
    assert vader_scores(TEXTS) == RIGHT
    assert scored == TEXTS


def test_a_run_uses_the_kept_scores(scored, tmp_path):
    run = simulate(
        tmp_path / "run", reasoning=lambda trial: TEXTS[trial.rep - 1], vintages=["2021-01"]
    )
    for _ in range(2):
        assert text_indicators(run).answers["vader"].tolist() == RIGHT[:3] * 3
    assert scored == TEXTS[:3]


def test_an_empty_text_and_half_an_emoji_are_kept_too(scored):
    for _ in range(2):
        empty, broken = vader_scores(["", "good \ud83d"])
        assert math.isnan(empty)
        assert broken == 0.4404
    assert len(scored) == 2


def test_another_version_of_the_scorer_scores_again(scored, monkeypatch, tmp_path):
    vader_scores(TEXTS)
    (edited := tmp_path / "vader.py").write_text("# Another rule.")
    monkeypatch.setattr(vader, "__file__", str(edited))
    monkeypatch.setattr(tone, "_SCORER", tone._scorer())
    vader_scores(TEXTS)
    assert scored == TEXTS * 2


def test_a_changed_digit_is_noticed(scored, file):
    vader_scores(TEXTS)
    digits = repr(RIGHT[0]).encode()
    file.write_bytes(file.read_bytes().replace(digits, b"9" * len(digits)))
    assert vader_scores(TEXTS) == RIGHT
    assert len(TEXTS) < len(scored) < 2 * len(TEXTS)


def test_damage_anywhere_changes_no_score(file):
    vader_scores(TEXTS)
    whole, dice = file.read_bytes(), random.Random(0)
    used = [place for place, byte in enumerate(whole) if byte]
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[dice.choice(used)] = dice.randrange(256)
        file.write_bytes(damaged)
        assert vader_scores(TEXTS) == RIGHT


def test_a_file_that_is_no_database_is_replaced(scored, file):
    file.parent.mkdir()
    file.write_text("Not a database. " * 100)
    assert vader_scores(TEXTS) == vader_scores(TEXTS) == RIGHT
    assert scored == TEXTS


def test_a_cache_that_cannot_be_written_costs_only_time(file):
    file.parent.write_text("A file, where the folder should be.")
    assert vader_scores(TEXTS) == RIGHT


def test_a_cache_that_another_process_is_writing_is_read_and_left_alone(scored, file):
    vader_scores(TEXTS[:30])
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert vader_scores(TEXTS) == RIGHT
    assert scored == TEXTS


def test_several_reports_can_share_the_cache(file, monkeypatch):
    monkeypatch.setattr(tone, "_BATCH", 4)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(vader_scores, [TEXTS] * 4)) == [RIGHT] * 4


def test_workers_that_cannot_start_leave_the_work_to_this_process(scored, monkeypatch):
    def refuse(jobs):
        raise OSError("No more processes.")

    monkeypatch.setattr(tone, "WORTH_WORKERS_CHARACTERS", 1)
    monkeypatch.setattr(tone, "workers", refuse)
    assert vader_scores(TEXTS) == RIGHT


@pytest.mark.slow
def test_workers_score_for_a_script_without_a_main_guard(file, tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import joblib\nfrom harness import tone\n"
        "joblib.cpu_count = lambda: 2\n"
        "tone.WORTH_WORKERS_CHARACTERS, tone._BATCH, tone.vader = 1, 10, None\n"
        f"print(tone.vader_scores({TEXTS!a}))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == (f"{RIGHT}\n", "")
