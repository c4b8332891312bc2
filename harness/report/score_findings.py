"""What a scoreboard shows, in sentences that say no more than its tests can."""

from collections.abc import Iterator

import pandas as pd

from analysis.inference.welch import CANNOT_TELL
from analysis.scoring.accuracy import vintages_needed
from analysis.scoring.calibration import TOO_SURE, TOO_UNSURE
from analysis.scoring.scoreboard import WHO, Scoreboard
from harness.report.finding import Finding
from harness.report.prose import counted, listed, sentences, share
from harness.results.estimates import HIGHER, LOWER
from harness.results.scores import accuracy_estimates

LOSSES = {"error": "absolute error", "crps": "CRPS", "rps": "RPS"}
UNTESTED = "untested"
ACCURACY = {LOWER: "more accurate", HIGHER: "less accurate"}
_CALIBRATION = {
    TOO_SURE: "are not calibrated, as their spread is too narrow",
    TOO_UNSURE: "are not calibrated, as their spread is too wide",
    CANNOT_TELL: "cannot be told from calibrated ones",
    UNTESTED: "have too few vintages or stated values for a test of calibration",
}
_TOPIC = "Against the benchmarks."


def leading(board: Scoreboard, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of benchmarks and of whole panels, each with a `name` to show."""
    rows = table[table["persona"].isin(["", board.panel])]
    several = board.answers["variant"].nunique() > 1
    names = [
        f"{name} ({variant})" if variant and several else name
        for name, _, variant in rows[WHO].itertuples(index=False)
    ]
    return rows.assign(name=pd.Series(names, rows.index, dtype=str))


def accuracy_verdicts(board: Scoreboard) -> pd.DataFrame:
    """The panels' tests of accuracy, with a `kind` that is the verdict or `UNTESTED`."""
    verdicts = accuracy_estimates(board)["verdict"].mask(board.accuracy["p_value"].isna(), UNTESTED)
    return leading(board, board.accuracy.assign(kind=verdicts))


def calibration_verdicts(board: Scoreboard) -> pd.DataFrame:
    """The panels' tests of calibration, with a `kind` as in `accuracy_verdicts`."""
    tests = board.calibration_tests
    return leading(
        board, tests.assign(kind=tests["verdict"].mask(tests["p_value"].isna(), UNTESTED))
    )


def judged_scores(board: Scoreboard) -> pd.DataFrame:
    """The models' scores on the forecasts that their verdicts rest on, with the `cutoff` or ""."""
    after = board.by_cutoff.query("sample == 'after' and persona != ''")
    split = {*after["forecaster"], *board.accuracy.query("cutoff != ''")["forecaster"]}
    others = board.scores[~board.scores["forecaster"].isin(split)]
    parts = [others.query("persona != '' and n > 0").assign(cutoff=""), after]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def findings(board: Scoreboard) -> list[str]:
    """A paragraph on each model, and one on what holds for all."""
    return [sentences(*(each.sentence for each in own)) for own in model_findings(board)]


def model_findings(board: Scoreboard) -> list[list[Finding]]:
    """The verdicts on each model's panel, from its forecasts after its cutoff if it has any."""
    if not board.scores["n"].any() and board.accuracy.empty:
        return [[Finding(_TOPIC, "No forecast can be scored yet.")]]
    estimates, scores = accuracy_estimates(board), leading(board, judged_scores(board))
    tests, densities = accuracy_verdicts(board), calibration_verdicts(board)
    found = []
    models = pd.concat([tests, densities]).drop_duplicates("name")
    for name, label, cutoff in models[["name", "forecaster", "cutoff"]].itertuples(index=False):
        subject = subject_of(name, cutoff)
        own = list(_accuracy(subject, tests[tests["name"] == name], estimates))
        said = [_by_horizon("It" if own else subject, scores[scores["name"] == name])]
        for _, row in densities[densities["name"] == name].iterrows():
            said.append(calibration("Its" if own or any(said) else f"{subject}’s", row))
        if label in board.cutoffs and not cutoff:
            said.append(f"All that {name} forecast comes before its cutoff, and may be memory.")
        found.append([*own, *(Finding(_TOPIC, text) for text in said if text)])
    found.append([Finding(_TOPIC, text) for text in _for_all(tests, densities) if text])
    return [own for own in found if own]


def subject_of(name: str, cutoff: str) -> str:
    return f"After its cutoff of {cutoff}, {name}" if cutoff else name


def _accuracy(subject: str, tests: pd.DataFrame, estimates: pd.DataFrame) -> Iterator[Finding]:
    """A sentence for the questions that share a clear verdict, and one for the other tests.

    Each has the estimate of its first test.
    """
    clear, unclear = tests[tests["kind"].isin(ACCURACY)], tests[tests["kind"] == CANNOT_TELL]
    about = pd.Series(_questions(clear), clear.index, dtype=str)
    alike = about.groupby([clear["benchmark"], clear["kind"]]).transform(listed)
    for (kind, questions), rows in clear.groupby(["kind", alike], sort=False):
        said = f"was {ACCURACY[str(kind)]} than {listed(rows['benchmark'].unique())}"
        yield Finding(
            _TOPIC, f"{subject} {said} for {questions}.", estimate=estimates.iloc[rows.index[0]]
        )
        subject = "It"
    if unclear.empty:
        return
    rivals, asked = unclear["benchmark"].unique(), dict.fromkeys(_questions(unclear))
    said = f"{listed(rivals)} for {listed(asked)}"
    if len(unclear) < len(rivals) * len(asked):
        said = f"the benchmark in {len(unclear)} of its {len(tests)} comparisons"
    sentence = f"{subject} could not be told apart from {said}."
    yield Finding(_TOPIC, sentence, estimate=estimates.iloc[unclear.index[0]])


def _questions(tests: pd.DataFrame) -> list[str]:
    """Each with its score, where densities were compared."""
    return [
        question if loss == "error" else f"{question} (by {LOSSES[loss]})"
        for question, loss in tests[["question", "loss"]].itertuples(index=False)
    ]


def _by_horizon(subject: str, rows: pd.DataFrame) -> str:
    """How often the RMSE was the lower. It can disagree with a verdict on the typical vintage."""
    rows = rows.dropna(subset="baseline")
    if rows.empty:
        return ""
    names = rows["baseline"].unique()
    rival = names[0] if len(names) == 1 else f"its baseline ({' or '.join(names)})"
    if where := where_lower(rows):
        return f"{subject} had a lower RMSE than {rival} {where}."
    if _is_lower(rows).any():
        return f"{subject} had a lower RMSE than {rival}."
    return f"{subject} had no lower RMSE than {rival}{' at any horizon' if len(rows) > 1 else ''}."


def _is_lower(scores: pd.DataFrame) -> pd.Series:
    return scores["relative_rmse"].round(2) < 1  # As it is printed.


def where_lower(scores: pd.DataFrame) -> str:
    """`at 2 of 5 horizons`, for one forecaster's scores. Nothing if there is no place to name."""
    count = int(_is_lower(scores).sum())
    if len(scores) == 1 or not count:
        return ""
    if scores["question"].nunique() == 1:
        return f"at {share(count, len(scores))} horizons"
    return f"in {share(count, len(scores))} pairs of question and horizon"


def calibration(whose: str, test: pd.Series) -> str:
    """The verdict on one question's densities, and its size."""
    said = f"{whose} probabilities for {test['question']} {_CALIBRATION[test['kind']]}"
    if pd.isna(test["coverage"]):
        return f"{said}."
    return (
        f"{said}: over {counted(test['n'], 'vintage')}, the range to which it gave "
        f"{test['stated_coverage']:.0%} held {test['coverage']:.0%} of the outcomes."
    )


def too_few(tests: pd.DataFrame) -> str:
    """One sentence for all the tests of accuracy that lack vintages, with the nearest to enough."""
    short = tests[tests["kind"] == UNTESTED]
    if short.empty:
        return ""
    parts = []
    for column, word in ("name", "on"), ("benchmark", "against"), ("question", "for"):
        if len(names := short[column].unique()) < tests[column].nunique():
            parts.append(f" {word} {listed(names, 4)}")
    which = "".join(parts)
    scope = tests[["name", "benchmark", "question"]]
    if scope.isin(short[list(scope)].to_dict("list")).all(axis=1).sum() > len(short):
        which = f" in {len(short)} of the {len(tests)} comparisons"
    needs = short["overlap"].astype(int).map(vintages_needed)
    nearest = (needs - short["n"]).argmin()
    at_best = "at best, " if len(set(zip(needs, short["n"], strict=True))) > 1 else ""
    return (
        f"There are too few vintages for a verdict{which}: {at_best}the test needs "
        f"{needs.iloc[nearest]}, and has {short['n'].iloc[nearest]}."
    )


def _for_all(tests: pd.DataFrame, densities: pd.DataFrame) -> Iterator[str]:
    yield too_few(tests) if len(tests) else "No benchmark has a forecast to compare with."
    if (tests["kind"] != UNTESTED).any():
        yield "Each verdict on accuracy is a test at the 5% level, for a typical vintage."
    if CANNOT_TELL in {*tests["kind"], *densities["kind"]}:
        yield "Where a test finds no difference, there may still be one."
