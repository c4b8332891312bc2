"""A model may give its numbers and decline to explain them. That says nothing of the economy."""

import re

# A refusal opens its text, and looking no further keeps a large run quick.
_OPENING = 300
_FEWEST_WORDS = 4

_EXPLANATION = r"(?:explanation|reasoning|rationale|chain.of.thought|thought process|thinking)"
_UNABLE = r"(?:can(?:not|['’]t| not| only)|won['’]t|will not|unable|not able|decline|rather not)"
_REFUSAL = re.compile(
    rf"\bI\b[^.,;]{{0,15}}\b{_UNABLE} (?:to )?(?:"
    rf"(?:give|provide|share|offer|include|disclose|reveal|show)\b[^.,;]{{0,60}}\b{_EXPLANATION}"
    # "I cannot give an explanation for April's jump" is a remark on the data.
    r"\b(?! (?:for|of) (?!(?:the|this|these|my) (?:forecast|number|answer)))"
    r"|explain(?= (?:my|how I|the forecast)|(?: (?:it|them|this|further))?(?:[.,;]|$)))"
    rf"|^\W*(?:no {_EXPLANATION}|(?:{_EXPLANATION} )?(?:n/a|none|null|omitted|withheld|redacted))"
    r"(?: (?:is )?(?:given|provided|available))?\W*$",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\b(?:sorry|apolog|unfortunately|here (?:is|are)|requested|JSON|happy to|let me know)",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"(?:[^.,;:!?\n]|\.(?=\d))+")


def without_refusal(text: str) -> str:
    """`text` with a refusal to explain blanked out, so that other words keep their positions.

    The apologies that come with a refusal go too. If they were all that it said, nothing is left.
    """
    if not _REFUSAL.search(text[:_OPENING]):
        return text

    def kept(clause: re.Match[str]) -> str:
        said = clause[0]
        return " " * len(said) if _REFUSAL.search(said) or _COURTESY.search(said) else said

    rest = _CLAUSE.sub(kept, text)
    return rest if len(re.findall(r"\w+", rest)) >= _FEWEST_WORDS else ""
