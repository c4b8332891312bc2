"""Study, persona and template files: what they give, and what a mistake in them says."""

import math
import re
from pathlib import Path

import pytest

import harness
from harness._util.files import BUILTIN
from harness.data import DataFolder
from tests.studies import GPT, small_study, write


def own_persona(text):
    return lambda: write("personas/young.toml", text)


@pytest.mark.parametrize(
    ("prepare", "flags", "cause"),
    [
        (None, "--vintage 2021-13", "2021-13"),
        (None, "--vintage 2035-01", "2035-01"),
        (None, "--vintage 2001-01", "starts work in 2005-01"),
        (None, "--persona yuong", "Did you mean 'young'"),
        (None, "--model gpt", "Unknown model"),
        (None, "--model opnai:gpt", "Did you mean 'openai'"),
        (None, "--model openai:no-such-model", "price of openai:no-such-model is unknown"),
        (None, "--reps 0", "--reps"),
        (None, "--reps 999999", "limits"),
        (None, "--concurrency 0", "concurrency"),
        (None, "--max-cost nan", "cap"),
        (None, "--replay nowhere", "nowhere"),
        (None, "--study ~Documents/mine", "~Documents/mine"),
        (None, "--study papre", "Did you mean 'paper'"),
        (lambda: small_study("horizen = 3"), "", "Did you mean 'horizon'"),
        (lambda: small_study("horizon = 2021-04"), "", "line 5"),
        (lambda: small_study('gap = ["experienced", "yong"]'), "", "yong"),
        (lambda: small_study("[data]", 'target = "CUSR0000SAH1"'), "", "target_label"),
        (lambda: small_study(f'[model."{GPT}"]', "params = { n = 9 }"), "", "'n' cannot"),
        (lambda: small_study("[model.x]", 'base_url = "http://u:p@h"'), "", "password"),
        (lambda: small_study("[variants.a]", "[variants.b]"), "", "very same request"),
        (lambda: small_study("[variants.a]", "wording = 9"), "", "no wording 9"),
        (lambda: small_study("[data]\nreps = 3"), "", "belongs under another heading"),
        (own_persona('txet = "You"'), "", "Did you mean 'text'"),
        (own_persona('text = " "'), "", "text"),
        (lambda: write("prompts/persona.j2", "\n{{ persna }}"), "", "persona.j2, line 2"),
        (lambda: write("prompts/persona.j2", "{% if %}"), "", "persona.j2, line 1"),
        (lambda: write("prompts/persona.j2", "Nobody."), "", "very same request"),
        (lambda: write("prompts/data.j2", "{{ persona }}"), "", "'persona' is undefined"),
        (lambda: write("prompts/data.j2", "{{ today.__class__ }}"), "", "unsafe"),
        (
            lambda: write("vintages/fred-md/2021-04.csv", "<!DOCTYPE html><html></html>"),
            "--study paper --vintage 2021-04",
            "2021-04.csv",
        ),
    ],
)
def test_bad_input_gets_one_line_before_any_call(cli, server, prepare, flags, cause):
    small_study()
    if prepare:
        prepare()
    status, out, err = cli(f"run --study s.toml {flags}")
    assert (status, out, server.count) == (2, "", 0)
    assert cause in err
    assert err.count("\n") == 1
    assert not Path("runs").exists()


def test_windows_line_ends_and_a_byte_order_mark_leave_the_prompt_as_it_was(workspace):
    clean = harness.render_prompt("pilot")
    for path in (
        *BUILTIN.glob("prompts/*"),
        *BUILTIN.glob("personas/*"),
        *BUILTIN.glob("studies/*"),
    ):
        copy = write(path.relative_to(BUILTIN), "")
        copy.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert harness.render_prompt("pilot") == clean


def test_a_personas_text_is_not_a_template(workspace):
    write("personas/odd.toml", 'text = "{{ 6 * 7 }} <b>"')
    assert harness.render_prompt("pilot", persona="odd").endswith("{{ 6 * 7 }} <b>\n")


def test_a_blind_prompt_has_the_same_numbers_and_no_date(workspace):
    study = small_study("horizon = 12", "[variants.dated]", "[variants.blind]", "hide_dates = true")
    dated, blind = (harness.render_prompt(study, None, "neutral", v) for v in ("dated", "blind"))
    assert not re.search(r"20[012]\d|April", blind)
    assert re.findall(r",-?\d+\.\d\d", blind) == re.findall(r",-?\d+\.\d\d", dated)
    assert "from m25 to m36" in blind


def test_an_early_vintage_hears_nothing_of_its_future_from_the_persona(workspace):
    assert "crisis" not in harness.render_prompt("pilot", "2008-07", "young")


def test_an_unpublished_month_is_blank_and_asked_for(shared_data):
    prompt = harness.render_prompt("paper", "2025-11", data_dir=shared_data)
    assert "\n2025-10,," in prompt
    assert "from 2025-10 to 2025-12" in prompt
    assert "\n2025-11,," in harness.render_prompt("paper", "2026-02", data_dir=shared_data)


def test_every_vintage_renders_the_papers_prompt(all_vintages):
    months = DataFolder(all_vintages).available()
    assert len(months) == 321
    for month in months:
        table = re.findall(
            r"^(\d{4}-\d\d),(.*)$",
            harness.render_prompt("paper", month, data_dir=all_vintages),
            re.M,
        )
        assert len(table) == 24
        assert table[-1][0] < month


def test_a_users_own_series_as_target_and_column(workspace, server):
    rows = [f"{2015 + i // 12}-{i % 12 + 1:02d}-01,{100 * 1.005**i}" for i in range(90)]
    write("mine/prices.csv", "\n".join(["observation_date,P", *rows]))
    write(
        "mine/study.toml",
        f'vintages = "2021-04"\nmodels = "{GPT}"\nreps = 1\n[data]\nsource = "own"\ntarget = "p"\n'
        'target_label = "rent inflation"\nown.p = { path = "prices.csv", lag = 2 }',
    )
    run = harness.run_study("mine", report=False)
    assert "rent inflation for each month from 2021-03 to" in server.calls[0].prompt
    assert list(run.periods("2021-04").published.values()) == pytest.approx([5.985] * 2, abs=0.001)
    assert run.errors["outcome"].tolist() == pytest.approx([5.985] * 6, abs=0.001)


def test_init_writes_a_study_that_asks_what_the_paper_asks(cli, shared_data):
    assert cli("init").status == 0
    ours, papers = (harness.render_prompt(s, data_dir=shared_data) for s in ("my-study", "paper"))
    assert ours == papers
    write("my-study/personas/experienced.toml", 'text = "Edited."')
    assert harness.render_prompt("my-study", data_dir=shared_data).endswith("Edited.\n")
    assert cli("init").status == 2


def test_a_study_takes_the_files_of_the_one_it_extends(workspace):
    write("base/personas/young.toml", 'text = "Mine."')
    write("base/x.csv", "month,x\n2021-01,0.0123\n2021-02,-0.0045\n2021-03,0.02")
    column = '{ name = "x", series = "x", label = "X", unit = "level" }'
    write(
        "base/studies/first.toml",
        f'extends = "pilot"\n[data]\nown.x.path = "x.csv"\ncolumns = [{column}]',
    )
    write("base/studies/second.toml", 'extends = "first"')
    write("check/study.toml", 'extends = "../base/studies/second.toml"')
    prompt = harness.render_prompt("check", "2021-04", "young")
    assert prompt == harness.render_prompt("base/studies/first.toml", "2021-04", "young")
    assert prompt.endswith("Mine.\n")
    assert "2021-01,0.0123\n2021-02,-0.0045\n2021-03,0.0200\n" in prompt


@pytest.mark.parametrize(
    ("setting", "called", "january"),
    [
        ("", "index, seasonally adjusted by the STL method", "2.40"),
        ("adjusted = true", "seasonally adjusted index", "-9.66"),
    ],
)
def test_the_prompt_says_how_the_target_was_adjusted(workspace, setting, called, january):
    levels = [100 * math.exp(0.002 * i) * (0.99 if i % 12 == 0 else 1) for i in range(75)]
    rows = [f"{2015 + i // 12}-{i % 12 + 1:02d},{level}" for i, level in enumerate(levels)]
    write("p.csv", "\n".join(["month,P", *rows]))
    data = '[data]\nsource = "own"\ntarget = "p"\ntarget_label = "prices"\nown.p.path = "p.csv"'
    write("s.toml", f'vintages = "2021-04"\nmodels = "openai:gpt-6.2-sol"\n{data}\n{setting}')
    prompt = harness.render_prompt("s.toml")
    assert f"the log of the {called}:" in prompt
    assert f"2021-01,{january}\n" in prompt
