"""What the sections of a survey's page share: which rows they show, and how."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.inference.differences import means
from analysis.inference.welch import ALPHA, holm
from analysis.population.groups import CELL, EVERYONE
from harness.report import style
from harness.report.document import Figure, Panel, Table
from harness.report.looks import Looks
from harness.report.panels import (
    Line,
    draw_by_vintage,
    limits,
    line_limits,
    lines_with_intervals,
    with_intervals,
)
from harness.report.prose import counted, in_words, left_out, listed, sentences
from harness.report.statements import CORRECTED, in_detail, lead, size
from harness.report.view import MAX_OPEN_ROWS, in_order
from harness.results.estimates import EstimatedResults, level_table
from harness.results.words import Words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_QUESTIONS = 4
MAX_SERIES = 6
MAX_DOTS = 40
_LABEL_WIDTH = 22
_WIDEST = 4
"""An interval this many times the typical one may run off its axis."""
_LABELS = {key: key.capitalize() for key in (*CELL, "by", "group")} | {"variant": "Arm"}
_DIFFERENCES = {"effect": "Effect on", "gap": "Gap in", "iqr": "Spread of"}
_OWN_AXES = {
    "learning_rate": "Share of the prior’s weight that the information takes",
    "share": "Share of answers, 0 to 1",
    "share_effect": "Change in the share of answers, −1 to 1",
    "balance": "Share up less share down, −1 to 1",
    "missing": "Share of conversations, 0 to 1",
}
"""The axes of the columns that are not in the question's units."""


class Focus:
    """The model, vintage and arm that a figure shows, where it has room for only one."""

    def __init__(self, run: EstimatedResults) -> None:
        self.run, self.study, self.looks = run, run.study, Looks(run)
        answered = run.answer_table[["model", "vintage", "variant"]].drop_duplicates().astype(str)
        self.models = in_order(run.study.models, answered["model"])
        self.model = next(iter(self.models), "")
        own = answered[answered["model"] == self.model]
        self.vintages = sorted(answered["vintage"].unique())
        self.vintage = max(own["vintage"], default="")
        arms = in_order([run.study.control or "", *run.study.arms], own["variant"])
        self.variant = next(iter(arms), "")

    def questions(self, table: pd.DataFrame) -> list[str]:
        """Those of a table that the page has room for."""
        return in_order(self.study.questions, table["question"])[:MAX_QUESTIONS]

    def baseline(self, table: pd.DataFrame, question: str) -> pd.DataFrame:
        """Every model's rows at the latest vintage, in the control and the first turn that asks."""
        turn = self.run.turns_of[question][0]
        return pick(table, question=question, vintage=self.vintage, variant=self.variant, turn=turn)

    def scope(self, *, model: str | None = None, variant: bool = False, turn: str = "") -> str:
        """What a sentence covers, where the run has more than that."""
        parts = {
            f"model “{model or self.model}”": len(self.models) > 1 and model != "",
            f"the vintage {in_words(self.vintage)}": len(self.vintages) > 1,
            f"arm “{self.variant}”": variant and len(self.study.arms) > 1,
            f"turn “{turn}”": turn and len(self.study.turns) > 1,
        }
        named = [part for part, applies in parts.items() if applies]
        return f"This is for {listed(named)}." if named else ""

    def baseline_scope(self, question: str, model: str | None = None) -> str:
        return self.scope(model=model, variant=True, turn=self.run.turns_of[question][0])

    def pooled_mean(self, rows: pd.DataFrame, ends: tuple[float, float] = (-np.inf, np.inf)) -> str:
        """The population's mean `value` over all models and vintages, and for each of them."""
        respondents = self.run.respondents
        rows = respondents.without_outsiders(respondents.as_survey(rows))
        table = level_table(means(rows, ["model", "vintage"]), self.run.manifest.pool)
        if table.empty:
            return "not known."
        table[["ci_low", "ci_high"]] = table[["ci_low", "ci_high"]].clip(*ends)
        return sentences(f"{size(lead(table))}.", in_detail(table, every_part=True))

    @property
    def count_column(self) -> dict[str, str]:
        """The heading of `n`, which counts independent units."""
        unit = self.run.unit if self.run.respondents.meets else "respondent"
        return {"n": f"{unit.capitalize()}s"}

    @property
    def is_single(self) -> bool:
        """Whether the run has one model and one vintage."""
        return len(self.models) == len(self.vintages) == 1

    def where(self, question: str, turn: str) -> str:
        """The arm and turn that a pooled sentence covers, where the run has others."""
        parts = [f"arm “{self.variant}”"] if len(self.study.arms) > 1 else []
        if len(self.run.turns_of[question]) > 1:
            parts.append(f"turn “{turn}”")
        return f"This is for {listed(parts)}." if parts else ""

    def axis(self, question: str, column: str) -> str:
        """The variable and the unit of a column of results."""
        if column in _OWN_AXES:
            return _OWN_AXES[column]
        words = Words(self.run.question(question))
        return words.difference_axis(_DIFFERENCES[column]) if column in _DIFFERENCES else words.axis

    def context(self, question: str) -> str:
        """What a saved figure says of its question."""
        words = Words(self.run.question(question))
        each = (
            f"Each answer is the {words.headline}." if self.study.questions[question].series else ""
        )
        return sentences(each, words.key_to_axis)

    def name(self, stem: str, question: str) -> str:
        """Of a question's figure. Names of questions can differ in their case alone."""
        number = list(self.study.questions).index(question) + 1
        return f"{stem}_{number}" if len(self.study.questions) > 1 else stem


def pick(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows that have these values."""
    return table[np.all([table[name] == value for name, value in values.items()], axis=0)]


def overall(table: pd.DataFrame) -> pd.DataFrame:
    return pick(table, by=EVERYONE)


def is_clear(tests: pd.DataFrame, column: str) -> pd.Series:
    """Which p-values stay under 5% after Holm's correction for all those in `tests`."""
    return holm(tests.assign(family=0), ["family"], column) < ALPHA


def group_names(table: pd.DataFrame) -> pd.Series:
    """`age: under 40`, or `everyone`."""
    return (table["by"] + ": " + table["group"]).where(table["by"] != EVERYONE, "everyone")


def gaps_sentence(table: pd.DataFrame, subject: str) -> str:
    """Which groups differ from the base group of their column, the clearest first."""
    if not (tested := table["gap_p"].count()):
        return ""
    clear = table[is_clear(table, "gap_p")].sort_values("gap_p")
    if clear.empty:
        return (
            f"No difference in the {subject} between groups is clear {CORRECTED}, which does not "
            "show that there is none."
        )
    found = dict.fromkeys(
        f"{'higher' if gap > 0 else 'lower'} for “{name}” than for “{base}”"
        + (f" in arm “{arm}”" if table["variant"].nunique() > 1 else "")
        + (f" in {in_words(vintage)}" if table["vintage"].nunique() > 1 else "")
        for name, (gap, base, arm, vintage) in zip(
            group_names(clear), clear[["gap", "base", "variant", "vintage"]].to_numpy(), strict=True
        )
    )
    return (
        f"The {subject} clearly differs in {len(clear)} of {counted(tested, 'comparison')} between "
        f"groups. It is {listed(found, 4)}."
    )


def table(
    name: str, caption: str, frame: pd.DataFrame, columns: Mapping[str, str], note: str = ""
) -> Table:
    """Led by the labels that vary, with the rows for everyone first."""
    if "by" in frame:
        frame = frame.sort_values("by", key=lambda by: by != EVERYONE, kind="stable")
    labels = {k: v for k, v in _LABELS.items() if k in frame and frame[k].nunique() > 1}
    shown = labels | {"n": "Respondents"} | dict(columns)
    digits = {key: 4 for key in shown if key == "p"}
    return Table(name, caption, frame, shown, digits, note, folded=len(frame) > MAX_OPEN_ROWS)


def dots_figure(
    focus: Focus,
    question: str,
    name: str,
    caption: str,
    frame: pd.DataFrame,
    labels: pd.Series,
    series: str,
    measures: Mapping[str, tuple[str, str]],
    *,
    zero: bool = False,
    note: str = "",
) -> Figure:
    """A row for each of the `labels`, with a dot and an interval for each value of `series`.

    `measures` has each panel's title, with its column and the prefix of its interval. `caption`
    has no full stop, and gains a word on the intervals. `question` is empty for the whole survey.
    """
    if series == "variant" and len(focus.study.arms) == 1:
        series = "model"
    every_series, every_row = frame[series].unique(), labels.unique()
    keys = focus.looks.of(series, every_series[:MAX_SERIES])
    rows = list(every_row[: max(MAX_DOTS // len(keys), MAX_OPEN_ROWS)])
    frame = frame.assign(row=pd.Index(rows).get_indexer(pd.Index(labels)), series=frame[series])
    frame = frame[(frame["row"] >= 0) & frame["series"].isin(list(keys))]
    measures = {title: own for title, own in measures.items() if frame[own[0]].notna().any()}
    panels = [
        Panel(
            partial(_draw_dots, frame, rows, keys, column, prefix, zero),
            title,
            focus.axis(question, column),
        )
        for title, (column, prefix) in measures.items()
    ]
    drawn = (
        frame[[column for column, _ in measures.values()]],
        frame[[f"{prefix}ci_low" for _, prefix in measures.values()]],
        frame[[f"{prefix}ci_high" for _, prefix in measures.values()]],
    )
    shown = left_out(rows=(rows, every_row), series=(keys, every_series))
    lines = max(_row_label(row).count("\n") + 1 for row in rows)
    row_height = max(0.12 + 0.07 * len(keys), 0.15 * lines)
    return Figure(
        name,
        f"{caption}{with_intervals(*drawn)}.",
        panels,
        [key for key in keys.values() if key.label],
        max(1.1 + len(rows) * row_height, 1.7),
        note=sentences(note, shown),
        context=focus.context(question) if question else "",
    )


def vintage_figure(
    focus: Focus, question: str, name: str, caption: str, frame: pd.DataFrame, column: str
) -> Figure:
    """`column` across the vintages, with a line for each arm and a panel for each model."""
    arms, models = frame["variant"].unique(), frame["model"].unique()
    keys, has_arms = focus.looks.of("variant", arms[:MAX_SERIES]), len(focus.study.arms) > 1

    def line(model: str, arm: str) -> Line:
        own = pick(frame, model=model, variant=arm).set_index("vintage")
        key = keys[arm] if has_arms else focus.looks.of("model", [model])[model]
        return Line(key, own[column], (own["ci_low"], own["ci_high"]))

    lines = {model: [line(model, arm) for arm in keys] for model in models[:MAX_SERIES]}
    every_line = [line for own in lines.values() for line in own]
    y_range, axis = line_limits(every_line), focus.axis(question, column)
    panels = [
        Panel(partial(draw_by_vintage, own, focus.vintages, y_range), model, "Vintage", axis)
        for model, own in lines.items()
    ]
    return Figure(
        name,
        f"{caption}{lines_with_intervals(every_line)}.",
        panels,
        list(keys.values()) if has_arms else [],
        wide=len(panels) == 1,
        note=left_out(arms=(keys, arms), models=(lines, models)),
        context=focus.context(question),
    )


def _row_label(row: str) -> str:
    return textwrap.fill(style.shorten(row, 40), _LABEL_WIDTH)


def _draw_dots(
    frame: pd.DataFrame,
    rows: Sequence[str],
    keys: Mapping[str, style.Key],
    column: str,
    prefix: str,
    zero: bool,
    axes: "Axes",
) -> None:
    if zero:
        axes.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
    for number, (series, key) in enumerate(keys.items()):
        own = pick(frame, series=series)
        y = own["row"] + (number - (len(keys) - 1) / 2) * 0.7 / len(keys)
        own, y = own[own[column].notna()], y[own[column].notna()]
        axes.hlines(y, own[f"{prefix}ci_low"], own[f"{prefix}ci_high"], key.colour, linewidth=1)
        axes.plot(own[column], y, **key.styled(linestyle="none"))
    axes.set_yticks(range(len(rows)), list(map(_row_label, rows)))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    ends = frame[[column, f"{prefix}ci_low", f"{prefix}ci_high"]].dropna().to_numpy(float)[:, 1:]
    widths = np.diff(ends).ravel()
    if len(widths) and (typical := np.median(widths)) > 0:
        axes.set_xlim(
            limits(frame[column], ends[widths <= _WIDEST * typical].ravel(), [0.0] if zero else [])
        )
    axes.locator_params(axis="x", nbins=4)
