"""What one question's numbers are, in words. Each function takes `run.question(name)`."""

from harness.results.results import Results
from harness.results.words import Words
from harness.study.answers.choice import Choice

AS_GIVEN = "the number given"
_RATES = {
    "log-growth": "a year (annualized change in logs)",
    "growth": "a year (compounded)",
    "yearly": "(change on a year before)",
}
_POINTS = {
    "quantiles": "the median of its quantiles",
    "bins": "the mean of its bins, each at its middle and an open one as wide as its neighbour",
    "choice": "the score of the choice",
}


def unit(run: Results, *, of_difference: bool = False) -> str:
    """The unit of an answer, or of the difference between two."""
    question, words = run.asked, Words(run)
    if isinstance(kind := question.answer_type, Choice):
        return f"score ({', '.join(f'{name} = {score:g}' for name, score in kind.scores)})"
    percent = "percentage points" if of_difference else "percent"
    if question.is_growth:
        return f"{percent} {_RATES[question.transform]}"
    if question.transform == "change":
        own = "percentage points" if words.is_percent else f"the units of {question.series}"
        return f"{own} (change from the {question.frequency} before)"
    if words.is_percent:
        return percent
    return f"the units of {question.series}" if question.series else f"as asked in “{words.text}”"


def point(run: Results) -> str:
    """How an answer for one period becomes one number."""
    return _POINTS.get(run.asked.answer, AS_GIVEN)


def summary(run: Results) -> str:
    """How a whole answer becomes one number."""
    if run.asked.is_calendar_year:
        return "its mean over the calendar year, with the months already published filled in"
    if not run.asked.has_path:
        return point(run)
    text = f"its {Words(run).headline}"
    if point(run) != AS_GIVEN:
        text += f", taking for each {point(run)}"
    return text
