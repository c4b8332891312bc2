"""What a respondent is reminded of: its earlier answers, and what is known of their outcomes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.study.blanks import Remembered
from harness.study.design import Study
from harness.study.questions import Periods


class Earlier(NamedTuple):
    """A vintage that is remembered."""

    today: str
    """Its date, as the prompt may name it."""
    periods: dict[str, Periods]


def remembered_turns(study: Study, order: Sequence[str]) -> dict[str, str]:
    """For each question, the last turn that asked it, in a conversation with turns in `order`."""
    asks = {turn.name: turn.ask for turn in study.turns}
    return {question: name for name in order for question in asks[name]}


def reminders(
    study: Study,
    turns: dict[str, str],
    earlier: Sequence[Earlier],
    outcomes: dict[str, dict[str, str]],
    label: Callable[[str, str], str],
) -> list[tuple[str, list[Remembered]]]:
    """`Blank.memory`, for a cell that waits for each of `turns` at each earlier vintage in turn.

    `outcomes` are those that the present vintage has published, and `label` names a period.
    """
    distinct, questions, found = list(dict.fromkeys(turns.values())), study.questions, []
    for number, (today, periods) in enumerate(earlier):
        asked = [
            Remembered(
                number * len(distinct) + distinct.index(turn),
                question,
                position,
                label(period, questions[question].frequency) if period else "",
                outcomes.get(question, {}).get(period, ""),
            )
            for question, turn in turns.items()
            for position, period in enumerate(periods[question].asked or [""])
        ]
        found.append((today, asked))
    return found
