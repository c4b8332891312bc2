"""The designs in examples/, run small on the publishers' files against a loopback server."""

import shutil

import pandas as pd
import pytest

import harness
from tests.manual import PAGES, blocks, read
from tests.studies import ROOT

# For each: its limit in lines, the vintage to run, and the calls that it then takes.
DESIGNS = {
    "dated-forecasts": (40, "2021Q2", 5),
    "memorization": (40, "2021Q2", 2),
    "live": (40, "latest", 5),
    "synthetic-panel": (60, "2021Q2", 8),
    "random-arms": (60, "2021-10", 2 * 24),
    "repeated-waves": (60, "2021-10", 4 * 24),
    "news": (60, "2021-04", 1),
    "policy-statement": (60, "2021Q2", 5),
    "attitudes": (60, "2021-10", 24),
    "twins": (70, "2016-11", 24),
    "few-real-answers": (70, "2021-04", 60),
    "shocks": (70, "2019-10", 2 * 3 * 16),
}
# Each is run by the tests of its own kind of design.
ELSEWHERE = {"conjoint": 70, "memory-panel": 70, "committee": 70}
# What docs/designs.md and docs/live.md score them against.
BENCHMARKS = dict.fromkeys(("memorization", "live"), "--against arma") | dict.fromkeys(
    ("dated-forecasts", "synthetic-panel", "policy-statement"), "--against spf --against arma"
)
OPENINGS = {
    "twins": ["bias", "total variation", "correlation"],
    "few-real-answers": ["For people", "real answers"],
    "shocks": ["turn “oil” less turn “baseline”", "the group “expert”", "model-labelled"],
}


def test_every_example_is_here_and_in_the_manual():
    manual = "".join(map(read, PAGES))
    limits = {name: limit for name, (limit, *_) in DESIGNS.items()} | ELSEWHERE
    files = {path.stem: path.read_text("utf-8") for path in ROOT.glob("examples/*.toml")}
    assert files.keys() == limits.keys()
    for name, text in files.items():
        assert len(text.splitlines()) <= limits[name]
        assert text in manual or f"(../examples/{name}.toml)" in manual
        shown = [
            block for page in PAGES for _, title, block in blocks(page) if title == f"{name}.toml"
        ]
        assert all(block == text for block in shown)


@pytest.mark.parametrize("name", DESIGNS)
def test_an_example_runs(cli, server, shared_data, all_vintages_and_more, monkeypatch, name):
    assert cli(f"init . --study {name}").status == 0
    for path in ("households/SCE-Oct-2021.csv", "fomc/fomc_statements.csv"):
        shutil.copy(shared_data / path, ".")
    shutil.copy(shared_data / "twins/anes_gpt3_2016.csv", "anes.csv")
    if name == "few-real-answers":
        panel = pd.read_csv(shared_data / "households/sce_panel.csv.gz", usecols=range(13))
        panel = panel.query("202004 <= wid <= 202104")
        unasked = (panel["wid"] == 202104) & (panel["userid"] % 2 == 0)
        panel.assign(inflation=panel["inflation"].mask(unasked)).to_csv("panel.csv", index=False)
    monkeypatch.setenv("HARNESS_DATA", str(all_vintages_and_more))
    study = harness.load_study("study.toml", name=name)
    if study.population and study.population.sample:
        study = study.changed(population={"sample": 60 if name == "few-real-answers" else 24})
    server.respond = lambda call: call.answer(lambda _: 0.5 + call.serial % 5 / 10)
    _, vintage, calls = DESIGNS[name]
    run = harness.run_study(study, vintages=vintage, report=False)
    assert (run.complete, server.count) == (True, calls)
    assert set(run.responses["question"]) == set(study.questions)
    if name in BENCHMARKS:
        assert cli(f"score runs/{name} {BENCHMARKS[name]}").status == 0
    page = run.report().read_text("utf-8")
    opening = page[: page.index("</section>")]
    assert not [words for words in OPENINGS.get(name, ()) if words not in opening]
