"""The page in Chromium."""

import io
import re
from contextlib import contextmanager
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from harness.report.browser import Record, pack
from harness.report.document import Browser, Document, Section
from harness.report.write import write_document
from tests.report.pages import RISKY
from tests.report.programs import chromium, pdf_text


@pytest.fixture(scope="module")
def visit():
    with chromium() as launched:

        @contextmanager
        def opened(folder, width=1100, **options):
            """The folder's page. It must ask for nothing else, and raise no error or alert."""
            events = []
            page = launched.new_page(viewport={"width": width, "height": 800}, **options)
            page.on("request", lambda request: events.append(request.url))
            for event in ("pageerror", "console"):
                page.on(event, lambda what: events.append(str(what)))
            page.on("dialog", lambda dialog: (events.append("alert"), dialog.dismiss()))
            page.goto((folder / "report.html").as_uri())
            page.wait_for_selector("article")
            yield page
            page.close()
            own = ("data:", "blob:", folder.as_uri())
            assert [event for event in events if not event.startswith(own)] == []

        yield opened


def choose(page, **labels):
    for name, label in labels.items():
        page.select_option(f"select[name={name}]", label=label)


def search(page, words):
    page.fill("input[name=words]", words)
    return status(page)


def status(page):
    return page.text_content("[role=status]")


def shown(page):
    return page.locator(".reasoning").all_text_contents()


def download(page, selector):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.suggested_filename, started.value.path().read_bytes()


def contrast(element):
    """How far the lightest pixel of an element's picture is from the darkest, out of 255."""
    darkest, lightest = Image.open(io.BytesIO(element.screenshot())).convert("L").getextrema()
    return lightest - darkest


def test_filters_put_two_personas_side_by_side(visit, pilot):
    july = pilot.answers.query("vintage == '2021-07'").set_index(["rep", "persona"])["reasoning"]
    with visit(pilot.path) as page:
        assert status(page) == "Showing 6 of 60 answers."
        choose(page, vintage="2021-07", persona="neutral", beside="experienced")
        page.click("text=Show more")
        pairs = [(rep, name) for rep in range(1, 6) for name in ("neutral", "experienced")]
        assert shown(page) == july[pairs].tolist()
        assert page.is_hidden("text=Show more")
        left, right = (page.locator("article").nth(n).bounding_box() for n in (0, 1))
        assert left["y"] == right["y"]
        assert left["x"] + left["width"] < right["x"]


def test_search_covers_every_persona_and_lists_only_what_matches(visit, pilot):
    expected = {"disruptions": 4, "pent up": 3, "“PENT UP”": 3, "pent-up": 3, "Fed’s": 2}
    expected |= {"Fed's": 2, "Volcker 1970s": 8, "1970s": 13}
    with visit(pilot.path) as page:
        for words, count in expected.items():
            assert f" of {count} answers. Filters: search “{words}”." in search(page, words)
        page.click("text=Show more")
        assert ["1970s" in text for text in shown(page)] == [True] * 13
        assert page.locator("article:has(mark.found)").count() == 13
        assert set(page.locator("mark.found").all_text_contents()) == {"1970s"}
        for words in ('"up pent"', "(.*", "[\\"):
            assert search(page, words).startswith("No answer on this page matches.")


def test_controls_and_list_agree_after_back(visit, pilot):
    (pilot.path / "other.html").write_text("<!doctype html><meta charset=utf-8>", encoding="utf-8")
    hawkish = ".reasoning mark[title=hawkish]"
    with visit(pilot.path) as page:
        choose(page, vintage="2021-07", persona="young")
        search(page, "prices")
        page.uncheck(".lists >> text=hawkish")
        before = status(page), shown(page)
        page.click("nav a")
        page.goto((pilot.path / "other.html").as_uri())
        page.evaluate("setTimeout(() => history.back())")
        page.wait_for_selector("article")
        assert (status(page), shown(page)) == before
        assert page.input_value("select[name=vintage]") == "2021-07"
        assert page.input_value("input[name=words]") == "prices"
        assert not page.locator(hawkish).count()
        page.check(".lists >> text=hawkish")
        assert page.locator(hawkish).count()


def test_show_more_moves_the_focus_to_the_first_new_answer(visit, pilot):
    with visit(pilot.path) as page:
        page.press("text=Show more", "Enter")
        assert page.locator("article").count() == 24
        assert page.locator("article").nth(6).evaluate("card => card === document.activeElement")


def test_the_exact_prompt_is_one_click_away(visit, pilot):
    digest = pilot.answers.query("vintage == '2021-04' and persona == 'young'")["prompt"].iloc[0]
    with visit(pilot.path) as page:
        choose(page, vintage="2021-04")
        page.locator("article button").nth(2).click()
        assert page.is_visible("dialog")
        assert page.text_content("dialog pre") == pilot.prompt(digest)
        page.click("dialog button")
        assert page.is_hidden("dialog")


def test_reasoning_stays_text_and_highlights_land_on_their_words(visit, risky_run):
    with visit(risky_run.path) as page:
        choose(page, model="$x$", persona=RISKY[0], beside=RISKY[1])
        expected = f"😀 </script><!-- {' '.join(RISKY)} Volcker $x$"
        assert shown(page) == [expected] * 4
        assert page.locator("article header b").all_text_contents() == RISKY[:2] * 2
        assert page.locator(".reasoning mark").all_text_contents() == ["Volcker"] * 4
        page.uncheck(".lists >> text=1970s")
        assert page.locator(".reasoning mark").count() == 0


def test_tables_and_figures_can_be_downloaded(visit, pilot):
    with visit(pilot.path) as page:
        name, content = download(page, "#table-persona_gaps >> text=CSV >> nth=-1")
        gaps = pd.read_csv(io.BytesIO(content))["gap"].tolist()
        assert name == "persona_gaps.csv"
        assert gaps == pytest.approx([0.627, 0.835, 0.673, 0.233], abs=0.001)
        assert b"model-written" in download(page, "#table-persona_gaps >> text=LaTeX")[1]

        name, content = download(page, "#figure-gap >> text=SVG")
        words = " ".join(
            text.text for text in ElementTree.fromstring(content).iterfind(".//{*}text")
        )
        assert name == "gap.svg"
        for part in ("Stevanovic (2026)", "Percentage points", "not real-time"):
            assert part in words
        image = Image.open(io.BytesIO(download(page, "#figure-gap >> text=PNG")[1]))
        assert image.width == 2040
        assert image.convert("L").getextrema() == (0, 255)

        for kind in ("figure", "details.table"):
            assert page.locator(f"{kind}:has(.save)").count() == page.locator(kind).count()


def test_printing_opens_short_tables_names_the_filter_and_gives_a_prompt_once(
    visit, pilot, tmp_path
):
    with visit(pilot.path, color_scheme="dark") as page:
        choose(page, vintage="2021-07")
        search(page, "Volcker")
        page.locator("article button").first.click()
        page.pdf(path=tmp_path / "report.pdf")
        assert page.is_hidden("#table-sources table")
        page.emulate_media(media="print")
        assert page.evaluate("getComputedStyle(document.body).color") == "rgb(26, 26, 26)"
    text = pdf_text(tmp_path / "report.pdf")
    assert "bls-cpi.csv" in text
    assert "See results/text_answers.csv" in text
    assert "Filters: search “Volcker”; vintage 2021-07." in text
    assert text.count("It is the end of July 2021") == 1


def test_dark_mode_gives_a_dark_page_with_dark_figures(visit, pilot):
    with visit(pilot.path, color_scheme="dark") as page:
        for selector in ("header", ".panels img", "article"):
            picture = Image.open(io.BytesIO(page.locator(selector).first.screenshot()))
            counts = picture.convert("L").histogram()
            assert counts.index(max(counts)) < 60
            assert sum(counts[180:])


@pytest.mark.parametrize("forced", ["none", "active"])
def test_highlighted_words_are_readable_in_the_dark(visit, pilot, forced):
    with visit(pilot.path, color_scheme="dark", forced_colors=forced) as page:
        search(page, "Volcker")
        # Without its underline, only the letters of a word can stand out from their ground.
        page.add_style_tag(content="mark { border: 0 !important; }")
        for kind in ("mark.unfilled", "mark[title=hawkish]", "mark.found"):
            assert contrast(page.locator(f".reasoning {kind}").first) > 120


def test_a_phone_gets_legible_figures_and_no_sideways_scroll(visit, pilot):
    with visit(pilot.path, width=360) as page:
        page.evaluate("document.querySelectorAll('details').forEach(table => table.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        scales = page.evaluate(
            "[...document.images].map(image => image.width / image.naturalWidth)"
        )
        assert len(scales) >= 20
        assert min(scales) >= 0.99


def test_a_prompt_on_a_phone_keeps_its_rows_whole_and_opens_at_its_top(visit, pilot):
    with visit(pilot.path, width=360) as page:
        page.locator("article button").first.click()
        rows = page.locator("dialog .rows")
        assert re.fullmatch(r"month,cpi,.*\n(20.*\n){24}", rows.text_content())
        assert (
            rows.evaluate("it => it.offsetHeight / parseFloat(getComputedStyle(it).lineHeight)")
            < 27
        )
        assert rows.evaluate("it => it.scrollWidth > it.clientWidth")
        assert page.locator("dialog").evaluate("it => (it.scrollTop = 400, it.scrollTop)") == 400
        page.keyboard.press("Escape")
        page.locator("article button").nth(1).click()
        assert page.locator("dialog").evaluate("it => it.scrollTop") == 0


def test_twelve_thousand_conversations_make_a_small_page_that_draws_a_few(visit, tmp_path):
    shared = "What rate do you expect? " * 200

    def turns(n):
        return [("user", f"You are {n}.\n\n{shared}"), ("assistant", f"<b>{n}"), ("user", "Now?")]

    records = (
        Record("m", f"id{n}", "2021-10", "base", 1, "3%", "", f"Answer {n}.", turns(n))
        for n in range(12_000)
    )
    packed, count = pack(records)
    section = Section("Answers", [Browser({"records": packed})])
    assert count == 12_000
    assert write_document(Document("Survey", [section]), tmp_path).stat().st_size < 500_000
    with visit(tmp_path) as page:
        assert status(page) == "Showing 6 of 12,000 answers."
        assert page.locator("#browser *").count() < 200
        page.fill("input[name=persona]", "id11999")
        assert shown(page) == ["Answer 11999."]
        page.click("article >> text=Conversation")
        roles, texts = (page.locator(f"dialog {tag}").all_text_contents() for tag in ("h4", "pre"))
        assert list(zip(roles, texts, strict=True)) == turns(11_999)
