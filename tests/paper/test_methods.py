import json
import re
import tomllib

import harness
from harness.report.paper import appendix, references
from tests.paper.exported import HOSTILE, exported, methods, survey, typeset, unexplained
from tests.server import Say
from tests.studies import CLAUDE, GPT, ROOT, log_of, small_study, write


def cited(run):
    return set(re.findall(r"^@\w+\{(.+),", (run.path / "results/references.bib").read_text(), re.M))


def test_the_pilot_is_a_replay_of_pasted_answers_with_its_note(workspace):
    run = exported("pilot")
    text, log = typeset(run, workspace)
    assert "Overfull" not in log
    source = methods(run)
    assert "60 answers replayed from a recording" in source
    assert "pasted in on 2027-01-02, and not obtained by API calls" in source
    assert run.study.model["pilot-assistant"].note in source
    assert "revised data, not real-time" in source
    assert "output tokens" not in source
    assert {"stevanovic2026", "bls-cpi", "malmendier2016", "welch1947"} <= cited(run)
    assert not {"mccracken2016", "cleveland1990", "spf", "diebold1995"} & cited(run)
    for digest in set(run.answers["prompt"]):
        # A page's number can fall between two lines.
        for line in run.prompt(digest).splitlines():
            assert len(line) > 60 or " ".join(line.split()) in text


def test_calls_are_told_as_they_went_and_their_replay_is_no_call(no_report, server):
    def respond(call):
        answer = json.dumps(call.answer())
        served = "gpt-old" if call.serial < 4 else "gpt-new"
        return Say("Not JSON") if call.serial == 1 else Say(answer, served=served)

    server.respond = respond
    study = small_study(f'[model."{GPT}"]', "params = { seed = 7 }", 'cutoff = "2020-06"')
    run = exported(study, concurrency=1)
    text, day = methods(run), log_of()[1]["started"][:10]
    assert re.search(f"6 answers obtained by API calls to 127.0.0.1 (on|between) {day}", text)
    old = (run.answers["served"] == "gpt-old").sum()
    assert f"served as ``gpt-old'' ({old}) and ``gpt-new'' ({6 - old})" in text
    for words in ("seed: 7", "8,000 output", "end in 2020-06", "1 failed attempt (1 not a valid"):
        assert words in text
    assert "replayed" not in text
    copy = methods(exported(None, replay=run.path, out="copy"))
    assert "6 answers replayed from a recording, with no new call" in copy


def test_pooled_models_and_missing_answers(no_report, server):
    harness.run_study(small_study(reps=1), models=["openai:gpt-5"], report=False)
    server.respond = lambda call: Say("", "cut_off") if call.api == "messages" else None
    text = methods(exported(small_study(models=[GPT, CLAUDE], reps=1)))
    assert f"Model ``{CLAUDE}'' gave no valid answer" in text
    assert "``openai:gpt-5'', which are not pooled" in text
    assert "Of 6 answers planned, we have 3.\nThe run is incomplete" in text


def test_scores_bring_their_methods_outcomes_and_columns(no_report, server):
    study = small_study(
        f'[model."{GPT}"]\ncutoff = "2016-06"\n[question.cpi]\nseries = "CUSR0000SA0"',
        'horizons = [0, 1]\nanswer = "quantiles"',
        vintages=["2016-01..2017-06"],
        reps=1,
    )
    run = harness.run_study(study, personas=["neutral"], report=False)
    run.score("last-year", outcomes="2020-01")
    run.report(export=True)
    assert "beside the statistical method ``last-year''" in methods(run)
    assert "Outcomes are from vintage 2020-01" in methods(run)
    assert {"diebold1995", "gneiting2007", "mincer1969", "coibion2015"} <= cited(run)
    assert "spf" not in cited(run)
    assert (run.path / "results/scores_by_cutoff.csv").exists()
    assert not unexplained(run)


def test_seasonal_adjustment_is_told_and_cited(no_report, server):
    months = [(year, month) for year in range(2005, 2022) for month in range(1, 13)]
    rows = (
        f"{y}-{m:02d},{100 * 1.002**n * (1 + (m == 6) / 50)}" for n, (y, m) in enumerate(months)
    )
    write("prices.csv", "\n".join(["date,cpi", *rows]))
    study = write(
        "s.toml",
        f'vintages = ["2021-04"]\nmodels = "{GPT}"\nreps = 1\n[data]\nsource = "own"\n'
        'target = "cpi"\ntarget_label = "CPI inflation"\nadjusted = false\n'
        'own.cpi = { path = "prices.csv" }',
    )
    run = exported(study)
    assert "adjusted by STL, on the data up to 2021-03" in methods(run)
    assert "no seasonal adjustment" not in methods(run)
    assert "cleveland1990" in cited(run)
    assert "bls-cpi" not in cited(run)


def test_a_large_experiment_with_hostile_text_compiles_without_natbib(no_report, server, workspace):
    people = "id,town\n" + "".join(f"{HOSTILE[:30]}{n},{HOSTILE} {n}\n" for n in range(20))
    hostile, endless = json.dumps(HOSTILE, ensure_ascii=False), "W" * 20_000
    study = survey(
        people,
        'text = "You live in {{ town }}."\nsample = 15',
        f'[[turn]]\nname = "prior"\nask = ["q"]\n'
        f'[[turn]]\nname = {hostile}\ntext = "{{{{ values.news }}}}"\nask = ["q"]\n'
        f'[variants.quiet]\nvalues.news = "{endless} THE END"\n'
        f"[variants.{hostile}]\nvalues.news = {hostile}\n"
        f'[model."{GPT}"]\nnote = {hostile}',
        top='control = "quiet"\nsystem = ["persona"]\nassign = "random"\nseed = 3',
    )
    run = exported(study)
    text, log = typeset(run, workspace, natbib=False)
    assert "Missing character" not in log
    assert r"You live in \input{x} $x$ 100% #1 a_b ^~ & } { [U+65E5]" in text
    assert f"15 distinct conversations. Only {appendix.MAX_SHOWN} are shown" in text
    assert len(re.findall(r"Prompt \d+:", text)) == appendix.MAX_SHOWN
    assert "Left out here" in text
    assert "THE END" in text
    source = methods(run)
    for words in ("15 respondents", "random sample", "2 turns", "at random (seed 3)", "no table"):
        assert words in source
    assert "outcome" not in source
    assert cited(run) == {"holm1979", "huber1964", "lin2013", "persona-harness"}


def test_every_reference_can_be_cited_and_the_citation_file_is_current():
    package = ROOT / "harness/report/paper"
    code = "".join(path.read_text("utf-8") for path in package.glob("*.py"))
    keys = re.findall(r"^@\w+\{(.+),", (package / "references.bib").read_text("ascii"), re.M)
    assert set(re.findall(r'"([a-z]+[12]\d{3})"', code)) <= set(keys)
    assert references.bibliography(keys).count("@") == len(keys)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
