"""Saved figures, tables on a phone and code in sentences, in Chromium."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from harness.report.document import Bullets, Document, Figure, Notice, Panel, Section, Table
from harness.report.latex import table_latex
from harness.report.style import Key
from harness.report.write import write_document
from tests.report.programs import chromium

SAID = "Set `<b>cutoff_1</b>`, as “the `user` wrote” it."
LABELS = pd.MultiIndex.from_product([["cpi", "gdp"], [0, 4], ["openai:gpt-6.2-sol", "spf"]])
SCORES = LABELS.to_frame(index=False, name=["Question", "Horizon", "Forecaster"]).assign(
    **{f"Score {number}": 0.25 + number for number in range(12)}
)
TABLE = Table("scores", SAID, SCORES, note=SAID)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    panel = Panel(lambda axes: axes.plot([1, 2]), "", "Vintage", "Inflation, percent")
    figures = [
        Figure(f"of{n}", "The `caption`.", [panel] * n, [Key("arm")], note=SAID, context="Asked.")
        for n in (1, 3)
    ]
    blocks = [SAID, Notice(SAID), Bullets([SAID, (SAID, SAID)]), *figures, TABLE]
    document = Document("Parts", [Section("All", blocks)], SAID, [SAID], stamp="Stamped.")
    path = write_document(document, tmp_path_factory.mktemp("parts"))
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.goto(path.as_uri())
        yield page


def saved(page, name):
    with page.expect_download() as download:
        page.click(f"[data-file='{name}']")
    return download.value.path().read_bytes()


def test_a_saved_figure_has_its_caption_and_notes(page):
    texts = ElementTree.fromstring(saved(page, "of1.svg")).iterfind(".//{*}text")
    words = [text.text for text in texts]
    assert words[:2] == ["The caption.", "arm"]
    assert "Inflation, percent" in words
    assert words[-2:] == ["Asked.", "Stamped."]


@pytest.mark.parametrize("name", ["of1.png", "of3.png"])
def test_the_last_panel_of_a_saved_figure_is_in_the_middle(page, name):
    pixels = np.asarray(Image.open(io.BytesIO(saved(page, name))).convert("RGB"), int)
    is_blue = pixels[..., 2] - pixels[..., 0] > 100
    _, across = is_blue[len(pixels) // 2 if name == "of3.png" else 0 :].nonzero()
    assert across.mean() / pixels.shape[1] == pytest.approx(0.5, abs=0.1)


def test_on_a_phone_all_of_a_rows_labels_stay_in_view(page):
    page.eval_on_selector(".scroll", "box => { box.scrollLeft = box.scrollWidth; }")
    assert page.eval_on_selector(".scroll", "box => box.scrollLeft") > 200
    cells = page.locator("tbody tr").last.locator("td")
    label, last = cells.first.bounding_box(), cells.last.bounding_box()
    assert 0 <= label["x"] < label["x"] + label["width"] < last["x"] < 360 - last["width"]
    under = cells.first.evaluate("cell => getComputedStyle(cell, '::after').content")
    assert (cells.first.inner_text(), under) == ("gdp", '"Horizon 4 · spf"')
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_backticks_become_code_and_quoted_text_keeps_its_own(page):
    text = page.inner_text("body")
    assert text.count("Set <b>cutoff_1</b>, as “the `user` wrote” it.") == 11
    assert "`" not in text.replace("`user`", "")
    assert set(page.locator("code").all_inner_texts()) == {"<b>cutoff_1</b>", "caption"}


def test_backticks_become_code_in_latex():
    table = Table("t", "Set `a_b`.", SCORES, note="Run `score`.")
    latex = table_latex(table, "See `x`.")
    assert r"\caption{Set \texttt{a\_b}.}" in latex
    assert r"Run \texttt{score}. See \texttt{x}." in latex
