"""The bundled pilot, its model-labelled sentences, and what docs/reference/text.md says of them."""

import random
import re

import pandas as pd

from analysis.text.vader import sentences
from benchmarks.text_agreement import LABELS, agreement
from harness._util.files import BUILTIN
from harness.api.run import open_run
from harness.indicators import text_indicators
from harness.report.document import Table
from harness.report.text import section
from harness.report.view import View

DOC = (BUILTIN / "docs/reference/text.md").read_text(encoding="utf-8")
CHECKS = (BUILTIN / "docs/checks.md").read_text(encoding="utf-8")
PILOT = BUILTIN / "runs" / "recorded" / "pilot"
LABELLED = pd.read_csv(LABELS, encoding="utf-8", keep_default_na=False)


def test_the_labelled_sentences_are_the_seeded_draw():
    answers = open_run(PILOT).answers.sort_values(["vintage", "persona", "rep"])
    drawn = [sentence for text in answers["reasoning"] for sentence in sentences(text)]
    random.Random(2021).shuffle(drawn)
    assert len(drawn) == 875
    assert drawn[:350] == LABELLED["text"].tolist()


def test_the_documented_agreement_is_that_of_the_current_lists():
    for name, row in agreement(LABELLED[LABELLED["sample"] == 2]).iterrows():
        precision = f"{row['precision']:.2f}" if row["found"] else "none found"
        figures = f"{row['labelled']:.0f} | {precision} | {row['recall']:.2f} | {row['kappa']:.2f}"
        assert re.search(rf"\| `{name}` \| [^|]+ \| {re.escape(figures)} \|", CHECKS)


def test_the_documented_example(capsys):
    code, output = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", DOC, re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == output


def test_the_pilot_stands_beside_the_paper():
    run = open_run(PILOT)
    blocks = section(View(run), text_indicators(run)).blocks
    tables = {b.name: b.frame for b in blocks if isinstance(b, Table)}
    assert tables["text_answers"]["english"].all()
    era = tables["text_paper"].query("indicator == 'References to the 1970s'")
    # Outside the experienced persona, the only "70s" in the pilot are oil prices.
    assert era["this_run"].tolist() == ["7.5 to 13.6", "0.0"]
    assert tables["text_answers"].query("persona != 'experienced'")["count_1970s"].sum() == 0
