import string

import pandas as pd
import pytest

from harness.report.document import Table
from harness.report.latex import escape, table_latex
from tests.report.programs import typeset


def compiled(frame, folder):
    path = folder / "table.tex"
    path.write_text(table_latex(Table("t", "Δ and φ, in %.", frame)), encoding="ascii")
    return typeset([path], folder)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("Δ", r"\ensuremath{\Delta}"),
        ("θ ω", r"\ensuremath{\theta} \ensuremath{\omega}"),
        ("5% & #1", r"5\% \& \#1"),
        ("Stevanović", r"Stevanovi\'{c}"),
        ("e\u0301", r"\'{e}"),
        ("--flag", "-{}-flag"),
        ("a\n\nb", "a b"),
        ("日", "{[}U+65E5{]}"),
    ],
)
def test_escape(text, latex):
    assert escape(text) == latex


def test_every_character_compiles_at_the_start_of_a_row(tmp_path):
    characters = [*string.punctuation, *map(chr, [*range(0x180), *range(0x370, 0x400)]), *"😀−≤€…"]
    text, log = compiled(pd.DataFrame({"text": characters, "n": range(len(characters))}), tmp_path)
    assert "Missing character" not in log
    assert str(len(characters) - 1) in text, "a table longer than a page lost its last row"
    assert {"α", "φ", "θ"} <= set(text)


def test_long_text_wraps_within_the_margins(tmp_path):
    frame = pd.DataFrame({"method": ["kernel"], "A long heading": [1.0], "why": ["reason " * 40]})
    text, log = compiled(frame, tmp_path)
    assert "Overfull" not in log
    assert text.count("reason") == 40


@pytest.mark.parametrize("rows", [2, 50])
def test_many_labels_beside_many_numbers_stay_within_the_margins(tmp_path, rows):
    labels = {"Variant": "pretended-cutoff", "Model": "anthropic:claude-opus-5-5"}
    labels |= {"Vintage": "2021-01", "Persona": "experience-only", "Turn": "posterior"}
    counts = ["Asked", "Answered", "Failed", "Pending", "Cut off", "Refused", "Malformed", "Errors"]
    text, log = compiled(pd.DataFrame([labels | dict.fromkeys(counts, 5)] * rows), tmp_path)
    assert "Overfull" not in log
    assert text.count("2021-01") == rows
