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
_TOPIC = "Against the benchmarks."
_UNTESTED = "untested"
_ACCURACY = {
    LOWER: "was more accurate than {rivals} for {questions} at a typical vintage, by more than "
    "chance would explain.",
    HIGHER: "was less accurate than {rivals} for {questions} at a typical vintage, by more than "
    "chance would explain.",
    CANNOT_TELL: "could not be told apart from {rivals} for {questions}, which does not show that "
    "they are equal.",
    _UNTESTED: "has no verdict against {rivals} for {questions}. There are too few vintages to "
    "find even a perfect forecaster: the test needs {need}, and has {have}.",
}
_CALIBRATION = {
    TOO_SURE: "are not calibrated: outcomes fell further into the tails than chance would explain.",
    TOO_UNSURE: "are not calibrated: they are too wide, by more than chance would explain.",
    CANNOT_TELL: "cannot be told from calibrated ones, which does not show that they are.",
    _UNTESTED: "have too few vintages or stated values to test whether they are calibrated.",
}


def leading(board: Scoreboard, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of benchmarks and of whole panels, each with a `name` to show."""
    rows = table[table["persona"].isin(["", board.panel])]
    several = board.answers["variant"].nunique() > 1
    names = [
        f"{name} ({variant})" if variant and several else name
        for name, _, variant in rows[WHO].itertuples(index=False)
    ]
    return rows.assign(name=pd.Series(names, rows.index, dtype=str))


def findings(board: Scoreboard) -> list[str]:
    """A paragraph on each model."""
    return [sentences(*(each.sentence for each in own)) for own in model_findings(board)]


def model_findings(board: Scoreboard) -> list[list[Finding]]:
    """The verdicts on each model's panel, from its forecasts after its cutoff if it has any."""
    if not board.scores["n"].any() and board.accuracy.empty:
        return [[Finding(_TOPIC, "No forecast can be scored yet.")]]
    estimates = accuracy_estimates(board)
    tests = leading(board, board.accuracy.assign(verdict=estimates["verdict"]))
    densities = leading(board, board.calibration_tests)
    found = (
        [] if len(tests) else [[Finding(_TOPIC, "No benchmark has a forecast to compare with.")]]
    )
    models = pd.concat([tests, densities]).drop_duplicates("name")
    for name, label, cutoff in models[["name", "forecaster", "cutoff"]].itertuples(index=False):
        subject = f"After its cutoff of {cutoff}, {name}" if cutoff else name
        own = list(_accuracy(subject, tests[tests["name"] == name], estimates))
        said = [_by_horizon(board, name, cutoff)]
        said += _calibration("Its" if own else f"{subject}'s", densities[densities["name"] == name])
        if label in board.cutoffs and not cutoff:
            said.append("All of this comes before its cutoff, and may be memory.")
        found.append([*own, *(Finding(_TOPIC, text) for text in said if text)])
    return found


def _accuracy(subject: str, tests: pd.DataFrame, estimates: pd.DataFrame) -> Iterator[Finding]:
    """A sentence for the questions that share a verdict, with the estimate of the first."""
    tests = tests.assign(
        kind=tests["verdict"].mask(tests["p_value"].isna(), _UNTESTED),
        about=tests["question"] + tests["loss"].map({"crps": " (by CRPS)", "rps": " (by RPS)"}),
    ).fillna({"about": tests["question"]})
    needs = tests["overlap"].astype(int).map(vintages_needed).where(tests["kind"] == _UNTESTED, 0)
    alike = tests.groupby(["benchmark", "kind", needs])["about"].transform(listed)
    for (kind, questions), rows in tests.groupby(["kind", alike], sort=False):
        worst = rows.sort_values("overlap").iloc[-1]
        said = _ACCURACY[str(kind)].format(
            rivals=listed(rows["benchmark"].unique()),
            questions=questions,
            need=vintages_needed(int(worst["overlap"])),
            have=worst["n"],
        )
        yield Finding(_TOPIC, f"{subject} {said}", estimate=estimates.iloc[rows.index[0]])
        subject = "It"


def _by_horizon(board: Scoreboard, name: str, cutoff: str) -> str:
    """How often the RMSE was the lower. It can disagree with a verdict on the typical vintage."""
    table = board.by_cutoff.query("sample == 'after'") if cutoff else board.scores
    rows = leading(board, table).dropna(subset="baseline")
    rows = rows[(rows["name"] == name) & (rows["n"] > 0)]
    if rows.empty:
        return ""
    lower = share(int((rows["relative_rmse"] < 1 - 1e-6).sum()), len(rows))
    names = rows["baseline"].unique()
    rival = names[0] if len(names) == 1 else f"its baseline ({' or '.join(names)})"
    return (
        f"It had a lower RMSE than {rival} in {lower} "
        f"{'comparison' if len(rows) == 1 else 'comparisons'} (one for each question and horizon)."
    )


def _calibration(whose: str, tests: pd.DataFrame) -> Iterator[str]:
    for _, row in tests.iterrows():
        kind = _UNTESTED if pd.isna(row["p_value"]) else row["verdict"]
        yield f"{whose} densities for {row['question']} {_CALIBRATION[kind]}"
        if pd.notna(row["coverage"]):
            yield (
                f"Over {counted(row['n'], 'vintage')}, the range to which it gave "
                f"{row['stated_coverage']:.0%} held {row['coverage']:.0%} of the outcomes."
            )
