"""What a study asks."""

from dataclasses import dataclass

from harness.data.target import Target
from harness.study.answers.date import Date
from harness.study.answers.form import Item, Task

PAPER_QUESTION = "inflation"


@dataclass(frozen=True)
class Question:
    """A target, the periods asked, and the type of the answer."""

    name: str
    target: Target
    label: str
    horizon: int | None
    """A fixed number of periods after the last published one. The default is up to December."""

    def item(self, task: Task, periods: tuple[str, ...], ends: tuple[float, float]) -> Item:
        """The question as one call asks it. `ends` bound the values that are possible."""
        if task == "date":
            return Item(question=self.name, field="month", answer=Date())
        low, high = (end if abs(end) < float("inf") else None for end in ends)
        field = "actual" if task == "recall" else "forecast"
        return Item(question=self.name, field=field, periods=periods, low=low, high=high)
