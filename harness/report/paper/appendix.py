"""A run's prompts as a LaTeX appendix, which needs no package."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from harness.report.latex import escape
from harness.report.prose import counted, sentences
from harness.results.results import Results
from harness.store.manifest import Cell

MAX_SHOWN = 12
MAX_CHARACTERS = 8000
"""Of one message. Past it, the middle is left out."""
_TYPED_AS_CODE = '\\{}$&#^_%~"<>|'
"""These are special to LaTeX, and the typewriter font has them at their ASCII places."""


def latex(run: Results) -> str:
    """Every distinct conversation of a small run, and a varied few of a large one."""
    distinct: dict[tuple[str, ...], list[Cell]] = {}
    for _, turns in groupby(run.manifest.cells, lambda cell: cell.place):
        cells = list(turns)
        distinct.setdefault(tuple(cell.prompt for cell in cells), cells)
    shown = _varied(list(distinct.values()))
    printed: dict[str, str] = {}
    body = [line for n, cells in enumerate(shown, 1) for line in _prompt(run, n, cells, printed)]
    for name, coder in run.manifest.coders.items():
        body.append(rf"\subsection*{{\raggedright {escape(f'The prompt of the coding {name}')}}}")
        body += [_remark("Each text takes the place of the three dots."), *_typed(coder.prompt)]
    noun = "conversation" if len(run.study.turns) > 1 else "prompt"
    said = [f"The run has {counted(len(distinct), f'distinct {noun}')}."]
    if len(shown) < len(distinct):
        said.append(
            f"Only {len(shown)} are shown here, chosen to cover as many variants, respondents and "
            "vintages as they can."
        )
    if any("U+" in line for line in body):
        said.append(
            "A character that the typewriter font lacks is shown as its Unicode number, such as "
            "U+65E5."
        )
    introduction = sentences(
        *said,
        "The run’s folder holds each prompt in full, in a file whose name begins as given here.",
    )
    head = [r"% \input this after \appendix.", r"\section{Prompts}\label{app:prompts}"]
    return "\n".join([*head, escape(introduction), "", *body]) + "\n"


def _varied(conversations: Sequence[list[Cell]]) -> list[list[Cell]]:
    """At most `MAX_SHOWN`, each with a new variant if it can, then a new persona or vintage."""
    left = {at: (c.variant, c.persona, c.vintage) for at, (c, *_) in enumerate(conversations)}
    seen: list[set[str]] = [set(), set(), set()]
    chosen: list[int] = []
    while left and len(chosen) < MAX_SHOWN:
        chosen.append(min(left, key=lambda at: list(map(set.__contains__, seen, left[at]))))
        for names, name in zip(seen, left.pop(chosen[-1]), strict=True):
            names.add(name)
    return [conversations[at] for at in sorted(chosen)]


def _prompt(run: Results, number: int, cells: list[Cell], printed: dict[str, str]) -> Iterator[str]:
    """`printed` has the place of each turn that is in the appendix already."""
    first = cells[0]
    title = f"Prompt {number}: persona {first.persona}, vintage {first.vintage}"
    if len(run.study.variants) > 1:
        title += f", variant {first.variant}"
    yield rf"\subsection*{{\raggedright {escape(title)}}}"
    for position, cell in enumerate(cells, 1):
        turn, place = "", f"prompt {number}"
        if len(cells) > 1:
            turn = f"Turn {position} ({cell.turn}). "
            place += f", turn {position}"
        if position > 1:
            turn += "It follows the model’s answer to the turn before. "
        if cell.prompt in printed:
            yield _remark(f"{turn}The text is that of {printed[cell.prompt]}.")
            continue
        printed[cell.prompt] = place
        yield _remark(f"{turn}File {cell.prompt[:12]}.")
        text = run.prompt(cell.prompt)
        if cell.system_length:
            yield from (_remark("In the system’s role:"), *_typed(text[: cell.system_length]))
            yield _remark("In the user’s role:")
        yield from _typed(text[cell.system_length :])


def _remark(text: str) -> str:
    return rf"\par\smallskip\noindent\emph{{{escape(text)}}}\par\nopagebreak\smallskip"


def _typed(text: str) -> Iterator[str]:
    """The text in a typewriter font, with its own line breaks."""
    if (excess := len(text) - MAX_CHARACTERS) > 0:
        half = MAX_CHARACTERS // 2
        yield from _typed(text[:half])
        yield _remark(f"Left out here: {counted(excess, 'character')}.")
        yield from _typed(text[-half:])
        return
    yield r"\begingroup\ttfamily\footnotesize\raggedright\frenchspacing\parskip=0pt"
    for line in text.expandtabs(4).splitlines():
        # A row of figures has no spaces, and needs places to break.
        words = (re.findall(r".{1,16}", word) for word in line.split(" "))
        typed = ("\\allowbreak%\n".join(map(_characters, word)) for word in words)
        yield r"\mbox{}" + re.sub(r"(?<= ) ", r"\\ ", " ".join(typed)) + r"\par"
    yield r"\endgroup"


def _characters(text: str) -> str:
    typed = "".join(map(_character, text))
    return re.sub(r"([-,])(?=\1)", r"\1{}", typed)  # Or two would make a ligature.


@cache
def _character(character: str) -> str:
    return rf"{{\char{ord(character)}}}" if character in _TYPED_AS_CODE else escape(character)
