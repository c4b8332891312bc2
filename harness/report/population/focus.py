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
from harness.report.panels import Line, draw_by_vintage, limits, line_limits
from harness.report.prose import counted, in_words, left_out, listed, sentences
from harness.report.statements import CORRECTED, in_detail, lead, size
from harness.report.view import MAX_OPEN_ROWS, in_order
from harness.results.estimates import EstimatedResults, level_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_QUESTIONS = 4
MAX_SERIES = 6
MAX_DOTS = 40
_LABEL_WIDTH = 22
_WIDEST = 4
"""An interval this many times the typical one may run off its axis."""
_LABELS = {key: key.capitalize() for key in (*CELL, "by", "group")} | {"variant": "Arm"}


class Focus:
    """The model, vintage and arm that a figure shows, where it has room for only one."""

    def __init__(self, run: EstimatedResults) -> None:
        self.run, self.study = run, run.study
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
        for name, gap, base, arm in zip(
            group_names(clear), clear["gap"], clear["base"], clear["variant"], strict=True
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

    `measures` has each panel's axis label, with its column and the prefix of its interval.
    """
    every_series, every_row = frame[series].unique(), labels.unique()
    keys = style.series_keys(every_series[:MAX_SERIES])
    rows = list(every_row[: max(MAX_DOTS // len(keys), MAX_OPEN_ROWS)])
    frame = frame.assign(row=pd.Index(rows).get_indexer(pd.Index(labels)), series=frame[series])
    panels = [
        Panel(partial(_draw_dots, frame[frame["row"] >= 0], rows, keys, *columns, zero), "", title)
        for title, columns in measures.items()
        if frame[columns[0]].notna().any()
    ]
    shown = left_out(rows=(rows, every_row), series=(keys, every_series))
    wraps = max(map(len, rows)) > _LABEL_WIDTH
    row_height = 0.12 + 0.07 * len(keys)
    if wraps:
        row_height = max(row_height, 0.3)
    height = 0.75 + len(rows) * row_height
    legend = list(keys.values()) if len(keys) > 1 else []
    return Figure(name, caption, panels, legend, max(height, 1.5), note=sentences(note, shown))


def vintage_figure(
    name: str, caption: str, frame: pd.DataFrame, column: str, vintages: list[str]
) -> Figure:
    """`column` across the vintages, with a line for each arm and a panel for each model."""
    arms = frame["variant"].unique()
    keys, models = style.series_keys(arms[:MAX_SERIES]), frame["model"].unique()

    def line(model: str, arm: str) -> Line:
        own = pick(frame, model=model, variant=arm).set_index("vintage")
        return Line(keys[arm], own[column], (own["ci_low"], own["ci_high"]))

    lines = {model: [line(model, arm) for arm in keys] for model in models[:MAX_SERIES]}
    y_range = line_limits([line for own in lines.values() for line in own])
    panels = [
        Panel(
            partial(draw_by_vintage, own, vintages, y_range), model, "Vintage", column.capitalize()
        )
        for model, own in lines.items()
    ]
    note = left_out(arms=(keys, arms), models=(lines, models))
    legend = list(keys.values()) if len(keys) > 1 else []
    return Figure(name, caption, panels, legend, wide=len(panels) == 1, note=note)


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
        axes.hlines(y, own[f"{prefix}ci_low"], own[f"{prefix}ci_high"], key.colour, linewidth=1)
        axes.plot(own[column], y, **key.styled(linestyle="none"))
    axes.set_yticks(
        range(len(rows)), [textwrap.fill(style.shorten(r, 40), _LABEL_WIDTH) for r in rows]
    )
    axes.set_ylim(len(rows) - 0.5, -0.5)
    ends = frame[[f"{prefix}ci_low", f"{prefix}ci_high"]].dropna().to_numpy(float)
    widths = np.diff(ends).ravel()
    if len(widths) and (typical := np.median(widths)) > 0:
        axes.set_xlim(
            limits(frame[column], ends[widths <= _WIDEST * typical].ravel(), [0.0] if zero else [])
        )
    axes.locator_params(axis="x", nbins=4)
