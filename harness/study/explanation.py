"""Where an answer's explanation goes, and what that changes in a template."""

import re
from typing import Literal

from harness._util.errors import InputError

Position = Literal["first", "last", "none"]

# The words with which the built-in templates ask for it, and what takes their place. They are
# replaced as a template is read, and so also in a user's copy and in those that a run folder kept
# from an earlier release. These words are part of requests: see `Revision` before changing any.
_REWORDED: dict[str, dict[Position, str]] = {
    " Explain your forecast in 150 to 250 words.": {
        "last": " Give your forecast first, and then explain it in 150 to 250 words.",
        "none": "",
    },
    "Explain your answer in at most 100 words. ": {
        "last": "Give your answer first, and then explain it in at most 100 words. ",
        "none": "",
    },
    ", and explain it in at most 100 words.": {
        "last": ", and then explain it in at most 100 words.",
        "none": ".",
    },
    " Say in at most 100 words what you remember of it.": {
        "last": " Give the figures first, and then say in at most 100 words what you remember.",
        "none": "",
    },
}
_FIELD = r'"(?:explanation|reasoning)"\s*:'
_REQUEST = re.compile(r"\bExplain (?:your|why|how|it|briefly|in)\b")


def reworded(template: str, position: Position) -> str:
    if position == "first":
        return template
    for words, replacements in _REWORDED.items():
        template = template.replace(words, replacements[position])
    return template


def check_own_words(template: str, where: str, position: Position, asks_for_words: bool) -> None:
    """Refuse a text that plainly asks for something other than the setting does.

    In a study that `asks_for_words`, "Explain why" may be meant for a question's answer.
    """
    if position == "first":
        return
    setting = f'the study has explanation = "{position}"'
    if re.search(_FIELD if position == "none" else r"\{\s*" + _FIELD, template):
        raise InputError(
            f"{where} has an example answer of its own, which does not fit, since {setting}. "
            "Take the example out. A template can show the right one with {{ answer_format }}."
        )
    if position == "none" and not asks_for_words and (found := _REQUEST.search(template)):
        raise InputError(
            f"{where} says “{found[0]} …”, but {setting}. Take that sentence out, or set "
            'explanation = "last".'
        )
