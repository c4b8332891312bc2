"""Browsers and LaTeX, for the tests that need them."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"needs {names[0]} on PATH")


@contextmanager
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    path = program("chromium", "chromium-browser", "google-chrome")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        yield browser
        browser.close()


@contextmanager
def firefox(downloads):
    """Firefox in dark mode. Playwright cannot drive the one that users have, so Selenium does."""
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs selenium")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.enable_bidi = True  # For the errors of a page's script.
    options.binary_location = program("firefox", "firefox-esr")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


def pdf_text(path):
    command = [program("pdftotext"), "-layout", "-enc", "UTF-8", path, "-"]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def typeset(tables, folder):
    """Compile the .tex files in an article with one-inch margins. Returns its text and log."""
    preamble = r"\documentclass{article}\usepackage{booktabs,longtable}"
    preamble += r"\usepackage[margin=1in]{geometry}\begin{document}"
    body = "".join(path.read_text(encoding="ascii") + "\\clearpage\n" for path in tables)
    (folder / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}", encoding="ascii")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    assert done.returncode == 0, done.stdout[-2000:]
    return pdf_text(folder / "paper.pdf"), done.stdout
