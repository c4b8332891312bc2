"""How the terminal and the report speak of one question: its name, periods and units."""

import math
import re
from functools import cached_property

import pandas as pd

from analysis.inference.differences import fewest_vintages
from analysis.transforms import PER_YEAR
from harness.data.names import FIRST_RELEASE, vintage_month
from harness.results.results import Results
from harness.study.answers.choice import Choice
from harness.study.design import Study
from harness.study.personas import NOBODY

_DEFINITIONS = {
    "level": "{it}, in its own units",
    "change": "the change in {it} from the {period} before",
    "log-growth": "{factor} times the {period}ly change in the log of {it}",
    "growth": "the {period}ly growth of {it}, compounded to an annual rate",
    "yearly": "the percent change in {it} from a year before",
}
_STANDS_FOR = {
    "quantiles": "Each answer is a set of quantiles, and counts as its median.",
    "bins": "Each answer is a set of probabilities, and counts as its mean, with each bin at its "
    "middle.",
}
_MUCH_MISSING = 0.2
"""From this share on, missing answers are a run's main limit."""
_IN_PERCENT = re.compile(r",? \(?in (?:percent\b(?! of)|%)\)?| \(%\)")
_TEMPLATE = re.compile(r"\{[{%].*?[%}]\}", re.DOTALL)


class Words:
    """The words for a run that has one question, or for `run.question(name)`."""

    def __init__(self, run: Results) -> None:
        self._run, self._asked = run, (asked := run.asked)
        self.period: str = asked.frequency
        self.label = _IN_PERCENT.sub("", asked.label)
        self.is_past = bool(asked.series) and max(asked.horizons) < 0
        """Whether every period asked lies before the vintage's own."""
        self.noun = "forecast" if asked.series and not self.is_past else "answer"
        says_so = _IN_PERCENT.search(asked.label if asked.series else asked.text)
        self.is_percent = asked.is_growth or (bool(says_so) and asked.answer != "choice")
        self.sign = "%" if self.is_percent else ""
        self.points = "percentage points" if self.is_percent else "units"
        """The unit of a difference."""
        self.short_points = "points" if self.is_percent else "units"
        self.stands_for = _STANDS_FOR.get(asked.answer, "")
        """How an answer that is not one number becomes one."""
        self.scale = ""
        """The two ends of the choices' scores, as they read after "a scale"."""
        if isinstance(kind := asked.answer_type, Choice) and kind.scores:
            ends = (pick(kind.scores, key=lambda each: each[1]) for pick in (min, max))
            self.scale = "from {} to {}".format(
                *(f"{score:g}".replace("-", "−") + f" (“{name}”)" for name, score in ends)
            )
            scores = ", ".join(f"“{name}” as {score:g}" for name, score in kind.scores)
            self.stands_for = f"Choices count as numbers: {scores}."
            if unscored := " or ".join(f"“{name}”" for name in asked.unscored):
                self.stands_for += f" Those who say {unscored} are left out of means."

    @property
    def has_personas(self) -> bool:
        return self._run.study.personas != [NOBODY]

    @property
    def in_units(self) -> str:
        """To follow the name of a figure. The units of a question in words are not known."""
        own = ", in the series’ own units" if self._asked.series else ""
        return ", in percent" if self.is_percent else own

    @cached_property
    def digits(self) -> int:
        """Two decimals, or more for answers so small that two would hide their differences."""
        size = self._run.headlines["headline"].abs().median()
        if self.is_percent or not (self._asked.series and 0 < size < 2):
            return 2
        return min(2 - math.floor(math.log10(size / 2)), 8)

    @property
    def text(self) -> str:
        """The question in words, less the parts that each variant fills in."""
        return fixed_words(self._asked.text)

    @property
    def quantity(self) -> str:
        """What the series' figures are, such as `U.S. unemployment rate`."""
        prefix, already = "", "change"
        if self._asked.is_growth:
            prefix, already = "growth of ", "inflation|growth|change"
        elif self._asked.transform == "change":
            prefix = "change in "
        if self._asked.is_data_target or re.search(already, self.label, re.IGNORECASE):
            prefix = ""
        return f"{prefix}{self._run.study.data.region} {self.label}"

    @property
    def subject(self) -> str:
        """What was asked, with its periods."""
        return f"{self.quantity} for {self.when}" if self._asked.series else f"“{self.text}”"

    @property
    def when(self) -> str:
        """The periods asked, seen from a vintage."""
        if self._asked.follows_data:
            months = self._asked.months
            return _periods(list(range(1, months + 1)), "month") if months else "the calendar year"
        horizons = sorted(set(self._asked.horizons))
        if self._asked.year_end and self.period != "year":
            years = _periods(horizons, "year")
            if len(horizons) > 1:
                years = f"each of {years} (its horizons count years)"
            return f"the last {self.period} of {years}"
        return _periods(horizons, self.period)

    @property
    def headline(self) -> str:
        """The one number that sums up an answer, as it reads after "the"."""
        if not self._asked.series:
            return "answer"
        return f"mean over {self.when}" if self._asked.has_path else f"value for {self.when}"

    @property
    def definition(self) -> str:
        """What each figure is, in terms of the series as published."""
        periods = self._run.periods(next(iter(self._run.manifest.vintages)))
        it = f"“{self._asked.series}”"
        if periods.is_averaged:
            it = f"the {self.period}’s average of {it}"
        formula = _DEFINITIONS[self._asked.transform]
        return formula.format(it=it, period=self.period, factor=100 * PER_YEAR[self.period])

    @property
    def adjustment(self) -> str:
        """Our own seasonal adjustment, if any. Each vintage is tested for seasons by itself."""
        kinds = [self._run.periods(vintage).adjustment for vintage in self._run.manifest.vintages]
        if not (count := kinds.count("stl")):
            return ""
        where = f" at {count} of {len(kinds)} vintages" if count < len(kinds) else ""
        series = f"The series “{self._asked.series}”"
        return f"{series} was seasonally adjusted here, by the STL method{where}."

    @property
    def outcome_source(self) -> str:
        """Which figures count as the outcome, as it reads after "is"."""
        record = self._run.outcome_source
        if record is None or record.vintage == FIRST_RELEASE:
            return "the first release"
        if record.source in ("fred-md", "bls"):
            return f"from {record.source} {record.vintage}"
        return f"from the data as of {record.vintage}"

    @property
    def variable(self) -> str:
        """What an axis calls it. A question in words has only its name, unless it has a label."""
        if self._asked.series:
            return self.quantity
        return f"answer to “{self.label}”" if self.label == self._run.name else self.label

    @property
    def unit(self) -> str:
        """Of one answer, as it follows the variable on an axis."""
        asked = self._asked
        if asked.is_growth:
            is_yearly = asked.transform == "yearly" or self.period == "year"
            return "% on a year before" if is_yearly else "annualized %"
        if self.is_percent:
            return "percent"
        if asked.answer == "choice":
            return "score of the choice"
        return "in the series’ units" if asked.series else "in the question’s units"

    @property
    def axis(self) -> str:
        """The label of an axis that shows answers, or the series."""
        return f"{self.variable[:1].upper()}{self.variable[1:]}, {self.unit}"

    def difference_axis(self, what: str) -> str:
        """The label of an axis that shows differences. `what` is, say, `Effect on`."""
        return f"{what} {self.variable}, {self.points if self.is_percent else self.unit}"

    @property
    def key_to_axis(self) -> str:
        """What a reader needs to understand `axis` without the page."""
        asked = "" if self._asked.series else f"The question was: “{self.text}”"
        return " ".join(filter(None, [asked, self.stands_for]))


def much_missing(cells: pd.DataFrame) -> str:
    """A sentence, if a large share of these cells' answers is not in."""
    asked, answered = cells[["asked", "answered"]].sum()
    if asked - answered >= _MUCH_MISSING * asked:
        return f"Only {answered:,} of the {asked:,} answers are in, so the results may change."
    return ""


def beyond_intervals(study: Study) -> str:
    """What the intervals do not cover."""
    if study.factor:
        return "other models, or prompts beyond the factors’ levels"
    return "other models or wordings"


def main_limit(run: Results) -> str:
    """What a reader must bear in mind most, for the run as a whole."""
    study, cells = run.study, run.cells
    # Failed guesses of the date, say, change no forecast.
    forecasts = cells[[study.variants[name].task == "forecast" for name in cells["variant"]]]
    if missing := much_missing(forecasts if len(forecasts) else cells):
        return missing
    is_short = len(study.vintages) < fewest_vintages(run.overlap)
    if study.gap and forecasts["answered"].max() == 1 and is_short:
        return "Each prompt was answered once, so a difference may be chance."
    limit = "The results hold for these models and these prompts."
    known = [run.question(name) for name in run.numeric_questions]
    known = [each for each in known if each.errors["outcome"].notna().any() or _is_late(each)]
    if known and all(Words(each).is_past for each in known):
        limit = "The periods asked lie in the past, so a small error shows recall, and not skill."
    elif known and not all(study.variants[name].hide_dates for name in set(forecasts["variant"])):
        limit = (
            "The outcome is known by now, and a model may have read it in training. So a "
            "forecast may owe something to hindsight."
        )
    if study.personas != [NOBODY]:
        limit += " A model that plays a part is no evidence of what people of that kind believe."
    return limit


def _is_late(run: Results) -> bool:
    """Whether a series was asked about months after its vintage, whatever data are at hand."""
    vintages = map(vintage_month, run.manifest.vintages if run.asked.series else ())
    asked = pd.Period(run.asked_until[:7] or None, "M")
    return any(pd.Period(month, "M") + 1 < asked for month in vintages)


def _periods(horizons: list[int], period: str) -> str:
    first, last, count = horizons[0], horizons[-1], len(horizons)
    if count == 1:
        near = {-1: "the previous", 0: "the current", 1: "the next"}
        far = f"the {period} {abs(first)} {period}s {'ahead' if first > 0 else 'back'}"
        return f"{near[first]} {period}" if first in near else far
    if last - first >= count:
        listed = f"{', '.join(map(str, horizons[:-1]))} and {last}"
        return f"{period}s {listed} (the current one is 0)"
    if first == 0:
        following = f"the next {last}" if last > 1 else "the next"
        return f"the current {period} and {following}"
    if first == 1 or last == -1:
        return f"the {'next' if first == 1 else 'previous'} {count} {period}s"
    return f"{period}s {first} to {last} (the current one is 0)"


def fixed_words(template: str) -> str:
    """On one line, with "…" for each part that is filled in."""
    return " ".join(_TEMPLATE.sub("…", template).split())
