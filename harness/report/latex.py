"""Tables as booktabs LaTeX. The files are ASCII, so they compile under any engine and encoding."""

import re
import textwrap
import unicodedata

from harness.report.cells import Column, columns
from harness.report.document import Table, code_parts

_ROWS_ON_A_PAGE = 40
_SIZES = {
    r"\footnotesize\setlength{\tabcolsep}{4pt}": (110, 1.9),
    r"\scriptsize\setlength{\tabcolsep}{3pt}": (117, 1.5),
}
"""The width of a line between one-inch margins, and of the space between columns, in digits."""
_WRAP_FROM = 30
"""A column with a cell of this many characters is set as paragraphs, even where it would fit."""
_NARROWEST = 7
"""A month, such as 2021-04, is never broken."""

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


def _prose(text: str) -> str:
    """`escape`, with keys and commands in the typewriter font."""
    parts = enumerate(map(escape, code_parts(text)))
    return "".join(rf"\texttt{{{part}}}" if number % 2 else part for number, part in parts)


def table_latex(table: Table, stamp: str = "") -> str:
    """A float to `\\input`, or a longtable if it would not fit on a page."""
    shown = columns(table)
    size, widths = _fitted(shown)
    # \raggedright takes over \\, which then no longer ends a row.
    end = r" \tabularnewline" if any(widths) else r" \\"
    body = [" & ".join(row) + end for row in zip(*map(_cells, shown, widths), strict=True)]
    head = [r"\toprule", " & ".join(map(_heading, shown, widths)) + r" \\", r"\midrule"]
    caption = f"\\caption{{{_prose(table.caption)}}}\\label{{tab:{table.name}}}"
    note = _prose(f"{table.note} {stamp}".strip())
    notes = (
        [rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\footnotesize {note}}}"] if note else []
    )
    layout = "".join(
        f"p{{{width / _SIZES[size][0]:.3f}\\linewidth}}" if width else "lr"[column.numeric]
        for column, width in zip(shown, widths, strict=True)
    )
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


def _fitted(shown: list[Column]) -> tuple[str, list[int]]:
    """The font's size, and each column's width if it wraps, or 0. The longest give way first."""
    headings = [max(map(len, _heading_lines(column)), default=0) for column in shown]
    for size in _SIZES:
        line, gap = _SIZES[size]
        for cap in range(line, _NARROWEST - 1, -1):
            cells = [c.longest if c.numeric else min(c.longest, cap) for c in shown]
            if sum(map(max, cells, headings)) + gap * len(shown) <= line:
                break
        if cap >= _WRAP_FROM:
            break
    widths = []
    for column, width, heading in zip(shown, cells, headings, strict=True):
        wraps = not column.numeric and column.longest >= min(cap + 1, _WRAP_FROM)
        widths.append(max(width, heading) if wraps else 0)
    return size, widths


def _cells(column: Column, width: int) -> list[str]:
    if not width:
        return list(map(escape, column.cells))
    # A hash or a model's name has no spaces, and needs places to break.
    most = min(width, 20)
    piece = re.compile(rf"\S{{1,{most}}}(?!\S)\s*|\S{{1,{most - 1}}}[-:/_]|\S{{{most}}}")
    return [
        r"\raggedright "
        + "".join(
            escape(part) if part[-1].isspace() else escape(part) + r"\allowbreak{}"
            for part in piece.findall(f"{cell} ")
        ).rstrip()
        for cell in column.cells
    ]


def _heading_lines(column: Column, width: int = 0) -> list[str]:
    """Long headings over short cells are stacked, to keep the table within the margins."""
    return textwrap.wrap(column.heading, width or max(column.longest, 10), break_long_words=False)


def _heading(column: Column, width: int) -> str:
    if len(lines := _heading_lines(column, width)) < 2:
        return escape(column.heading)
    return "\\shortstack[{}]{{{}}}".format("lr"[column.numeric], r"\\".join(map(escape, lines)))
