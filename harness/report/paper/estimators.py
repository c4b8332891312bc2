"""The methods' last paragraph: what was computed from the answers."""

import re
from collections.abc import Collection, Iterable, Iterator

from harness.report.paper import units
from harness.report.paper.design import quoted
from harness.report.paper.references import Claim
from harness.report.prose import listed
from harness.results.results import Results
from harness.results.rivals import Rivals
from harness.results.scores import Scores, open_scores

# What to say if the CSV file with this stem has rows.
_BY_FILE = {
    "leakage": Claim(
        "To look for knowledge of the outcomes, we regress the forecasts on the surprises, which "
        "are the outcomes less an ARMA(1,1) forecast from the same vintage."
    ),
    "text_cells": Claim(
        "We count phrases from word lists in what the models wrote, per thousand words, and score "
        "its tone with VADER. We compare these indicators as we do the answers.",
        ("hutto2014",),
    ),
    "shares": Claim(
        "We give the weighted share of each choice, with any interval by Wilson’s method."
    ),
    "balance": Claim("The balance is the share who say up less the share who say down."),
    "experience": Claim(
        "We regress the answers on the forecast of someone of the respondent’s age who learns "
        "from their experience of inflation.",
        ("malmendier2016",),
    ),
}
_REGRESSIONS = {
    "mincer-zarnowitz": Claim("We regress the outcomes on the forecasts.", ("mincer1969",)),
    "coibion-gorodnichenko": Claim(
        "We regress the outcomes less the forecasts on the forecasts’ revisions.", ("coibion2015",)
    ),
}
_BENCHMARKS = {
    "survey": "the Survey of Professional Forecasters",
    "method": "the statistical method “{}”, fitted at each vintage",
    "file": "the forecasts in our file “{}”",
}


def claims(run: Results, filled: Collection[str], analysed: Iterable[Claim]) -> Iterator[Claim]:
    """`filled` has the stems of the CSV files with rows, and so says what was estimated."""
    rules = {name: units.summary(run.question(name)) for name in run.numeric_questions}
    for rule in dict.fromkeys(rule for rule in rules.values() if rule != units.AS_GIVEN):
        names = quoted(name for name in rules if rules[name] == rule)
        yield Claim(f"We sum up an answer to {names} by {rule}.")
    yield from analysed
    if (run.answer_table.groupby("model", observed=True)["served"].nunique() > 1).any():
        yield Claim(
            "Where a provider served several models under one name, each comparison uses the "
            "answers of one of them, and there is none if no one of them answered on both sides."
        )
    if (run.benchmark["mn_gap"].abs() > 0).any():
        yield Claim(
            "For inflation, we compare Δ with the gap between people of the personas’ ages who "
            "learn from their own experience.",
            ("malmendier2016",),
        )
    yield from (claim for stem, claim in _BY_FILE.items() if stem in filled)
    if scores := open_scores(run):
        yield from _scores(run, scores)
    version = run.manifest.versions.get("persona-harness")
    program = f"persona-harness {version}" if version else "persona-harness"
    yield Claim(f"The run was made with {program}.", ("persona-harness",))


def _scores(run: Results, scores: Scores) -> Iterator[Claim]:
    board, against = scores.board, Rivals.read(run.path).request.against
    present = set(board.scores["forecaster"])
    kinds = {name: kind for name, kind in against.items() if name in present}
    rivals = [_BENCHMARKS[kind].format(name) for name, kind in kinds.items()]
    yield Claim(
        "We score the forecasts by question and horizon, on the vintages that all forecasters "
        f"share{f', beside {listed(rivals, 30)}' if rivals else ''}.",
        ("spf",) if "survey" in kinds.values() else (),
    )
    if board.accuracy["p_value"].notna().any():
        yield Claim(
            "We judge accuracy once for each question. At each vintage we sum over horizons the "
            "absolute errors, or the scores of the densities where both forecasters state one, to "
            "get A for the model and B for the benchmark. We test that (A − B)/(A + B) has mean "
            "zero, with a variance of at least a third of that of a fitted AR(1), and with Holm’s "
            "correction for each model’s questions and variants.",
            ("holm1979",),
        )
    if board.scores["p_value"].notna().any() or board.accuracy["p_value"].notna().any():
        yield Claim(
            "We test for equal accuracy by the Diebold-Mariano test, with the equal-weighted "
            "cosine estimate of the long-run variance.",
            ("diebold1995", "lazarus2018"),
        )
    names = {
        "crps": "the continuous ranked probability score",
        "quantile_score": "the quantile score",
        "rps": "the ranked probability score",
    }
    if used := [text for column, text in names.items() if board.scores[column].notna().any()]:
        yield Claim(f"We judge densities by {listed(used)}.", ("gneiting2007",))
    if board.calibration_tests["p_value"].notna().any():
        yield Claim(
            "To judge calibration, we test whether the outcomes lie as far into the tails of the "
            "densities as they should on average, allowing for autocorrelation."
        )
    estimated = set(board.regressions.dropna(subset="slope")["regression"])
    yield from (claim for name, claim in _REGRESSIONS.items() if name in estimated)
    if board.regressions["instrumented"].any():
        yield Claim("We instrument a model’s revision by the mean of its other repetitions’.")
    yield Claim("The following holds for these scores.")
    # The models' notes are given already, and advice on commands is not for a paper's reader.
    told = {model.note for model in run.study.model.values()}
    for note in (note for note in scores.notes if note not in told):
        yield from (Claim(part) for part in re.split(r"(?<=\.) ", note) if "`" not in part)
