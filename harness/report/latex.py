"""Tables as booktabs LaTeX. The files are ASCII, so they compile under any engine and encoding."""

import re
import textwrap
import unicodedata

from harness.report.cells import Column, columns
from harness.report.document import Table

_ROWS_ON_A_PAGE = 40
_LINE_WIDTH = 105
"""Roughly, in characters of \\footnotesize, between one-inch margins."""
_WRAP_FROM = 30
"""A column with a cell of this many characters is set as paragraphs."""

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_MATH = {
    **{chr(ord("α") + n): f"\\{name}" for n, name in enumerate(_GREEK.split())},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    **{"Γ": r"\Gamma", "Δ": r"\Delta", "Θ": r"\Theta", "Λ": r"\Lambda", "Ξ": r"\Xi", "Π": r"\Pi"},
    **{"Σ": r"\Sigma", "Υ": r"\Upsilon", "Φ": r"\Phi", "Ψ": r"\Psi", "Ω": r"\Omega", "ϕ": r"\phi"},
    **{"−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "≈": r"\approx", "≠": r"\neq"},
    **{"≤": r"\leq", "≥": r"\geq", "→": r"\rightarrow", "∞": r"\infty", "√": r"\surd"},
    **{"²": "^2", "³": "^3", "°": r"^\circ", "′": "'", "<": "<", ">": ">", "|": "|", "µ": r"\mu"},
}
_TEXT = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # After a line break, a bare [ or * would be read as its argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: f"\\ensuremath{{{command}}}" for character, command in _MATH.items()},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", '"': "''", "`": "{}`"},
    **{"…": r"\ldots{}", "†": r"\dag{}", "§": r"\S{}", "£": r"\pounds{}", "€": r"\texteuro{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ı": r"\i{}"},
    **{"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """`text` as LaTeX that prints it. What the standard fonts lack prints as its code point."""
    text = unicodedata.normalize("NFC", re.sub(r"\s+", " ", text))
    return "-{}-".join("".join(map(_character, part)) for part in text.split("--"))


def table_latex(table: Table, stamp: str = "") -> str:
    """A float to `\\input`, or a longtable if it would not fit on a page."""
    shown = columns(table)
    # \raggedright takes over \\, which then no longer ends a row.
    end = r" \tabularnewline" if any(map(_wraps, shown)) else r" \\"
    body = [" & ".join(row) + end for row in zip(*map(_cells, shown), strict=True)]
    head = [r"\toprule", " & ".join(map(_heading, shown)) + r" \\", r"\midrule"]
    caption = f"\\caption{{{escape(table.caption)}}}\\label{{tab:{table.name}}}"
    note = escape(f"{table.note} {stamp}".strip())
    notes = [rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\footnotesize {note}}}"] * bool(note)
    size, layout = r"\footnotesize\setlength{\tabcolsep}{4pt}", _layout(shown)
    if _fixed_width(shown) > _LINE_WIDTH:
        size = r"\scriptsize\setlength{\tabcolsep}{3pt}"
    foot = [*body, r"\bottomrule"]
    if len(body) > _ROWS_ON_A_PAGE:
        lines = [r"% Needs \usepackage{booktabs,longtable}", f"\\begingroup{size}"]
        lines += [f"\\begin{{longtable}}{{{layout}}}", caption + r" \\", *head, r"\endfirsthead"]
        lines += [*head, r"\endhead", *foot, r"\end{longtable}", *notes, r"\endgroup"]
    else:
        lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering", caption]
        lines += [r"\smallskip", size, f"\\begin{{tabular}}{{{layout}}}", *head, *foot]
        lines += [r"\end{tabular}", *notes, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if " " <= character <= "~":
        return character
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _wraps(column: Column) -> bool:
    return column.longest >= _WRAP_FROM


def _cells(column: Column) -> list[str]:
    if not _wraps(column):
        return list(map(escape, column.cells))
    # A hash or an address has no spaces, and needs places to break.
    pieces = (re.split(r"(\S{16})(?=\S{4})", cell) for cell in column.cells)
    return [
        r"\raggedright "
        + "".join(escape(piece) + r"\allowbreak{}" * (n % 2) for n, piece in enumerate(cell))
        for cell in pieces
    ]


def _heading(column: Column) -> str:
    """Long headings over short cells are stacked, to keep the table within the margins."""
    lines = textwrap.wrap(column.heading, max(column.longest, 10), break_long_words=False)
    if len(lines) < 2:
        return escape(column.heading)
    return "\\shortstack[{}]{{{}}}".format("lr"[column.numeric], r"\\".join(map(escape, lines)))


def _fixed_width(shown: list[Column]) -> int:
    return sum(max(column.longest, 7) + 2 for column in shown if not _wraps(column))


def _layout(shown: list[Column]) -> str:
    """Columns of long text share what the others leave of the line."""
    long = sum(column.longest for column in shown if _wraps(column))
    free = min(max(0.93 - _fixed_width(shown) / _LINE_WIDTH, 0.3), long / 85)
    return "".join(
        f"p{{{free * column.longest / long:.2f}\\linewidth}}"
        if _wraps(column)
        else "lr"[column.numeric]
        for column in shown
    )
