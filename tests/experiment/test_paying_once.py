"""No edit, upgrade, move or sync tool makes a user pay twice, and results hold what was named."""

import json
import math
import re
import shutil
from pathlib import Path

import pytest

import harness
from harness._util.files import BUILTIN
from harness.study.wording import BUILT_IN
from tests.server import Say
from tests.studies import CLAUDE, GPT, log_of, small_study, write

pytestmark = pytest.mark.usefixtures("no_results")

RUN = "run --study s.toml --no-report"
CHEAP = "openai:gpt-6-luna"
LOG = Path("runs/s/calls.jsonl")


def by_persona(call, young=3.0, gap=0.75):
    return call.answer(young + gap * ("1970" in call.prompt) + call.serial % 2 * 1e-9)


def pooled_gap(run="runs/s"):
    return harness.open_run(run).gaps.query("model == 'all'")["gap_ahead"].item()


def test_new_folders_ask_for_an_explanation_and_the_recording_keeps_its_prompts(cli, server):
    small_study(models=["pilot-assistant", GPT], reps=1)
    assert cli(RUN).status == 0
    assert server.count == 3
    for call in server.calls:
        assert list(call.schema["properties"]) == ["explanation", "forecast"]
        assert "reasoning" not in call.prompt
    run = harness.open_run("runs/s")
    assert run.answers["reasoning"].str.len().min() > 10
    assert len(run.answers) == 6
    exported = harness.export_prompts("pilot", vintages="2021-04", reps=1)
    assert '{"explanation": ' in exported.prompts[0].read_text("utf-8")


def test_a_folder_keeps_its_wording_through_an_upgrade(cli, server):
    small_study(reps=1)
    cli(RUN)
    # As if the folder had begun with another template, and other text for a persona.
    shutil.copytree("runs/s/templates", "runs/older/templates")
    Path("runs/older/calls.jsonl").touch()
    write("runs/older/templates/prompts/persona.j2", "Older: {{ persona }}")
    write("runs/older/templates/personas/young.toml", 'text = "Younger."')
    err = cli(f"{RUN} --out runs/older").err
    assert "newer wording for prompts/persona.j2, personas/young.toml" in err
    assert sum(call.prompt.endswith("Older: Younger.\n") for call in server.calls) == 1
    assert (cli(f"{RUN} --out runs/older").status, server.count) == (0, 6)


def test_every_built_in_template_and_persona_is_kept():
    for kind, names in BUILT_IN.items():
        assert sorted(path.stem for path in (BUILTIN / kind).iterdir()) == sorted(names)


def test_an_edit_is_bought_only_with_consent_in_every_vintage(cli, server, monkeypatch):
    small_study(vintages=["2021-04", "2021-07"])
    cli(RUN)
    manifest = Path("runs/s/manifest.json").read_bytes()
    write("personas/young.toml", 'text = "Edited."')
    assert "4 answers were paid for before" in cli(f"{RUN} --dry-run").err
    status, _, err = cli(RUN)
    assert (status, server.count) == (1, 12)
    assert re.search(r"4 answers were paid .* cost of \$0\.0\d \(worst case: \$0\.\d\d.*--yes", err)
    assert Path("runs/s/manifest.json").read_bytes() == manifest
    harness.run_study("s.toml", vintages="2021-04", report=False, yes=True)
    assert (cli(RUN).status, server.count) == (1, 14)

    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    for reply, expected in (("n", (1, 14)), ("y", (0, 16))):
        monkeypatch.setattr("click.termui.visible_prompt_func", lambda _, reply=reply: reply)
        assert (cli(RUN).status, server.count) == expected


def test_answers_known_to_be_invalid_are_asked_again_without_a_question(cli, server):
    small_study(reps=1)
    server.respond = lambda call: Say("No numbers.")
    assert cli(RUN).status == 1
    server.respond = lambda call: None
    assert cli(RUN).status == 0


def test_a_study_finds_its_folder_from_anywhere(cli, server, monkeypatch, workspace):
    Path("project/mine").mkdir(parents=True)
    Path("project/work").mkdir()
    small_study(reps=1).rename("project/mine/study.toml")
    monkeypatch.chdir("project/work")
    cli("run --study ../mine --no-report")
    assert len(log_of("runs/mine")) == 3
    monkeypatch.chdir(workspace)
    monkeypatch.chdir(Path("project").rename("moved") / "mine")
    assert cli("run --study study.toml --no-report").status == 0
    assert cli("run --no-report").status == 0
    assert server.count == 3
    assert not Path("runs").exists()


def test_a_renamed_study_folder_keeps_its_run_and_a_copy_starts_its_own(cli, server):
    small_study(reps=1).rename(write("mine/study.toml", ""))
    cli("run --study mine --no-report")
    Path("mine").rename("renamed")
    assert (cli("run --study renamed --no-report").status, server.count) == (0, 3)
    Path("renamed").rename("mine")
    shutil.copytree("mine", "copy")
    cli("run --study copy --no-report")
    assert len(log_of("runs/copy")) == 3


def test_a_study_keeps_its_folder_beside_another_of_the_same_name(cli, server, monkeypatch):
    for place in ("us", "de"):
        small_study(reps=1).rename(write(f"{place}/s.toml", ""))
    with monkeypatch.context() as patch:
        patch.chdir("us")
        cli(RUN)
    cli("run --study de/s.toml --no-report --vintage 2021-07")
    assert (cli("run --study us/s.toml --no-report").status, server.count) == (0, 6)


def test_two_studies_in_one_folder_keep_each_others_personas(cli, server):
    for name in ("young", "neutral"):
        small_study(f'personas = "{name}"', reps=1).rename(f"{name}.toml")
        cli(f"run --study {name}.toml --out both --no-report")
    assert len(harness.open_run("both").answers) == 2


def test_a_bare_run_takes_the_study_beside_it(cli, server):
    small_study(reps=1).rename("study.toml")
    assert (cli("run --no-report").status, server.count) == (0, 3)


@pytest.mark.parametrize(
    "name", ["calls (conflicted copy 2027-01-02).jsonl", "calls.sync-conflict-1.jsonl"]
)
def test_a_conflicted_copy_is_merged(cli, server, name):
    small_study()
    cli(RUN)
    lines = LOG.read_bytes().splitlines(keepends=True)
    LOG.write_bytes(b"".join(lines[:2]))
    LOG.with_name(name).write_bytes(b"".join(lines[1:]).replace(b"\n", b"\r\n"))
    spent = harness.open_run("runs/s").spent
    assert "4 lines that were only in a copy" in cli(RUN).err
    assert (LOG.read_bytes(), server.count) == (b"".join(lines), 6)
    assert harness.open_run("runs/s").spent == spent


def test_a_log_that_was_rolled_back_stops_the_run(cli, server):
    small_study()
    cli(RUN)
    LOG.write_bytes(b"".join(LOG.read_bytes().splitlines(keepends=True)[:2]))
    status, _, err = cli(RUN)
    assert (status, server.count) == (1, 6)
    assert "has lost 4 lines" in err
    assert (cli(f"{RUN} --yes").status, server.count) == (0, 10)
    assert cli(f"{RUN} --reps 3").status == 0


def test_a_log_replaced_during_a_run_loses_nothing(cli, server):
    def replace_log(call):
        if call.serial == 4:
            first = LOG.read_bytes().splitlines(keepends=True)[0]
            write("synced", first.decode()).replace(LOG)

    small_study()
    server.respond = replace_log
    cli(f"{RUN} --concurrency 1")
    assert (cli(RUN).status, server.count, len(log_of())) == (0, 6, 6)


@pytest.mark.with_results
@pytest.mark.usefixtures("no_figures")
def test_a_smoke_test_does_not_stay_in_the_pool(cli, server):
    server.respond = lambda c: by_persona(c, gap=-1.25 if "luna" in c.body["model"] else 0.75)
    small_study(models=[GPT, CLAUDE])
    cli(f"{RUN} --model {CHEAP}")
    assert pooled_gap() == pytest.approx(-1.25)
    assert f"cover {GPT}, {CLAUDE}." in " ".join(cli("run --study s.toml").out.split())
    cli(f"{RUN} --model {GPT} --reps 3")
    cli(f"{RUN} --model {CHEAP}")
    run = harness.open_run("runs/s")
    assert pooled_gap() == pytest.approx(0.75)
    assert run.gaps["models"].tolist() == [1, 1, 1, 2]
    assert run.means.query("model == 'all'")["models"].eq(2).all()
    assert set(run.diagnostics.tests["model"]) == {GPT, CLAUDE, "all"}
    cli(f"{RUN} --model {GPT} --model {CHEAP}")
    assert pooled_gap() == pytest.approx(-0.25)


@pytest.mark.with_results
def test_a_persona_removed_from_the_study_leaves_the_results_and_comes_back_free(cli, server):
    def personas_after(command):
        cli(command)
        return set(harness.open_run("runs/s").answers["persona"])

    small_study(reps=1, vintages=["2021-04", "2021-07"])
    cli(RUN)
    cli(f"{RUN} --persona keywords-only")
    small_study('personas = ["experienced", "young"]', reps=1)
    assert personas_after(RUN) == {"experienced", "young", "keywords-only"}
    small_study(reps=1)
    assert "neutral" in personas_after(RUN)
    assert server.count == len(log_of()) == 8


@pytest.mark.with_results
def test_trials_that_were_never_asked_can_be_dropped(cli, server):
    small_study()
    cli(f"{RUN} --reps 500 --max-cost 0.2 --concurrency 1")
    bought = server.count
    assert 6 < bought < 100
    assert cli("status runs/s").status == 1
    assert f"Dropped {1500 - bought:,} trials" in cli("drop runs/s").out
    assert (cli("status runs/s").status, cli(RUN).status, server.count) == (0, 0, bought)
    assert len(harness.open_run("runs/s").answers) == bought


def test_an_index_level_is_no_forecast_of_inflation(cli, server):
    server.respond = lambda call: call.answer(265) if call.serial == 1 else by_persona(call)
    small_study()
    assert (cli(RUN).status, server.count) == (0, 7)
    assert pooled_gap() == pytest.approx(0.75)
    assert harness.open_run("runs/s").cells["malformed"].sum() == 1


def test_high_inflation_is_a_forecast_where_the_history_has_it(cli, server):
    growth = [1.02 + 0.2 * (i % 17) / 17 for i in range(75)]
    levels = [100 * math.prod(growth[:i]) for i in range(75)]
    rows = [f"{2015 + i // 12}-{i % 12 + 1:02d},{level}" for i, level in enumerate(levels)]
    write("p.csv", "\n".join(["month,P", *rows]))
    data = '[data]\nsource = "own"\ntarget = "p"\ntarget_label = "prices"\nown.p.path = "p.csv"'
    write("s.toml", f'vintages = "2021-04"\nreps = 1\nmodels = "{GPT}"\n{data}')
    server.respond = lambda call: call.answer(265)
    assert (cli(RUN).status, server.count) == (0, 3)


def test_latest_outcomes_say_when_they_move_and_never_go_back(cli, server, shared_data):
    def run_with(*vintages):
        shutil.rmtree("d", ignore_errors=True)
        Path("d/fred-md").mkdir(parents=True)
        for name in ("2021-04", *vintages):
            shutil.copy(shared_data / f"fred-md/{name}.csv", "d/fred-md")
        err = cli(f"{RUN} --data-dir d").err
        return err, harness.open_run("runs/s").errors["outcome"].iloc[0]

    write("s.toml", f'vintages = "2021-04"\nreps = 1\nmodels = "{GPT}"')
    assert run_with("2022-01")[1] == pytest.approx(6.88, abs=0.005)
    err, outcome = run_with("2026-02")
    assert "move from vintage 2022-01 to 2026-02" in err
    assert outcome == pytest.approx(6.93, abs=0.005)
    err, kept = run_with()
    assert "stay those of vintage 2026-02" in err
    assert kept == outcome
    manifest = json.loads(Path("runs/s/manifest.json").read_text("utf-8"))
    assert manifest["outcomes"]["inflation"]["vintage"] == "2026-02"
