"""The prompt ρ(D, I, P): data, instructions and persona, in that order."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from traceback import extract_tb

import jinja2
import pandas as pd
from jinja2.sandbox import ImmutableSandboxedEnvironment

from analysis.inflation import annualized_growth
from harness._util.errors import InputError, unknown
from harness._util.files import named_files, read_text
from harness._util.periods import month_in_words
from harness.data import Vintage
from harness.study.answers.form import Form
from harness.study.design import Column, Data, Study, Templates, Variant
from harness.study.questions import Question
from harness.study.wording import Wording

MAX_PROMPT_CHARACTERS = 2_000_000

_UNIT_LABELS = {
    "annualized": "monthly change, annualized %",
    "yearly": "change over 12 months, %",
    "percent": "%",
    "level": "level",
}
_INDEX_LABELS = {
    "published": "seasonally adjusted index",
    "stl": "index, seasonally adjusted by the STL method",
    "none": "index as published",
}
_GROWTH_UNITS = ("annualized", "yearly")
_DEFAULT_TEMPLATES = {
    "forecast": Templates(data="data", instructions="instructions", persona="persona"),
    "date": Templates(data="data", instructions="guess-date", persona="persona"),
    "recall": Templates(data="", instructions="recall", persona="persona"),
}


class TemplateSet:
    """Sandboxed templates from `prompts/`. `sources` keeps the text of each one used."""

    def __init__(self, *folders: Path) -> None:
        self._files = named_files("prompts", ".j2", *folders)
        self.sources: dict[str, str] = {}
        self._environment = ImmutableSandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._load),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def _load(self, name: str) -> tuple[str, str, None]:
        stem = name.removesuffix(".j2")
        if stem not in self._files:
            raise unknown("template", stem, self._files)
        self.sources[stem] = read_text(self._files[stem])
        return self.sources[stem], str(self._files[stem]), None

    def render(self, name: str, values: Mapping[str, object]) -> str:
        pieces, length = [], 0
        try:
            for piece in self._environment.get_template(name).generate(values):
                pieces.append(piece)
                if (length := length + len(piece)) > MAX_PROMPT_CHARACTERS:
                    raise OverflowError(f"it renders over {MAX_PROMPT_CHARACTERS:,} characters")
        except InputError:
            raise
        except Exception as error:  # A template is the user's code and can raise anything.
            frames = [f for f in extract_tb(error.__traceback__) if f.filename.endswith(".j2")]
            place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else name
            raise InputError(f"Template {place}: {error}") from None
        # Line ends in text from Python must hash as those from a file do.
        return re.sub(r"\r\n?", "\n", "".join(pieces)).strip("\n")


class PromptMaker:
    """Renders one variant's prompts."""

    def __init__(self, study: Study, variant: Variant, wording: Wording) -> None:
        self._data, self._variant = study.data, variant
        self._templates = TemplateSet(*wording.search_path(study.folders))
        self._explanation = wording.explanation
        layers = [_DEFAULT_TEMPLATES[variant.task], study.templates, variant.templates]
        if variant.task != "forecast":
            # The study's own instructions ask for a forecast, and recall shows no data.
            shown = study.templates.data if variant.task == "date" else None
            layers[1] = Templates(data=shown, persona=study.templates.persona)
        self.names: dict[str, str] = {}
        for layer in layers:
            self.names |= layer.model_dump(exclude_none=True)

    def prefix(
        self,
        month: str,
        table: pd.DataFrame,
        question: Question,
        asked: list[str],
        adjustment: str,
        ends: tuple[float, float],
    ) -> tuple[str, Form]:
        """The data and instructions, and the form of the answer that they ask for."""
        hidden = self._variant.hide_dates
        vintage, ahead = pd.Period(month, "M"), pd.PeriodIndex(asked, freq="M")
        first = min(table.index[0], ahead[0])

        def label(month: pd.Period) -> str:
            return f"m{(month - first).n + 1:02d}" if hidden else str(month)

        months = [label(month) for month in ahead]
        item = question.item(self._variant.task, tuple(months), ends)
        form = Form(explanation=self._explanation, task=self._variant.task, items=(item,))
        values = {
            "today": f"month {label(vintage)}" if hidden else month_in_words(month),
            "vintage": label(vintage),
            "region": self._data.region,
            "target": question.label,
            "index": _INDEX_LABELS[adjustment],
            "columns": [
                {"name": column.name, "label": column.label, "unit": _UNIT_LABELS[column.unit]}
                for column in self._data.columns
            ],
            "rows": [
                {"month": label(month), "cells": cells}
                for month, cells in zip(table.index, table.to_numpy().tolist(), strict=True)
            ],
            "months": months,
            "answer_format": form.example,
            "values": self._variant.values,
        }
        names = filter(None, (self.names["data"], self.names["instructions"]))
        return "".join(self._templates.render(name, values) + "\n\n" for name in names), form

    def used_sources(self) -> dict[str, str]:
        return self._templates.sources

    def persona(self, text: str) -> str:
        values = {"persona": text, "values": self._variant.values}
        return self._templates.render(self.names["persona"], values) + "\n"


def data_table(data: Data, vintage: Vintage) -> pd.DataFrame:
    """The prompt's table as text. A value that was not published is empty, never estimated."""
    last = pd.Period(vintage.month, "M") - 1
    levels = {
        column.name: vintage.shown(column.series, column.unit in _GROWTH_UNITS)
        for column in data.columns
    }
    published = [series.dropna().index for series in levels.values()]
    for column, months in zip(data.columns, published, strict=True):
        if months.empty:
            raise InputError(f"Vintage {vintage.month} has no values of {column.series!r}.")
    last = max(last, *(months[-1] for months in published))
    first = max(last - (data.months - 1), min(months[0] for months in published))
    # Twelve months more, for the changes in the first rows.
    span = pd.period_range(first - 12, last, freq="M")
    cells = {
        column.name: _texts(_in_unit(levels[column.name].reindex(span), column)[12:], column)
        for column in data.columns
    }
    for column, months in zip(data.columns, published, strict=True):
        if not any(cells[column.name]):
            raise InputError(
                f"{column.series!r} ends in {months[-1]}, so the prompt of vintage {vintage.month} "
                "would show none of it. Raise data.months, or use a newer file."
            )
    return pd.DataFrame(cells, index=span[12:], dtype=object)


def _in_unit(levels: pd.Series, column: Column) -> list[float]:
    if column.unit in ("percent", "level"):
        return levels.tolist()
    if (levels <= 0).any():
        raise InputError(
            f"{column.series!r} has a value of zero or less, so it has no growth rate. "
            'Give its column unit = "level" or "percent".'
        )
    if column.unit == "yearly":
        return (100 * (levels / levels.shift(12) - 1)).tolist()
    return annualized_growth(levels).reindex(levels.index).tolist()


def _texts(values: list[float], column: Column) -> list[str]:
    """Two decimals, or three significant digits of a small series that they would blur."""
    known = [abs(value) for value in values if not math.isnan(value)]
    digits = 2
    if column.unit in ("percent", "level") and any(round(value, 2) != value for value in known):
        digits = max(2, 2 - math.floor(math.log10(max(known))))
    return ["" if math.isnan(value) else f"{value:.{digits}f}" for value in values]
