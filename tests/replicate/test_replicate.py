from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from harness._util.errors import HarnessError, InputError
from harness._util.files import BUILTIN
from harness.cli.replicate import replicate as command
from harness.compare import compare
from harness.replicate import paper, replicate
from harness.replicate.findings import Score
from harness.replicate.opening import opening
from harness.replicate.plots import METHOD_KEYS
from harness.replicate.scorecard import DEPENDS, NOT_COMPARABLE, in_words, scorecard
from harness.report.latex import table_latex
from harness.report.published import paper_gaps, published
from tests.methods.simulated import levels, write_vintage

PILOT = BUILTIN / "runs" / "recorded" / "pilot"


@pytest.fixture
def simulated(tmp_path):
    """A data folder with two vintages of simulated prices, and nothing else."""
    names = [
        "CPIAUCSL",
        "OILPRICEx",
        "PCEPI",
        "WPSFD49207",
        "WPSFD49502",
        "WPSID61",
        "WPSID62",
        "PPICMM",
    ]
    for vintage in ("2021-01", "2022-06"):
        write_vintage(tmp_path / "data", vintage, levels(names))
    return {"data_dir": tmp_path / "data", "outcomes": "2022-06", "ml": "none"}


def only(monkeypatch, *titles):
    monkeypatch.setattr(paper, "EXERCISES", {title: paper.EXERCISES[title] for title in titles})


def test_every_published_figure_belongs_to_an_exercise():
    assert published().index.is_unique
    assert set(published()["topic"]) <= set(paper.EXERCISES)
    assert paper_gaps() == {"2021-01": 1.45, "2021-04": 1.70, "2021-10": 0.38}


def test_verdicts_respect_bounds():
    scores = {"arma": 3.4, "ic": 6.0, "origins-low": 7.0, "origins-high": 9.0, "later-arma": 0.1}
    card = scorecard({key: Score(value) for key, value in scores.items()}, {}).set_index("key")
    verdicts = card.loc[[*scores, "kernel"], "verdict"].tolist()
    assert verdicts == ["agrees", "differs", "agrees", "differs", "agrees", "not computed"]
    assert card.loc["ic", "difference"] == pytest.approx(-0.83)
    assert card.loc[["arma", "origins-low"], "relation"].tolist() == ["equal", "at least"]


@pytest.mark.parametrize(
    ("key", "score", "verdict"),
    [
        ("svar", Score(1.0, "", [2.7]), DEPENDS),
        ("svar", Score(2.5, "", [1.0]), DEPENDS),
        ("svar", Score(2.3, "", [2.45, 2.7]), "agrees"),
        ("svar", Score(1.0, "", [1.8, 2.8]), "differs"),
        ("bandwidth", Score(21.73, "", [162.5]), "differs"),
        ("bandwidth", Score(21.73, "", [23, 162.5]), DEPENDS),
        ("svar", Score(1.0, "", [0.5, 2.0]), "differs"),
        ("svar", Score(alternatives=[2.5]), "not computed"),
        ("surge-1979", Score(0.9, "", [0.1]), DEPENDS),
        ("young-net_sentiment", Score(7), NOT_COMPARABLE),
        ("sce-uncertainty", Score(0.8), "differs"),
        ("sce-uncertainty", Score(1.5), "agrees"),
        ("sce-uncertainty", Score(2.2), "differs"),
        ("sce-gap-2024", Score(-0.2), "agrees"),
        ("sce-gap-2024", Score(0.3), "differs"),
    ],
)
def test_verdicts_on_open_choices_ranges_and_rough_figures(key, score, verdict):
    assert scorecard({key: score}, {}).set_index("key").loc[key, "verdict"] == verdict


def test_ranges_and_bounds_stay_as_published_on_the_page_and_in_its_files():
    scores = {"later-ms-ar": 6, "later-arma": 4, "sce-uncertainty": 1.5, "kernel-1970s": 1}
    card = scorecard({key: Score(value) for key, value in scores.items()}, {})
    whole = paper._scorecard(card, pd.DataFrame(), "").blocks[-2]
    rows = whole.frame.set_index("key")
    expected = {
        "later-ms-ar": "3 to 4",
        "later-arma": "at most 5",
        "origins-low": "at least 6",
        "sce-under_40-highest": "below 5",
        "svar": "about 2.5",
        "young-net_sentiment": "−10 to −4",
        "kernel-1970s": "yes",
        "gscpi": "4.0",
    }
    assert rows["paper_text"][list(expected)].to_dict() == expected
    not_points = rows.loc[rows["relation"] != "equal", "paper_text"]
    assert not_points.str.contains("[a-z]").all()
    assert rows["difference"][list(scores)].tolist() == [2, 0, 0, 0]
    latex = table_latex(whole)
    for cells in ("& 3 to 4 & 6.00 &", "& at most 5 & 4.00 &", "& yes & yes &"):
        assert cells in latex


def test_the_opening_says_when_the_main_result_differs_and_where_the_rest_are():
    scores = {"realized": Score(6.9), "arma": Score(3.5), "similarity": Score(6.2)}
    top, _ = opening(scorecard(scores, {}))
    assert top.items[1][1].startswith("The main result comes out again.")
    scores |= dict.fromkeys(published().query("topic == 'Personas'").index[:9], Score(50))
    top, table, _ = opening(scorecard(scores | {"similarity": Score(3)}, {}))
    assert top.items[1][1].startswith("The main result differs.")
    assert table.frame["why"].tolist()[:2] == [
        "We have found no cause.",
        "The run has other models or prompts than the paper.",
    ]
    assert table.note == "The rows after the first 7 are on “Personas”."


def test_no_two_methods_share_a_colour():
    assert len({key.colour for key in METHOD_KEYS.values()}) == len(METHOD_KEYS)


def test_without_data_everything_is_listed_with_its_command(tmp_path):
    words = ["--out", str(tmp_path / "out"), "--data-dir", str(tmp_path / "data")]
    result = CliRunner().invoke(command, words)
    assert type(result.exception) is HarnessError
    for needed in ("2021-01", "2021-01..2021-09", "fred-qd:2026-02", "sce", "spf", "gscpi"):
        assert f"`harness data fetch {needed}`" in result.stdout
    assert result.stderr.count("could not be downloaded") == 1
    assert pd.read_csv(tmp_path / "out/results/scorecard.csv")["ours"].isna().all()


def test_our_figures_come_from_the_data_and_not_from_the_paper(simulated, tmp_path, monkeypatch):
    only(monkeypatch, "Forecasts for 2021", "Households by age")
    result = replicate(tmp_path / "out", **simulated)
    ours = result.scorecard.set_index("key")["ours"]
    expected = compare("2021-01", data_dir=simulated["data_dir"]).means.drop(["last-year", "mn"])
    assert ours[expected.index].tolist() == pytest.approx(expected.tolist())
    assert ours["similarity"] < 5
    assert result.not_run["what"].tolist() == ["Machine learning", "Households by age"]
    page = result.report.read_text(encoding="utf-8")
    top = page[page.index("<header>") : page.index("</header>")]
    for part in ("Do its numbers come out", f"forecasts {ours['similarity']:.1f}%", "main limit"):
        assert part in top
    assert 'id="table-scorecard-forecasts-for-2021"' in page and ">Unit</th>" in page
    assert "headline" not in page.lower()


def test_an_own_index_is_added_and_replaces_none(simulated, tmp_path, monkeypatch):
    only(monkeypatch, "Other price indexes")
    own = tmp_path / "PCEPI.csv"
    levels()["CPIAUCSL"].rename_axis("date").to_csv(own)
    replicate(tmp_path / "out", series=[own], **simulated)
    means = pd.read_csv(tmp_path / "out/results/index-means.csv").query("method == 'arma'")
    means = means.set_index("series")
    expected = compare("2021-01", methods="arma", data_dir=simulated["data_dir"]).means["arma"]
    assert means.loc[str(own), "mean"] == pytest.approx(expected) != means.loc["PCEPI", "mean"]
    assert means.index[~means["real_time"]].tolist() == ["CPILFESL", str(own)]


def test_a_run_is_set_beside_the_papers_gaps_with_its_provenance(tmp_path, monkeypatch):
    only(monkeypatch, "Personas")
    result = replicate(tmp_path, run=PILOT)
    card = result.scorecard.set_index("key")
    assert card.loc["gap-2021-04", ["paper", "ours"]].tolist() == pytest.approx([1.7, 0.835], 1e-3)
    assert card.loc["gap-ahead-2021-10", "ours"] == pytest.approx(0.933, abs=1e-3)
    assert card.loc["young-2021-10-for-2021-12", "ours"] == pytest.approx(4.62)
    assert card.loc[["gap-positive", "young-net_temporal"], "verdict"].tolist() == [
        "agrees",
        NOT_COMPARABLE,
    ]
    assert (card.loc[card["verdict"] == "differs", "note"] != "").all()
    assert card.loc["claude-2021-01", "verdict"] == "not computed"
    assert "model-written" in result.report.read_text(encoding="utf-8")


def test_bad_input_is_refused_before_any_work(simulated, tmp_path):
    with pytest.raises(InputError, match="PCEPI"):
        replicate(tmp_path / "out", series=["PCEPII"], **simulated)
    with pytest.raises(InputError, match="all of 2021"):
        replicate(tmp_path / "out", outcomes="2021-12")
    assert not (tmp_path / "out").exists()
    (tmp_path / "report.html").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match="not a replication's"):
        replicate(tmp_path, **simulated)


def test_the_users_own_results_are_not_replaced(simulated, tmp_path):
    mine = tmp_path / "results" / "forecasts.csv"
    mine.parent.mkdir()
    mine.write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match="not a replication's"):
        replicate(tmp_path, **simulated)
    assert mine.read_text(encoding="utf-8") == "mine"


@pytest.mark.usefixtures("no_figures")
def test_a_tilde_is_the_home_folder(simulated, home, monkeypatch):
    only(monkeypatch, paper.MAIN_RESULT)
    assert replicate("~/out", **simulated).report == home / "out" / "report.html"


@pytest.fixture(scope="module")
def replication(shared_data, tmp_path_factory):
    return replicate(tmp_path_factory.mktemp("replication"), data_dir=shared_data, jobs=1)


@pytest.fixture
def card(replication):
    return replication.scorecard.set_index("key")


def test_reference_values(card):
    reference = {
        "realized": 6.93,
        "arma": 3.505,
        "kernel-fixed": 7.819,
        "tvp-one-step": 6.25,
        "spf": 3.893,
        "spf-iqr-3": 2.27,
        "sce-under_40": 2.96,
        "sce-gap": 1.96,
        "gscpi": 1.67,
    }
    assert card["ours"][list(reference)].to_dict() == pytest.approx(reference, abs=0.01)
    assert card["ours"][["origins-low", "origins-high"]].round(1).tolist() == [6, 8]
    assert set(card.loc[card["ours"].isna(), "topic"]) == {"Personas", "Institutions"}


def test_our_own_reading_is_not_held_against_the_paper(card):
    depends = card.index[card["verdict"] == DEPENDS]
    assert set(depends) == {"svar", "surge-1979", "windows", "ml"}
    assert card.loc["svar", ["low", "high"]].tolist() == pytest.approx([1.0, 2.69], abs=0.05)
    assert card.loc[["indexes", "kernel-1970s"], "verdict"].tolist() == ["agrees", "agrees"]
    assert card["note"]["indexes"].startswith("7 of 7")
    assert "from 7.82 to 5.03. Those years have 18%" in card["note"]["kernel-1970s"]


def test_each_difference_has_a_reason(card):
    differs = card[card["verdict"] == "differs"]
    assert "sce-uncertainty" in differs.index and (differs["note"] != "").all()


def test_the_page_opens_with_every_figure_that_differs(replication, card):
    table = pd.read_csv(replication.report.parent / "results/differences.csv")
    assert table["figure"].tolist() == card.loc[card["verdict"] == "differs", "figure"].tolist()
    assert table[["paper", "ours"]].to_numpy().tolist() == [
        ["23.18 points", "21.73 points"],
        ["1.73%", "1.93%"],
        ["at most 5%", "6.82%"],
        ["3 to 4%", "6.08%"],
        ["4.88%", "6.25%"],
        ["1 to 2 points", "0.81 points"],
        ["4.0 s.d.", "1.67 s.d."],
    ]
    assert table["why"].str.len().between(10, 45).all()


def test_the_fall_in_the_peak_is_one_figure(replication, card):
    assert card["ours_text"]["svar"] == "1.01"
    page = replication.report.read_text(encoding="utf-8")
    assert "peaks at 7.23% instead of 8.24%, a fall of 1.01 points" in page
    assert "top (6.95%) can be lower, because the draws peak in different quarters" in page


def test_no_count_of_topics_stands_in_for_fomc_sentiment(replication, card):
    assert card["verdict"]["fomc-wording"] == "not computed"
    assert "%" not in card["note"]["fomc-wording"]
    assert not (replication.report.parent / "results" / "fomc.csv").exists()


def test_the_manual_gives_these_figures(card):
    page = (Path(__file__).parents[2] / "docs/statistics/replication.md").read_text(
        encoding="utf-8"
    )
    for row in in_words(card.dropna(subset="ours")).itertuples():
        verdict = {DEPENDS: "depends", "differs": "**differs**"}.get(row.verdict, row.verdict)
        assert f"| {row.figure} | {row.unit} | {row.paper} | {row.ours} | {verdict} |" in page
        if row.verdict == DEPENDS:
            assert f"| {round(row.low, 2):g} to {round(row.high, 2):g} |" in page
