"""The page in a second engine, for what browsers do differently. test_browser.py has the rest."""

import base64
import time

import pytest

from tests.report.conversing import FIRST, later
from tests.report.programs import firefox, pdf_text
from tests.studies import GPT

ENTER, ESCAPE = "\ue007", "\ue00c"


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def driver(downloads):
    with firefox(downloads) as driver:
        driver.implicitly_wait(20)
        yield driver


@pytest.fixture
def find(driver, pilot):
    driver.get("about:blank")
    driver.get((pilot.path / "report.html").as_uri())
    driver.find_element("css selector", "article")
    return lambda selector: driver.find_element("css selector", selector)


def test_search_and_highlights_survive_back(driver, find):
    find("[name=words]").send_keys("Volcker 1970s")
    find("[name=list0]").click()
    driver.get("about:blank")
    driver.back()
    assert find("mark.found").text == "1970s"
    assert find("[role=status]").text.startswith("Showing 6 of 8 answers.")
    assert find("[name=words]").get_property("value") == "Volcker 1970s"
    assert not find("[name=list0]").is_selected()
    assert not driver.execute_script("return document.querySelector('mark[title=hawkish]')")


def test_a_conversation_is_found_read_and_closed_by_back(driver, conversing):
    def find(selector):
        return driver.find_element("css selector", selector)

    driver.get((conversing.path / "report.html").as_uri())
    find("[name=wordlist] [value='1970s']").click()
    assert find("[role=status]").text.startswith("Showing 2 of 2 conversations.")
    find("[name=wordlist] option").click()
    find("[name=words]").send_keys("rent petrol")
    assert find("[role=status]").text.startswith("Showing 1 of 1 conversation.")
    find("article button").click()
    said = find("dialog[open]").text
    for part in (FIRST, later("p0", is_told=True), "29.5%", f"Arm “told” · Model {GPT}"):
        assert part in said
    driver.back()
    assert not find("dialog:not([open])").is_displayed()
    assert find("[name=words]").get_property("value") == "rent petrol"


def test_the_page_stays_still_behind_a_prompt_and_escape_leaves_no_history(driver, find):
    from selenium.webdriver import ActionChains
    from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

    find("article button").click()
    find("dialog[open]")
    top = driver.execute_script("return scrollY")
    backdrop = ScrollOrigin.from_viewport(3, 200)
    ActionChains(driver).scroll_from_origin(backdrop, 0, -300).pause(0.3).perform()
    assert driver.execute_script("return scrollY") == top > 0
    ActionChains(driver).send_keys(ESCAPE).perform()
    driver.execute_async_script(
        "const wait = () => history.state.reading ? setTimeout(wait) : arguments[0](); wait()"
    )
    driver.back()
    assert driver.current_url == "about:blank"


def test_show_more_moves_the_focus(driver, find):
    find(".more").send_keys(ENTER)
    assert driver.switch_to.active_element == driver.find_elements("css selector", "article")[6]


def test_the_page_is_dark_and_prints_an_open_prompt_once(driver, find, tmp_path):
    assert find("body").value_of_css_property("background-color") == "rgb(26, 26, 26)"
    find("article button").click()
    (tmp_path / "report.pdf").write_bytes(base64.b64decode(driver.print_page()))
    assert pdf_text(tmp_path / "report.pdf").count("It is the end of January 2021") == 1


@pytest.mark.parametrize(
    ("name", "start"),
    [("gap.png", b"\x89PNG"), ("gap.svg", b"<svg"), ("persona_gaps.csv", b"model,vintage,gap")],
)
def test_downloads(find, downloads, name, start):
    find(f"[data-file='{name}'], [download='{name}']").click()
    path, deadline = downloads / name, time.monotonic() + 20
    while not (path.exists() and path.stat().st_size) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert path.read_bytes().startswith(start)
