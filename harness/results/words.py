"""How the terminal and the report speak of one question: its name, periods and units."""

import math
import re
from functools import cached_property

from analysis.transforms import GROWTH_RATES, PER_YEAR
from harness.results.results import Results
from harness.study.personas import NOBODY
from harness.study.questions import PaperQuestion

_DEFINITIONS = {
    "level": "the level of {it}",
    "change": "the change in {it} from the {period} before",
    "log-growth": "{factor} times the {period}ly change in the log of {it}",
    "growth": "the {period}ly growth of {it}, compounded to an annual rate",
    "yearly": "the percent change in {it} from a year before",
}
_ADJUSTMENTS = {
    "published": "We did not adjust it for the seasons, and took it to be adjusted already.",
    "stl": "It is not seasonally adjusted as published, so we adjusted it by the STL method.",
    "none": "We did not adjust it for the seasons.",
}
_STANDS_FOR = {
    "quantiles": "Each answer is a set of quantiles, and counts as its median.",
    "bins": "Each answer is a set of probabilities, and counts as its mean, with each bin at its "
    "middle.",
    "choice": "Each choice counts as the number that the study gives it.",
}
_IN_PERCENT = re.compile(r",? \(?in (?:percent\b(?! of)|%)\)?| \(%\)")
_TEMPLATE = re.compile(r"\{[{%].*?[%}]\}", re.DOTALL)


class Words:
    """The words for a run that has one question, or for `run.question(name)`."""

    def __init__(self, run: Results) -> None:
        self._run, self._asked = run, (asked := run.asked)
        self.is_papers = isinstance(asked, PaperQuestion)
        self.period: str = asked.frequency
        self.label = _IN_PERCENT.sub("", asked.label)
        self.is_past = bool(asked.series) and max(asked.horizons) < 0
        """Whether every period asked lies before the vintage's own."""
        self.noun = "forecast" if asked.series and not self.is_past else "answer"
        self.is_growth = bool(asked.series) and asked.transform in GROWTH_RATES
        says_so = _IN_PERCENT.search(asked.label if asked.series else asked.text)
        self.is_percent = self.is_growth or (bool(says_so) and asked.answer != "choice")
        self.sign = "%" if self.is_percent else ""
        self.points = "percentage points" if self.is_percent else "units"
        """The unit of a difference."""
        self.stands_for = _STANDS_FOR.get(asked.answer, "") if asked.is_numeric else ""
        """How an answer that is not one number becomes one."""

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
        size = self._run.answers["headline"].abs().median()
        if self.is_percent or not (self._asked.series and 0 < size < 2):
            return 2
        return min(2 - math.floor(math.log10(size / 2)), 8)

    @property
    def text(self) -> str:
        """The question in words, less the parts that each variant fills in."""
        return " ".join(_TEMPLATE.sub("…", self._asked.text).split())

    @property
    def quantity(self) -> str:
        """What the series' figures are, such as `U.S. unemployment rate`."""
        prefixes = {"change": "change in "} | dict.fromkeys(GROWTH_RATES, "growth of ")
        is_named = self.is_papers or re.search("inflation|growth|change", self.label, re.IGNORECASE)
        prefix = "" if is_named else prefixes.get(self._asked.transform, "")
        return f"{prefix}{self._run.study.data.region} {self.label}"

    @property
    def subject(self) -> str:
        """What was asked, with its periods."""
        return f"{self.quantity} for {self.when}" if self._asked.series else f"“{self.text}”"

    @property
    def when(self) -> str:
        """The periods asked, seen from a vintage."""
        if self.is_papers:
            months = self._run.study.horizon
            return _periods(list(range(1, months + 1)), "month") if months else "the calendar year"
        horizons = sorted(set(self._asked.horizons))
        if self._asked.year_end and self.period != "year":
            each = "each of " * (len(horizons) > 1)
            return f"the last {self.period} of {each}{_periods(horizons, 'year')}"
        return _periods(horizons, self.period)

    @property
    def has_path(self) -> bool:
        """Whether an answer covers several periods."""
        if self.is_papers:
            return self._run.study.horizon != 1
        return len(set(self._asked.horizons)) > 1

    @property
    def headline(self) -> str:
        """The one number that sums up an answer, as it reads after "the"."""
        if not self._asked.series:
            return "answer"
        return f"mean over {self.when}" if self.has_path else f"value for {self.when}"

    @property
    def definition(self) -> str:
        """What each figure is, in terms of the series as published."""
        periods = self._run.periods(next(iter(self._run.manifest.vintages)))
        it = f"the {self.period}’s average of " * periods.is_averaged + str(self._asked.series)
        formula = _DEFINITIONS[self._asked.transform]
        return formula.format(it=it, period=self.period, factor=100 * PER_YEAR[self.period])

    @property
    def adjustment(self) -> str:
        """What was done about the seasons. It can differ by vintage, since each is tested alone."""
        kinds = [self._run.periods(vintage).adjustment for vintage in self._run.manifest.vintages]
        if 0 < kinds.count("stl") < len(kinds):
            return (
                f"We adjusted it for the seasons by the STL method at {kinds.count('stl')} of "
                f"{len(kinds)} vintages, and used it as published at the others."
            )
        return _ADJUSTMENTS[kinds[-1]]

    @property
    def axis(self) -> str:
        """The label of an axis that shows the answers."""
        if self.is_papers:
            return "Inflation, annualized %"
        if not self.is_growth:
            kind = self._asked.transform.capitalize() if self._asked.series else "Answer"
            return kind + ", percent" * self.is_percent
        is_yearly = self._asked.transform == "yearly" or self.period == "year"
        return "% on a year before" if is_yearly else "Annualized %"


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
        return f"the current {period} and the next" + f" {last}" * (last > 1)
    if first == 1 or last == -1:
        return f"the {'next' if first == 1 else 'previous'} {count} {period}s"
    return f"{period}s {first} to {last} (the current one is 0)"
