"""The page in Chromium."""

import io
import re
from contextlib import contextmanager
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from harness.report.browser import Passage, Record, Turn, pack
from harness.report.document import Browser, Document, Section
from harness.report.write import write_document
from tests.report.conversing import FIRST, PLAN, later
from tests.report.pages import RISKY
from tests.report.programs import chromium, pdf_text
from tests.studies import GPT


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
    return page.locator("article .reasoning").all_text_contents()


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


def names(page):
    return page.locator("article header b").all_text_contents()


def test_search_reads_what_a_card_shows_but_not_its_labels(visit, conversing):
    expected = {"rent": ["p0", "p3"], "p1": ["p1"], "bees": ["p2"], "Volcker": ["p1"]}
    expected |= {"petrol own": ["p1", "p2"], "4.25 rent": ["p0"], '"no valid answer"': ["p3"]}
    expected |= {"save alert rent": ["p0"], "29.5% 6.75 -0.5 bees": ["p2"]}
    with visit(conversing.path) as page:
        assert "description" in page.text_content("#searched")
        choose(page, variant="told")
        assert "bees" not in page.text_content(".groups")
        for words, people in expected.items():
            search(page, words)
            assert names(page) == people
            assert page.locator("article:has(mark.found)").count() == len(people)
        assert "bees" in page.locator(".about mark.found").all_text_contents()
        for words in ("prior", "turn", "expected", "quantile", "explanation", '"home it’s"'):
            assert search(page, words).startswith("No conversation on this page matches.")


def test_a_word_list_is_a_filter_over_every_turn(visit, conversing, pilot):
    with visit(conversing.path) as page:
        choose(page, wordlist="1970s")
        assert names(page) == ["p1", "p1"]
        assert status(page).endswith("Filters: word list 1970s.")
        assert page.locator("article mark[title='1970s']").all_text_contents() == ["Volcker"] * 2
    counts = pd.read_csv(pilot.path / "results/text_answers.csv")
    with visit(pilot.path) as page:
        for name in ("1970s", "uncertain"):
            choose(page, wordlist=name)
            assert f" of {(counts[f'count_{name}'] > 0).sum()} answers." in status(page)


def test_a_card_and_its_conversation_show_every_turn_as_text_and_values(visit, conversing):
    bins = ["below −1", "0.5%", "−1 to 2.5", "70%", "2.5 or more", "29.5%"]
    quantiles = ["10% quantile", "−0.5", "50% quantile", "3", "90% quantile", "6.75"]
    with visit(conversing.path, width=360) as page:
        choose(page, persona="p0", variant="told")
        assert page.text_content("article header span") == "3.25 → 4.25"
        page.click("article button")
        for place in ("article", "dialog"):
            texts = page.locator(f"{place} .reasoning").all_text_contents()
            assert texts == [FIRST, f"plan: {PLAN}", f"explanation: {later('p0', is_told=True)}"]
            figures = page.locator(f"{place} :is(dt, dd:not(.bar))").all_text_contents()
            assert figures == [*bins, *quantiles] * 2
            assert "expected: 4.25" in page.locator(f"{place} .values").all_text_contents()
        assert f"Arm “told” · Model {GPT}" in page.text_content("#conversation-title")
        sent = conversing.conversation(GPT, "p0", "2021-10", "told", 1)
        prompts = [text for role, text in sent if role != "assistant"]
        assert page.locator("dialog pre").all_text_contents() == prompts
        assert page.locator("dialog").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_the_page_stays_still_behind_a_conversation_and_back_closes_it(visit, pilot):
    with visit(pilot.path) as page:
        search(page, "Volcker")
        page.locator("article button").nth(1).click()
        title, top, address = page.text_content("dialog b"), page.evaluate("scrollY"), page.url
        for x in (5, 550):
            page.mouse.move(x, 400)
            for _ in range(2):
                page.mouse.wheel(0, -3000)
                page.wait_for_timeout(100)
        assert page.evaluate("scrollY") == top > 0
        page.go_back()
        page.wait_for_selector("dialog", state="hidden")
        assert (page.url, page.evaluate("scrollY")) == (address, top)
        assert page.input_value("input[name=words]") == "Volcker"
        page.go_forward()
        assert page.wait_for_selector("dialog b").text_content() == title
        # Closing it by hand leaves no step in the history, so Back then leaves the page.
        page.click("dialog button")
        page.wait_for_function("() => !history.state.reading")
        page.go_back()
        assert page.url == "about:blank"


def test_controls_and_list_agree_after_back(visit, pilot):
    (pilot.path / "other.html").write_text("<!doctype html><meta charset=utf-8>", encoding="utf-8")
    hawkish = ".reasoning mark[title=hawkish]"
    with visit(pilot.path) as page:
        choose(page, vintage="2021-07", persona="young")
        search(page, "prices")
        page.uncheck(".lists >> text=hawkish")
        before = status(page), shown(page)
        page.click("nav a")
        page.wait_for_function("() => history.state")  # The page learns of the jump a moment later.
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
        for part in ("Stevanovic (2026)", "percentage points", "not real-time"):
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
        first = Turn([("user", f"You are {n}.\n\n{shared}")], "", [], [Passage("", f"<b>{n}")])
        return [first, Turn([("user", "Now?")], "", [], [])]

    records = (
        Record("m", f"id{n}", "2021-10", "base", 1, "3%", "", turns(n)) for n in range(12_000)
    )
    packed, count = pack(records)
    section = Section("Answers", [Browser({"records": packed})])
    assert count == 12_000
    assert write_document(Document("Survey", [section]), tmp_path).stat().st_size < 500_000
    with visit(tmp_path) as page:
        assert status(page) == "Showing 6 of 12,000 conversations."
        assert page.locator("#browser *").count() < 200
        page.fill("input[name=persona]", "id11999")
        assert shown(page) == ["<b>11999"]
        page.click("article >> text=Conversation")
        messages = page.locator("dialog :is(pre, .reasoning)").all_text_contents()
        assert messages == [f"You are 11999.\n\n{shared}", "<b>11999", "Now?"]
