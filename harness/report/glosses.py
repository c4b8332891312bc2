"""What the names of a study's variants and turns stand for, as notes under a table."""

from collections.abc import Collection

from harness.report.prose import listed, sentences
from harness.report.style import shorten
from harness.results.words import fixed_words
from harness.study.design import Study

_MOST_NAMES, _MAX_TEXT = 4, 120


def on_variants(study: Study, names: Collection[str]) -> str:
    """The values that each of a few variants gives to the prompt."""
    if not 1 < len(names) <= _MOST_NAMES:
        return ""
    said = []
    for name, variant in (study.arms | study.variants).items():
        values = [
            f"{key} to “{shorten(str(value), _MAX_TEXT).rstrip('.')}”"
            for key, value in variant.values.items()
            if value != "" and not isinstance(value, dict)
        ]
        if values and name in names:
            said.append(f"The variant “{name}” sets {listed(values, 2)}.")
    return sentences(*said)


def on_turns(study: Study, names: Collection[str]) -> str:
    """The text of each of a few turns."""
    if len(names) > _MOST_NAMES:
        return ""
    texts = {turn.name: fixed_words(turn.text) for turn in study.turn if turn.name in names}
    return sentences(
        *(
            f"Turn “{name}” says “{shorten(text, _MAX_TEXT).rstrip('.')}”."
            for name, text in texts.items()
            if text.strip("… ")
        )
    )
