from contextlib import contextmanager

import pytest

from tests.report.pages import RISKY
from tests.report.programs import chromium, pdf_text


@pytest.fixture(scope="module")
def visit():
    with chromium() as browser:

        @contextmanager
        def opened(run, width=1100):
            """The run's page. It must ask for nothing else, and raise no error or alert."""
            address, events = (run.path / "report.html").as_uri(), []
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.on("request", lambda request: events.append(request.url))
            for event in ("pageerror", "console"):
                page.on(event, lambda what: events.append(str(what)))
            page.on("dialog", lambda dialog: (events.append("alert"), dialog.dismiss()))
            page.goto(address)
            page.wait_for_selector("article")
            yield page
            page.close()
            assert events == [address]

        yield opened


def choose(page, **labels):
    for name, label in labels.items():
        page.select_option(f"select[name={name}]", label=label)


def shown(page):
    return page.locator(".reasoning").all_text_contents()


def test_filters_put_two_personas_side_by_side(visit, pilot):
    july = pilot.answers.query("vintage == '2021-07'").set_index(["rep", "persona"])["reasoning"]
    with visit(pilot) as page:
        assert page.text_content("[role=status]") == "Showing 4 of 40 answers."
        choose(page, vintage="2021-07", left="neutral", right="experienced")
        page.click("text=Show more")
        pairs = [(rep, name) for rep in range(1, 6) for name in ("neutral", "experienced")]
        assert shown(page) == july[pairs].tolist()
        assert page.is_hidden("text=Show more")
        left, right = (page.locator("article").nth(n).bounding_box() for n in (0, 1))
        assert left["y"] == right["y"]
        assert left["x"] + left["width"] < right["x"]

        choose(page, right="No one")
        page.fill("input[name=words]", july[3, "neutral"][:150].splitlines()[0].upper())
        assert shown(page) == [july[3, "neutral"]]
        page.fill("input[name=words]", "no answer says this")
        assert shown(page) == []


def test_the_exact_prompt_is_one_click_away(visit, pilot):
    digest = pilot.answers.query("vintage == '2021-04' and persona == 'young'")["prompt"].iloc[0]
    with visit(pilot) as page:
        choose(page, vintage="2021-04")
        page.locator("article button").nth(1).click()
        assert page.is_visible("dialog")
        assert page.text_content("dialog pre") == pilot.prompt(digest)
        page.click("dialog button")
        assert page.is_hidden("dialog")


def test_reasoning_stays_text_and_highlights_land_on_their_words(visit, risky_run):
    with visit(risky_run) as page:
        choose(page, model="$x$")
        expected = f"😀 </script><!-- {' '.join(RISKY)} Volcker $x$"
        assert shown(page) == [expected] * 4
        assert page.locator("article header b").all_text_contents() == RISKY[:2] * 2
        assert page.locator(".reasoning mark").all_text_contents() == ["Volcker"] * 4
        page.uncheck(".lists >> text=1970s")
        assert page.locator(".reasoning mark").count() == 0


def test_short_folded_tables_open_for_printing(visit, pilot, tmp_path):
    with visit(pilot) as page:
        page.pdf(path=tmp_path / "report.pdf")
        assert page.is_hidden("#table-sources table")
    text = pdf_text(tmp_path / "report.pdf")
    assert "bls-cpi.csv" in text
    assert "See results/text_answers.csv" in text


def test_a_phone_gets_legible_figures_and_no_sideways_scroll(visit, pilot):
    with visit(pilot, width=360) as page:
        page.evaluate("document.querySelectorAll('details').forEach(table => table.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        scales = page.evaluate(
            "[...document.images].map(image => image.width / image.naturalWidth)"
        )
        assert len(scales) >= 20
        assert min(scales) >= 0.99
