"""The first screen of a scored run. Its design decides which question the scores answer."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.inference.welch import CANNOT_TELL
from analysis.scoring.accuracy import vintages_needed
from analysis.scoring.calibration import TOO_SURE, TOO_UNSURE
from analysis.scoring.scoreboard import Scoreboard
from harness.report import score_findings as said
from harness.report.cells import number
from harness.report.document import Table
from harness.report.finding import Lead, Rank
from harness.report.prose import in_words, left_out, listed, sentences, share, span
from harness.report.score_findings import UNTESTED, leading
from harness.report.view import spread
from harness.results.estimates import HIGHER, LOWER
from harness.results.score_notes import may_remember
from harness.results.scores import Scores
from harness.study.personas import NOBODY

_NAME = "scoreboard_summary"
_MAX_ROWS, _MAX_QUESTIONS, _MAX_HORIZONS, _MAX_TOLD = 8, 4, 7, 2
_ENOUGH_FOR_HALF = 76
"""The vintages at which the test finds half a benchmark's errors nine times in ten."""
_VERDICTS = {LOWER: "better", HIGHER: "worse", CANNOT_TELL: "cannot tell", UNTESTED: "no test"}
_WIDTHS = {TOO_SURE: "too narrow", TOO_UNSURE: "too wide"}
_CALIBRATED = _VERDICTS | {kind: f"no, {width}" for kind, width in _WIDTHS.items()}
_ON_VERDICTS = (
    "The verdict is a test at the 5% level, of all horizons together, in which each vintage "
    "counts alike however large its errors."
)
_LATE = "Some were asked for after their period had ended, so those are no true forecasts."
_RMSE = "root mean squared error (RMSE)"


def is_long_enough(board: Scoreboard) -> bool:
    """Whether the run has the vintages for a verdict, though a cutoff may then take them away."""
    tests, most = board.accuracy, board.scores["n"].max()
    if tests["p_value"].notna().any() or board.calibration_tests["p_value"].notna().any():
        return True
    overlaps = tests.loc[tests["cutoff"] != "", "overlap"].unique()
    return any(most >= vintages_needed(int(overlap)) for overlap in overlaps)


def lead(scores: Scores, percent: Collection[str]) -> Lead | None:
    """`percent` names the questions that are in percent. None if there is nothing to compare."""
    board = scores.board
    known = board.scores.query("n > 0")
    if board.forecasts["outcome"].isna().all():
        return _waiting(board, percent)
    if known.empty:
        return None
    if (known["horizon"] < 0).all():
        return _recall(scores, percent)
    # A question's first benchmark is the one that its ratios and its verdict are about.
    tests = said.accuracy_verdicts(board)
    tests = tests[tests["benchmark"] == tests.groupby("question")["benchmark"].transform("first")]
    if set(known["question"]) <= set(board.calibration_tests["question"]):
        return _calibration(board, tests)
    ratios = said.judged_scores(board).merge(
        tests[["question", "benchmark"]].drop_duplicates().rename(columns={"benchmark": "baseline"})
    )
    # A benchmark has seen a past period's figure.
    ratios = ratios[ratios["horizon"] >= 0].dropna(subset="relative_rmse")
    if leading(board, ratios).empty:
        return None
    personas = set(ratios["persona"]) - {board.panel}
    if ratios["variant"].nunique() > 1:
        rows = leading(board, ratios)
        aim = "How does a language model’s accuracy change with what its prompt holds?"
        found = _settings(aim, rows.assign(setting="in “" + rows["variant"] + "”"), tests)
    elif NOBODY in personas and len(personas) > 1:
        rows = ratios[ratios["persona"] != board.panel]
        setting = np.where(rows["persona"] == NOBODY, "with no persona", "with a persona")
        aim = "Does a persona make a language model’s forecasts more accurate?"
        found = _settings(aim, rows.assign(setting=setting).sort_values("setting"), tests)
    else:
        found = _grid(scores, leading(board, ratios), tests)
    held_in = ["scores"] if (ratios["cutoff"] == "").any() else []
    held_in += ["scores_by_cutoff"] if (ratios["cutoff"] != "").any() else []
    limit = sentences(_memory(board, tests), found.limit)
    return replace(found, held_in=[*held_in, *found.held_in], limit=limit)


def _grid(scores: Scores, ratios: pd.DataFrame, tests: pd.DataFrame) -> Lead:
    """Where each model beats the benchmark, by question and horizon."""
    rival, every = _rival(tests), sorted(set(ratios["horizon"]))
    horizons = spread(every, _MAX_HORIZONS)
    cells = ratios.pivot(index=["name", "question"], columns="horizon", values="relative_rmse")
    rows, selection = _selected(tests)
    rows = rows.join(cells[horizons].rename(columns=str), on=["name", "question"])
    columns = {"model": "Model", "question": "Question"}
    if tests["benchmark"].nunique() > 1:
        columns["benchmark"] = "Benchmark"
    columns |= {str(at): number(at, 0) for at in horizons} | {"verdict": "Verdict"}
    columns[str(horizons[0])] = f"Horizon {number(horizons[0], 0)}"
    rows = rows.assign(model=_models(rows), verdict=rows["kind"].map(_VERDICTS))
    note = sentences(
        scores.horizon_key,
        _ON_VERDICTS if (tests["kind"] != UNTESTED).any() else "",
        _on_samples(ratios, tests),
        selection,
        left_out(horizons=(horizons, every)),
    )
    if ratios["name"].nunique() > _MAX_TOLD:
        size = f"The models had a {_RMSE} of {span(ratios['relative_rmse'])} times {rival}’s."
        answer = [size, _count_of_accuracy(tests)]
    else:
        answer = list(_on_models(ratios, tests))
    limit = ""
    if len(unclear := tests[tests["kind"] == CANNOT_TELL]):
        size = "even a large" if unclear["n"].min() < _ENOUGH_FOR_HALF else "a real"
        limit = (
            f"With {span(unclear['n'], 0)} vintages, the test can miss {size} difference, so "
            "“cannot tell” does not mean equal."
        )
    whom = "the Survey of Professional Forecasters (SPF)" if rival == "the SPF" else rival
    return Lead(
        Rank.SCORES,
        f"Does a language model forecast better than {whom}?",
        sentences(*answer, said.too_few(tests)),
        Table(_NAME, _on_ratios(ratios, rival), rows[list(columns)], columns, note=note),
        limit=limit,
    )


def _on_ratios(ratios: pd.DataFrame, rival: str) -> str:
    vintages = f"{span(ratios['n'], 0)} vintage{'s' if ratios['n'].max() > 1 else ''}"
    return f"The model’s RMSE divided by {rival}’s, on {vintages}. Below 1, the model did better."


def _on_samples(ratios: pd.DataFrame, tests: pd.DataFrame) -> str:
    if not tests["n"].max() > ratios["n"].max():
        return ""
    return (
        "The ratios use only the vintages that every forecaster has, and each test uses all that "
        "its two sides have."
    )


def _on_models(ratios: pd.DataFrame, tests: pd.DataFrame) -> Iterator[str]:
    """Each model's errors and its clear verdicts, and then the other tests."""
    rival, measure = _rival(tests), f"a {_RMSE}"
    for name, own in ratios.groupby("name", sort=False):
        subject = said.subject_of(str(name), own["cutoff"].iloc[0])
        lower = f", and the smaller error {where}" if (where := said.where_lower(own)) else ""
        yield f"{subject} had {measure} of {span(own['relative_rmse'])} times {rival}’s{lower}."
        measure, verdicts = "an RMSE", []
        for kind, words in said.ACCURACY.items():
            if len(rows := tests[(tests["name"] == name) & (tests["kind"] == kind)]):
                verdicts.append(f"{words} for {listed(rows['question'], 4)}")
        if verdicts:
            yield f"It was clearly {', and '.join(verdicts)}."
    if (tests["kind"] == CANNOT_TELL).any():
        other = "other " if tests["kind"].isin(said.ACCURACY).any() else ""
        yield f"No {other}test finds a clear difference."


def _count_of_accuracy(tests: pd.DataFrame) -> str:
    rival = _rival(tests)
    unclear = f"No test finds a clear difference in accuracy from {rival}."
    return _count(tests, f"Against {rival}, the forecasts were", said.ACCURACY, unclear)


def _count(tests: pd.DataFrame, start: str, clear: Mapping[str, str], unclear: str) -> str:
    """How many tests gave each `clear` verdict, where there are too many for a sentence each."""
    kinds = tests.loc[tests["kind"] != UNTESTED, "kind"].tolist()
    parts = [
        f"{words} in {share(kinds.count(kind), len(kinds))} tests" if kinds[1:] else words
        for kind, words in clear.items()
        if kind in kinds
    ]
    if parts:
        alone = " in the one test that can be made" if len(kinds) == 1 < len(tests) else ""
        return f"{start} clearly {', and '.join(parts)}{alone}."
    return unclear if kinds else ""


def _settings(aim: str, ratios: pd.DataFrame, tests: pd.DataFrame) -> Lead:
    """Accuracy in each `setting` of the prompt, by question."""
    # Ratios are averaged in logs, so that half and twice the error cancel.
    logs = ratios.assign(log=np.log(ratios["relative_rmse"].clip(lower=1e-12)))
    keys = ["forecaster", "cutoff", "setting"]
    cells = logs.pivot_table("log", keys, "question", sort=False)
    questions = [name for name in tests["question"].unique() if name in cells]
    shown = {f"question {name}": name for name in questions[:_MAX_QUESTIONS]}
    frame = cells[list(shown.values())].set_axis(list(shown), axis=1)
    frame["all"] = cells.mean(axis=1, skipna=False)
    frame = frame.apply(np.exp).reset_index().sort_values("forecaster", kind="stable")
    rival, first = _rival(tests), frame[frame["forecaster"] == frame["forecaster"].iloc[0]]
    sizes = [
        f"{number(size)} {'' if at else f'times {rival}’s '}{setting}"
        for at, (setting, size) in enumerate(first[["setting", "all"]].dropna().to_numpy())
    ]
    whose = said.subject_of(*first[["forecaster", "cutoff"]].iloc[0])
    answer = sentences(
        f"{whose} had on average a {_RMSE} of {listed(sizes)}." if sizes else "",
        _count_of_accuracy(tests),
        said.too_few(tests),
    )
    rows = frame.assign(name=frame["forecaster"], setting=frame["setting"].str.removeprefix("in "))
    rows = rows.head(_MAX_ROWS)
    columns = {"model": "Model", "setting": "Prompt"} | shown
    columns |= {"all": "All"} if len(questions) > 1 else {}
    benchmarks = tests.drop_duplicates("question").groupby("benchmark", sort=False)["question"]
    which = "; ".join(f"{name} for {listed(own)}" for name, own in benchmarks)
    note = sentences(
        "Each figure is the geometric mean of the ratios at each horizon"
        + (", and of each persona." if ratios["persona"].nunique() > 1 else "."),
        f"The benchmark is {which}." if benchmarks.ngroups > 1 else "",
        _on_samples(ratios, tests),
        left_out(rows=(rows, frame), questions=(shown, questions)),
    )
    caption = _on_ratios(ratios, rival)
    table = Table(
        _NAME, caption, rows.assign(model=_models(rows))[list(columns)], columns, note=note
    )
    limit = "The differences between the prompts are not tested, and may be chance."
    return Lead(Rank.SCORES, aim, answer, table, (), limit)


def _calibration(board: Scoreboard, accuracy: pd.DataFrame) -> Lead:
    """Whether the stated probabilities can be believed, and then whether they beat a benchmark."""
    tests = said.calibration_verdicts(board)
    if len(tests) > _MAX_TOLD:
        count = _count(
            tests,
            "The probabilities were",
            _WIDTHS,
            "No test finds a model’s probabilities too narrow or too wide.",
        )
        miss = (tests["coverage"] - tests["stated_coverage"]).abs().fillna(0)
        answer, told = [count], tests.loc[[miss.idxmax()]]
    else:
        answer, told = [], tests
    for _, row in told.iterrows():
        answer.append(said.calibration(f"{said.subject_of(row['name'], row['cutoff'])}’s", row))
    rows, selection = _selected(tests)
    frame = rows.assign(model=_models(rows), verdict=rows["kind"].map(_CALIBRATED))
    frame[["stated_coverage", "coverage"]] *= 100
    columns = {"model": "Model", "question": "Question", "stated_coverage": "Stated, %"}
    columns |= {"coverage": "Inside, %", "verdict": "Calibrated?"}
    if len(accuracy):
        answer.append(_count_of_accuracy(accuracy))
        verdicts = accuracy.set_index(["name", "question"])["kind"].map(_VERDICTS)
        frame = frame.join(verdicts.rename("accuracy"), on=["name", "question"])
        columns["accuracy"] = f"Against {_rival(accuracy)}"
    caption = "The probability stated for a central range, and how often the outcome fell inside."
    note = sentences(
        "The test of calibration uses all the stated probabilities, and not this range alone. "
        "“Cannot tell” does not show that they are right.",
        selection,
    )
    return Lead(
        Rank.SCORES,
        "Are a language model’s probabilities calibrated, so that outcomes occur as often as it "
        "says?",
        sentences(*answer),
        Table(_NAME, caption, frame[list(columns)], columns, digits=0, note=note),
        ["calibration_tests", "estimates"],
        _memory(board, tests),
    )


def _recall(scores: Scores, percent: Collection[str]) -> Lead:
    """Errors on past periods. The benchmarks have seen the figures, so they are left out."""
    board, place = scores.board, ["name", "question", "horizon"]
    rows = leading(board, board.scores).query("persona != '' and n > 0")
    split = leading(board, board.by_cutoff)
    columns = {"name": "Model", "question": "Question"}
    columns |= {"horizon": "Horizon"} if rows["horizon"].nunique() > 1 else {}
    for sample in "before", "after":
        own = split[split["sample"] == sample].drop_duplicates(place).set_index(place)
        rows = rows.join(own[["mae", "n"]].add_prefix(f"{sample}_"), on=place)
        rows[f"{sample}_n"] = rows[f"{sample}_n"].astype("Int64")
        if board.cutoffs:
            columns[f"{sample}_mae"] = f"{sample.capitalize()} training cutoff"
            columns[f"{sample}_n"] = f"Vintages {sample}"
    is_unsplit = not rows["forecaster"].isin(board.cutoffs).all()
    columns |= {"mae": "Throughout", "n": "Vintages"} if is_unsplit else {}
    rows = rows.iloc[np.argsort(rows["forecaster"].factorize()[0], kind="stable")]
    shown = rows.head(_MAX_ROWS)
    note = sentences(
        scores.horizon_key if "horizon" in columns else "", left_out(rows=(shown, rows))
    )
    unit = "percentage points" if rows["question"].isin(percent).all() else "each series’ units"
    caption = f"Mean absolute error, in {unit}."
    held_in = ["scores"] if is_unsplit else []
    limit = "Without a model’s training cutoff, recall cannot be told from a good guess."
    if board.cutoffs:
        held_in.append("scores_by_cutoff")
        limit = (
            "The differences are not tested, and the periods on the two sides of a cutoff may not "
            "be equally hard to guess."
        )
    return Lead(
        Rank.SCORES,
        "How well does a language model recall past figures"
        + (", before and after its training cutoff?" if board.cutoffs else "?"),
        _on_recall(board, rows, percent),
        Table(_NAME, caption, shown[list(columns)], columns, note=note),
        held_in,
        sentences(
            "The periods lie in the past, so a small error is no skill at forecasting.", limit
        ),
    )


def _on_recall(board: Scoreboard, rows: pd.DataFrame, percent: Collection[str]) -> str:
    """The first model's errors at the nearest horizon, in its first two variants."""
    label = rows["forecaster"].iloc[0]
    own = rows[rows["forecaster"] == label].sort_values("horizon", ascending=False, kind="stable")
    questions = own["question"].unique()[:_MAX_TOLD]
    own = own[own["question"].isin(questions)].drop_duplicates(["variant", "question"])
    parts: list[str] = []
    for variant, each in list(own.groupby("variant", sort=False))[:_MAX_TOLD]:
        errors: list[str] = []
        for _, row in each.iterrows():
            sizes = {"": row["mae"]}
            if label in board.cutoffs:
                sizes = {
                    f" {side} its training cutoff": row[f"{side}_mae"]
                    for side in ("before", "after")
                }
            (when, size), *others = ((when, size) for when, size in sizes.items() if pd.notna(size))
            unit = " percentage points" if row["question"] in percent and not parts else ""
            later = "".join(f" and {number(after)} after" for _, after in others)
            when = " before" if others and (parts or errors) else when
            errors.append(f"{row['question']} by {number(size)}{unit}{when}{later}")
        who = "it" if parts else f"{label} on average"
        where = f"In “{variant}”, " if rows["variant"].nunique() > 1 else ""
        parts.append(f"{where}{who} missed {', and '.join(errors)}.")
    if len(parts) > 1:
        columns = ["before_mae", "after_mae"] if label in board.cutoffs else ["mae"]
        groups = own.groupby("question")[columns]
        most = (groups.max() - groups.min()).max().max()
        parts.append(f"The variants differ by at most {number(most)}.")
    if cutoff := board.cutoffs.get(label):
        parts.append(f"The training cutoff is {in_words(cutoff)}.")
    return sentences(*parts)


def _waiting(board: Scoreboard, percent: Collection[str]) -> Lead:
    """The newest forecasts, while none has an outcome."""
    vintage = board.answers["vintage"].max()
    rows = leading(board, board.forecasts[board.forecasts["vintage"] == vintage])
    question = rows.query("persona != ''")["question"].iloc[0]
    rows = rows[rows["question"] == question].sort_values("persona", ascending=False, kind="stable")
    cells = rows.pivot_table("value", "name", "period", sort=False).sort_index(axis=1)
    periods, name = spread(list(cells), _MAX_HORIZONS), cells.index[0]
    own = cells.loc[name].dropna()
    sign = "%" if question in percent else ""
    ends = [f"{number(own[at])}{sign} for {in_words(at)}" for at in spread(list(own.index), 2)]
    shown = cells[periods].head(_MAX_ROWS).reset_index()
    note = left_out(
        periods=(periods, cells.columns),
        forecasters=(shown, cells),
        questions=([question], board.answers["question"].unique()),
    )
    caption = f"The median forecasts of {question} at the newest vintage, {in_words(vintage)}."
    return Lead(
        Rank.SCORES,
        "How accurate will a language model’s forecasts prove to be?",
        "No forecast can be scored yet, because none has an outcome. At the newest vintage, "
        f"{name} put {question} at {listed(ends)}.",
        Table(
            _NAME, caption, shown, {"name": "Forecaster"} | {at: at for at in periods}, note=note
        ),
        ["scored_forecasts"],
        sentences(
            "Nothing is known of their accuracy until `harness score` finds outcomes.",
            _LATE if may_remember(board) else "",
        ),
    )


def _rival(tests: pd.DataFrame) -> str:
    first, *others = tests["benchmark"].unique()
    if others:
        return "the benchmark"
    return "the SPF" if first == "spf" else str(first)


def _selected(tests: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of the first models and questions that fit, and a sentence if others do not."""
    names, questions = tests["name"].unique(), tests["question"].unique()
    asked = questions[: max(_MAX_QUESTIONS, _MAX_ROWS // len(names))]
    named = names[: _MAX_ROWS // len(asked)]
    rows = tests[tests["name"].isin(named) & tests["question"].isin(asked)]
    note = left_out(models=(named, names), questions=(asked, questions))
    return rows, note.replace("Shown:", "Shown: the first")


def _models(rows: pd.DataFrame) -> Sequence[str]:
    pairs = rows[["name", "cutoff"]].itertuples(index=False)
    return [f"{name}, after {cutoff}" if cutoff else name for name, cutoff in pairs]


def _memory(board: Scoreboard, tests: pd.DataFrame) -> str:
    """Whether the scores shown can owe anything to what a model read in training."""
    unknown, models = may_remember(board), board.answers["forecaster"].nunique()
    stated = tests[tests["forecaster"].isin(board.cutoffs)]
    before = stated.loc[stated["cutoff"] == "", "forecaster"].unique()
    parts = []
    if unknown:
        whose = f" for {listed(unknown, 3)}" if len(unknown) < models else ""
        parts.append(
            f"No training cutoff is stated{whose}, and a model may remember these outcomes. A "
            "good score may then be memory, and not skill."
        )
    if len(before):
        parts.append(
            f"All that {listed(before, 3)} forecast is before its cutoff: it may be memory."
        )
    if (stated["cutoff"] != "").any():
        parts.append("Where a cutoff is shown, only later forecasts count. It is taken on trust.")
    return sentences(*parts) or (
        "Each answer was given before its period ended, so it cannot be memory. The results hold "
        "for these models and these prompts."
    )
