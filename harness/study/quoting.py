"""Making the blanks that quote answers: a respondent's earlier ones, and those of its peers."""

from collections.abc import Mapping
from typing import Any

from harness._util.errors import InputError
from harness.study.blanks import Blank, Columns, Remembered
from harness.study.design import Variant
from harness.study.questions import Turn
from harness.study.templates import keys_named, keys_used

SPOT = "\x00blank\x00"
"""Stands for a turn's text while the rest of its prompt is rendered."""


def memory_blank(
    template: str, variant: Variant, reminders: list[tuple[str, list[Remembered]]]
) -> Blank:
    return Blank(
        template=template,
        where="Template memory",
        values=_needed(template, {"values": variant.values}),
        memory=reminders,
    )


def peers_blank(
    turn: Turn, quoted: Mapping[str, str], values: Mapping[str, object], columns: Columns
) -> Blank:
    """`quoted` has the questions whose answers the turn's text shows."""
    return Blank(
        template=turn.text,
        values=_needed(turn.text, values),
        respondent={name: columns[name] for name in keys_used(turn.text, "respondent", columns)},
        peers={question: wait for wait, question in enumerate(quoted)},
    )


def with_template_shown(prompt: str, turn: Turn) -> tuple[str, tuple[int, int]]:
    """`prompt` with the turn's own template in place of `SPOT`, and where that starts and ends."""
    before, *after = prompt.split(SPOT)
    if len(after) != 1:
        raise InputError(
            f"Turn {turn.name!r} quotes `peers`, so the template questions must show its text "
            "once, as it is."
        )
    shown = turn.text.strip().replace("\r", "")
    return before + shown + after[0], (len(before), len(before) + len(shown))


def _needed(template: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Only what a template reads, so that arms which it cannot tell apart share its answers."""
    found = {name: value for name, value in values.items() if keys_named(template, name)}
    if "values" in found:
        used = keys_used(template, "values", found["values"])
        found["values"] = {key: found["values"][key] for key in used}
    found.pop("respondent", None)
    return found
