"""Finding the JSON answer in text that may have fences, words around it and small slips."""

import json
import re
from typing import Any

from harness.study.answers.spelling import InvalidAnswerError

_MAX_OBJECTS = 100
_OBJECT_START = re.compile(r'\{\s*"')
# Strings come first, so that a repair never reaches inside one.
_SLIP = re.compile(
    r'(?P<string>"(?:[^"\\]|\\.)*+"?)|(?P<minus>[−–](?=[0-9]))|(?P<space>[\u00a0\u202f])'
    r'|(?<=[0-9])\s?%(?=[\s,}\]])|(?<=[:\s])\+(?=[0-9])|,(?=\s*+[}\]])|(?<=\s)//[^\n"/]*+(?=\n)',
    re.DOTALL,
)
_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')
# Rendered Markdown drops the backslash of \", so reasoning ends only where the JSON goes on.
_REASONING = re.compile(
    r'(?P<key>["“”](?:explanation|reasoning)["“”]\s*:\s*)(?:(?P<straight>")|[“”])'
    r'(?P<body>(?:\\.|(?!["“”]\s*:)[^\\])*?)'
    r'(?(straight)"|[“”])(?=\s*(?:\}|,\s*["“”][\w-]+["“”]\s*:))',
    re.DOTALL | re.IGNORECASE,
)
_PLACEHOLDER = r'(?:number|probability|choice|text|"YYYY)'
_QUOTE = re.compile(r'(\\.)|["“”]', re.DOTALL)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        first = found.setdefault(key.lower(), value)
        if first is not value and repr(first) != repr(value):
            raise InvalidAnswerError(f"it gives {key[:40]!r} twice, with different values")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def find_object(text: str, field: str) -> tuple[dict[str, Any], str] | None:
    """The one object that has `field`, and the text around it. None if there is no such JSON."""
    if whole := _decode(text):
        value, end = whole
        if field in value and not text[end:].strip():
            return value, ""
    text = _REASONING.sub(_with_quotes_escaped, text)
    if re.search(f"[“”]{field}[“”]", text, re.IGNORECASE):
        text = re.sub("[“”]", '"', text)
    # The prompt's own example, echoed back, is not an answer.
    mention = re.compile(
        rf'"{field}"\s*:(?!\s*(?:\{{\s*"[^"]*"\s*:\s*)*+{_PLACEHOLDER})', re.IGNORECASE
    )
    if not mention.search(text):
        if re.search(rf'"{field}"\s*:', text):
            # Its persona would pass for the model's reasoning.
            raise InvalidAnswerError("it holds the prompt and no JSON answer; keep only the answer")
        if re.search(r'\{\s*"(?:explanation|reasoning)"\s*:', text):
            raise InvalidAnswerError(f"its JSON is cut off, or has no {field!r}")
        return None

    answers, around, rest = [], [], text
    for _ in range(_MAX_OBJECTS):
        if not (start := _OBJECT_START.search(rest)):
            break
        around.append(rest[: start.start()])
        rest = rest[start.start() :]
        repaired = _SLIP.sub(_repair, rest)
        decoded = _decode(repaired)
        if decoded and field in decoded[0]:
            answers.append(decoded[0])
            rest = repaired[decoded[1] :]
        else:
            around.append("{")
            rest = rest[1:]
    outside = "".join(around) + rest
    if not answers:
        raise InvalidAnswerError("its JSON is cut off or broken (a lost quote, a decimal comma?)")
    if any(answer != answers[0] for answer in answers) or mention.search(outside):
        raise InvalidAnswerError("it holds more than one answer")
    return answers[0], outside


def _decode(text: str) -> tuple[dict[str, Any], int] | None:
    try:
        value, end = _DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return (value, end) if isinstance(value, dict) else None


def _with_quotes_escaped(reasoning: re.Match[str]) -> str:
    body = _QUOTE.sub(lambda found: found[1] or f"\\u{ord(found[0]):04x}", reasoning["body"])
    return f'{reasoning["key"]}"{body}"'


def _repair(slip: re.Match[str]) -> str:
    if string := slip["string"]:
        # A chat window's copy button writes \$ and \~, which JSON does not know.
        return _ESCAPE.sub(r"\1", string) if "\\" in string else string
    return "-" if slip["minus"] else " " if slip["space"] else ""
