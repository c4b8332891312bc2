"""Each question's means, gaps and errors as text for the terminal."""

from collections.abc import Iterator

import pandas as pd

from analysis.inference.contrasts import contrast
from analysis.inference.gap import POOLED
from harness._util.output import table_text, wrapped
from harness.results.benchmark import has_dated_pair
from harness.results.results import Results
from harness.results.words import Words, beyond_intervals

KEYS = ["variant", "model", "vintage"]
_MAX_PERSONA_COLUMNS = 6
_MAX_ROWS = 60
_FEW_VINTAGES = 8
_HEADINGS = {
    **{"ci_low": "95% from", "ci_high": "to", "gap_ahead": "gap ahead", "cut_off": "cut off"},
    **{"mn_gap": "learned gap", "phi": "ratio", "mn_gap_career": "from career start"},
}
# A table with its title, and the sentences that explain it.
Part = tuple[str, list[str]]


def question_blocks(run: Results, benchmark: bool) -> list[str]:
    """The tables of each question in turn. A sentence that several share comes once."""
    blocks, said = [], set[str]()
    for name in run.study.questions:
        for table, notes in _Summary(run.question(name)).parts(benchmark):
            new = wrapped(" ".join(note for note in notes if note and note not in said))
            blocks.append("\n".join(filter(None, [table, new])))
            said.update(notes)
    return blocks


class _Summary:
    def __init__(self, run: Results) -> None:
        self.run, self.words = run, Words(run)
        self.over_vintages = not run.asked.follows_data and len(run.study.vintages) > _FEW_VINTAGES
        """Whether a row is the mean over vintages, to keep several questions to one screen."""

    def parts(self, benchmark: bool) -> Iterator[Part]:
        run = self.run
        if run.headlines.empty or (run.asked.answer == "choice" and not run.asked.is_numeric):
            return
        if not run.asked.is_numeric:
            count = f"Its {len(run.headlines):,} answers are in results/responses.csv."
            yield wrapped(f"{run.name}: {self.words.subject} {count}"), []
            return
        yield self._gaps()
        yield self._outcomes(benchmark)

    def _title(self) -> str:
        words = self.words
        if self.run.asked.follows_data:
            span = words.when
            what = "inflation" if self.run.study.data.region == "U.S." else words.quantity
            return f"Mean forecast of {what} over {span}, in percent"
        of = "to" if not self.run.asked.series else "on" if words.is_past else "of"
        return f"{self.run.name}: mean {words.noun} {of} {words.subject}{words.in_units}"

    def _gaps(self) -> Part:
        run, title = self.run, self._title()
        personas, pair = run.study.personas, run.study.gap
        if len(personas) > _MAX_PERSONA_COLUMNS:
            personas = [name for name in personas if name in (pair or ())] or personas[:2]
            title += f" ({len(run.study.personas) - len(personas)} more personas are in means.csv)"
        means = run.means.pivot(index=KEYS, columns="persona", values="headline")
        rows = pd.MultiIndex.from_frame(run.means[KEYS].drop_duplicates())
        table = means.reindex(index=rows, columns=personas)
        notes = [self.words.stands_for]
        if self.over_vintages:
            # Personas are comparable only on the vintages that all of them have.
            table = self._mean(table.dropna(subset=table.columns[table.notna().any()]))
            title += f", over {len(run.study.vintages)} vintages"
            notes.append("The files in results/ have each vintage.")
        if not self.words.has_personas:
            table = table.set_axis([self.words.noun], axis=1)
        if pair and len(run.gaps):
            table = pd.concat([table, self._gap_columns().reindex(table.index)], axis=1)
            notes += self._on_gaps(*pair)
        elif pair:
            notes.append(
                f"No gap yet: the study's `gap` needs {' and '.join(pair)} from one model."
            )
        return f"{wrapped(title)}\n{cell_table(table, run, self.words.digits + 1)}", notes

    def _gap_columns(self) -> pd.DataFrame:
        run, gaps = self.run, self.run.gaps
        if self.over_vintages:
            each = pooled = contrast(run.by_persona, run.study.pair)
            if run.pooled is not run:
                pooled = contrast(run.pooled.by_persona, run.study.pair)
            gaps = pd.concat([each[each["model"] != POOLED], pooled[pooled["model"] == POOLED]])
        columns = gaps.set_index(KEYS)[["gap", "ci_low", "ci_high", "gap_ahead"]]
        if run.asked.follows_data:
            return columns
        return columns.iloc[:, : 3 if gaps["ci_low"].notna().any() else 1]

    def _on_gaps(self, high: str, low: str) -> Iterator[str]:
        follows_data = self.run.asked.follows_data
        ahead = ", and the gap ahead leaves out published months" if follows_data else ""
        yield f"The gap is {high} less {low}{ahead}."
        if self.run.gaps["ci_low"].notna().any():
            yield (
                "The 95% intervals describe these models' sampling noise on this prompt, not "
                f"{beyond_intervals(self.run.study)}."
            )
        ordering = _without_copies(self.run.ordering.set_index(KEYS), self.run)
        if len(ordering) and not self.over_vintages:
            rows = "rows" if follows_data else f"rows of {self.run.name}"
            holds = f"{ordering['holds'].sum()} of {len(ordering)} {rows}"
            yield f"The order {low} <= neutral <= {high} holds in {holds}."

    def _outcomes(self, benchmark: bool) -> Part:
        run, words = self.run, self.words
        errors = run.errors.groupby(KEYS, sort=False)[["outcome", "error"]].mean()
        table, notes = errors.iloc[:, :0], []
        if benchmark and has_dated_pair(run.study) and len(run.benchmark):
            learned = run.benchmark.set_index(KEYS)
            birth, career = (learned[learned["learning"] == kind] for kind in ("birth", "career"))
            table = table.join(birth[["mn_high", "mn_low", "mn_gap", "phi"]])
            table = table.join(career["mn_gap"].rename("mn_gap_career"))
            notes.append(
                "The benchmark is not a model's answer. It is the forecast of two people of the "
                "personas' ages who learn from the inflation they have seen since birth "
                "(Malmendier and Nagel)."
            )
            if self.over_vintages:
                table = table.drop(columns=["phi", "mn_gap_career"])
            else:
                notes.append(
                    "The ratio is the personas' gap over that learned gap, which is also given "
                    "with experience counted from the start of their careers."
                )
            table = table.rename(
                columns=dict(zip(["mn_high", "mn_low"], run.study.pair, strict=True))
            )
            notes += learned["note"].unique().tolist()
        if errors["outcome"].notna().any():
            table = pd.concat([table, errors], axis=1)
            whose = "personas' average" if len(run.study.personas) > 1 else "mean"
            notes.append(
                f"The error is the {whose} {words.noun} less the outcome, which is "
                f"{words.outcome_source}."
            )
            if self.over_vintages:
                table["absolute error"] = errors["error"].abs()
                notes.append("Outcomes and errors cover the vintages whose outcome is known.")
        table = self._mean(table) if self.over_vintages else table
        title = "Benchmark and outcome" if "mn_gap" in table else "Outcome"
        return (f"{title}\n{cell_table(table, run, words.digits)}" if notes else ""), notes

    @staticmethod
    def _mean(table: pd.DataFrame) -> pd.DataFrame:
        means = table.groupby(level=KEYS[:2], sort=False).mean()
        return means.set_index(pd.Index([POOLED] * len(means), name="vintage"), append=True)


def cell_table(table: pd.DataFrame, run: Results, digits: int) -> str:
    """A table with `KEYS` in its index. Of a long one, the start of the pooled rows."""
    table = _without_copies(table, run)
    if len(run.study.variants) == 1:
        table = table.droplevel("variant")
    if set(table.index.get_level_values("vintage")) == {POOLED}:
        table = table.droplevel("vintage")
    pooled = table[table.index.get_level_values("model") == POOLED]
    shown = (pooled if len(table) > _MAX_ROWS and len(pooled) else table).head(_MAX_ROWS)
    shown = shown.rename(columns=_HEADINGS)
    text = table_text(shown.reset_index(allow_duplicates=True).rename_axis(columns=None), digits)
    more = len(table) - len(shown)
    return f"{text}\n... and {more:,} more rows in results/" if more else text


def _without_copies(table: pd.DataFrame, run: Results) -> pd.DataFrame:
    """With one model, the pooled rows only repeat its own."""
    single = run.cells.loc[run.cells["answered"] > 0, "model"].nunique() < 2
    return table[table.index.get_level_values("model") != POOLED] if single else table
