"""Exported runs, as the tests make and read them."""

import shutil
import subprocess

import pandas as pd

import harness
from tests.report.programs import pdf_text, program
from tests.studies import GPT, write

HOSTILE = r"\input{x} $x$ 100% #1 a_b ^~ & } { 日本語 Ελλάδα Привет 😀"


def exported(study, **options):
    run = harness.run_study(study, report=False, **options)
    run.report(export=True)
    return run


def survey(people, population, rest="", top=""):
    """Writes a study of the table `people`, whose respondents are asked question q."""
    write("people.csv", people)
    return write(
        "s.toml",
        f'vintages = ["2021-10"]\nmodels = "{GPT}"\nreps = 1\n{top}\n'
        f'[population]\nfile = "people.csv"\nid = "id"\n{population}\n'
        f'[question.q]\ntext = "How high, in percent?"\n{rest}',
    )


def codebook(run):
    table = pd.read_csv(run.path / "results/codebook.csv", keep_default_na=False)
    return table.set_index(["file", "column"]).sort_index()


def unexplained(run):
    """The columns in results/ that the codebook gives no meaning or no unit."""
    book, results = codebook(run), run.path / "results"
    tables = {path.name: pd.read_csv(path, nrows=0) for path in results.glob("*.csv")}
    tables |= {path.name: pd.read_stata(path) for path in results.glob("*.dta")}
    explained = set(book[(book != "").all(axis=1)].index)
    return {(name, column) for name, table in tables.items() for column in table} - explained


def methods(run):
    return (run.path / "results/methods.tex").read_text("ascii").replace("\\allowbreak%\n", "")


def typeset(run, folder, natbib=True):
    """Compile the methods, references and prompts as a paper would. Returns its text and log."""
    for name in ("methods.tex", "prompts.tex", "references.bib"):
        shutil.copy(run.path / "results" / name, folder)
    write(
        folder / "paper.tex",
        r"\documentclass{article}"
        + r"\usepackage{natbib}" * natbib
        + rf"\begin{{document}}\input{{methods}}\bibliographystyle{{plain{'nat' * natbib}}}"
        + r"\bibliography{references}\appendix\input{prompts}\end{document}",
    )
    latex = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper"]
    for command in (latex, [program("bibtex"), "paper"], latex, latex):
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="latin-1")
        assert done.returncode == 0, done.stdout[-2000:]
        assert "Warning--" not in done.stdout
    assert "undefined" not in done.stdout
    return " ".join(pdf_text(folder / "paper.pdf").split()), done.stdout
