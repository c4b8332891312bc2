import csv
import subprocess
import sys

import matplotlib
import pandas as pd
import pytest

from harness.report.cells import columns, number
from harness.report.document import Bullets, Code, Document, Figure, Notice, Panel, Section, Table
from harness.report.drawing import compose
from harness.report.style import Key
from harness.report.write import write_document
from tests.report.pages import RISKY, Page
from tests.report.programs import pdf_text, typeset


def bars(axes):
    axes.barh(RISKY, range(len(RISKY)))


@pytest.fixture(scope="module")
def risky(tmp_path_factory):
    """Text that means something to HTML, a spreadsheet, mathtext, LaTeX or rich, in every slot."""
    text = " ".join(RISKY)
    table = Table("names", text, pd.DataFrame({"=name": RISKY, "value": -1.0}), note=text)
    figure = Figure("bars", text, [Panel(bars, "$a$", "$b$", "$c$")], [Key("$d$")], note=text)
    blocks = [text, Bullets(RISKY), Notice(text), Code(text), table, Section(text, [figure])]
    document = Document(text, [Section(text, blocks)], text, RISKY, stamp="$e$ [stamp]")
    folder = tmp_path_factory.mktemp("risky")
    write_document(document, folder, export=True)
    return folder


def test_text_stays_text_in_the_page(risky):
    page = Page(risky / "report.html")
    assert len(page.scripts) == 1
    assert "alert" not in page.scripts[0]
    assert page.text.count(RISKY[0]) == 15
    assert {*RISKY, "$a$", "$b$", "$c$"} <= set(page.figure_text)


def test_text_stays_text_in_csv(risky):
    with (risky / "results/names.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert rows[0] == ["'=name", "value"]
    assert rows[2] == ["'=1+1", "-1"]


def test_text_stays_text_in_latex(risky, tmp_path):
    text, _ = typeset([risky / "results/tables/names.tex"], tmp_path)
    starts = [line.split()[0] for line in text.splitlines() if line.endswith("1.00")]
    assert starts == RISKY
    assert "$e$ [stamp]" in text


def test_text_stays_text_in_exported_figures(risky):
    text = pdf_text(risky / "results/figures/bars.pdf")
    for expected in [*RISKY, "$a$", "$b$", "$d$", "$e$ [stamp]"]:
        assert expected in text
    assert (risky / "results/figures/bars.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_refers_to_nothing_outside_itself(risky):
    page = Page(risky / "report.html")
    addresses = [v for _, found in page.tags for k, v in found.items() if k in ("src", "href")]
    assert addresses
    assert all(address.startswith(("data:", "#")) for address in addresses)


def test_a_long_table_is_cut_on_the_page_and_whole_in_its_file(tmp_path):
    frame = pd.DataFrame({"row": [f"row-{n}" for n in range(100)], "unshown": 1})
    table = Table("long", "Rows.", frame, columns={"row": "Row"}, max_rows=10)
    page = Page(write_document(Document("Title", [Section("Rows", [table])]), tmp_path))
    assert "row-9 The first 10 of 100 rows are shown" in page.text
    assert "unshown" not in page.text
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results/long.csv"), frame)
    assert not (tmp_path / "results/tables").exists()


def test_a_very_large_table_is_downloaded_from_its_file(tmp_path):
    table = Table("large", "Rows.", pd.DataFrame({"n": range(30_000)}))
    page = Page(write_document(Document("Title", [Section("Rows", [table])]), tmp_path))
    assert page.values("a", "href") == ["results/large.csv"]


@pytest.mark.parametrize("names", [["../up"], ["same", "Same"], [""]])
def test_a_name_cannot_leave_the_folder_or_replace_another_file(names, tmp_path):
    tables = [Table(name, "", pd.DataFrame({"a": [1]})) for name in names]
    with pytest.raises(ValueError, match="unique"):
        write_document(Document("Title", [Section("Tables", tables)]), tmp_path)
    assert not list(tmp_path.iterdir())


def test_cells():
    frame = pd.DataFrame(
        {"x": [-0.001, None], "n": [2021, 24000], "ok": [True, False], "p": [1e-9, 0.0126]}
    )
    shown = columns(Table("t", "", frame, digits={"p": 3}))
    assert [column.cells for column in shown] == [
        ["0.00", "–"],
        ["2021", "24,000"],
        ["yes", "no"],
        ["<0.001", "0.013"],
    ]
    assert [column.numeric for column in shown] == [True, True, False, True]
    assert [number(x, signed=True) for x in (0.5, 0.001, -0.5)] == ["+0.50", "0.00", "−0.50"]


def test_drawing_neither_obeys_nor_changes_the_users_settings():
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = dict(matplotlib.rcParams)
        canvas = compose(Figure("bars", "", [Panel(bars)]))
        assert dict(matplotlib.rcParams) == before
        labels = canvas.axes[0].get_yticklabels()
    assert {(t.get_usetex(), t.get_parse_math(), t.get_size()) for t in labels} == {
        (False, False, 8.5)
    }


def test_labels_fit_inside_the_figure():
    panel = Panel(bars, "A title that is much too long for one line of a narrow panel", "x", "y")
    canvas = compose(Figure("bars", "", [panel] * 3, [Key(text) for text in RISKY]), "word " * 80)
    box, (width, height) = canvas.get_tightbbox(), canvas.get_size_inches()
    assert 0 <= box.x0 < box.x1 <= width
    assert 0 <= box.y0 < box.y1 <= height


def test_matplotlib_is_loaded_only_to_draw_and_pyplot_never():
    code = """
import sys
from harness.report import document, write
assert "matplotlib" not in sys.modules
from harness.report.drawing import panel_svgs
panel_svgs(document.Figure("f", "", [document.Panel(lambda axes: axes.plot([1, 2]))]))
assert "matplotlib.pyplot" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
