"""The codes that a model gave to a run's texts, and how they agree with the user's own labels."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED
from analysis.inference.gap import CELL
from analysis.text.agreement import cohen_kappa
from harness.results.answers import ONLY_TURN, in_design, level_column
from harness.results.frames import coding_frame
from harness.results.results import Results
from harness.store.manifest import Cell, Trial
from harness.study.coding import OF_EXPLANATION

_TRIAL = [*CELL, "rep", "turn"]
_COLUMNS = ["model", "persona", "vintage", "variant", "rep", "turn", "coding", "code", "value"]
_AGREEMENT = ["coding", "code", "n", "kappa", "agreement", "own_share", "model_share"]


def progress(run: Results) -> pd.DataFrame:
    """For each coder, the texts `asked, answered, failed, pending`."""
    return coding_frame(run.manifest, run._logged)


class Coded:
    """The tables of a run's codings."""

    def __init__(self, run: Results) -> None:
        self._run, self._logged, self._codings = run, run._logged, run.study.coding

    @cached_property
    def codes(self) -> pd.DataFrame:
        """A row for each code of each text. A turn that arms share is in each of them."""
        factors = {level_column(name): name for name in self._run.study.factor}
        table = self._given.sort_values([*_TRIAL, "condition"], kind="stable", ignore_index=True)
        table = table[[*_COLUMNS, *factors]].assign(labelled_by="model")
        taken = {*_COLUMNS, "labelled_by"}
        names = {own: f"{name}_own" if name in taken else name for own, name in factors.items()}
        labels = [name for name in table if name not in ("rep", "value")]
        return table.astype(dict.fromkeys(labels, str)).rename(columns=names)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """As the run's `whole_answers`, with each code as a question such as `reason.supply`."""
        trial = ["condition" if name == "variant" else name for name in _TRIAL]
        answers = self._run.answer_table.drop_duplicates(trial)
        answers = answers.drop(columns=["question", "period", "text", "value"])
        rows = answers.merge(self._given[[*trial, "coding", "code", "value"]], on=trial)
        names = [f"{name}.{code}" for name, each in self._codings.items() for code in each.codes]
        return rows.assign(
            question=pd.Categorical(rows["coding"] + "." + rows["code"], names),
            value=rows["value"].astype(float),
            headline=rows["value"].astype(float),
            answer=np.arange(len(rows)),
            horizon=POOLED,
            odd=False,
        ).drop(columns="code")

    @cached_property
    def _given(self) -> pd.DataFrame:
        manifest, rows = self._run.manifest, []
        coders = {(cell.coding, *cell.waits): cell for cell in manifest.coding if cell.waits}
        for cell in manifest.cells:
            for name, coding in self._codings.items():
                coder = coders.get((name, cell.key))
                for rep, accepted in self._logged.answers(coder).items() if coder else ():
                    trial = *cell.place, rep, cell.turn or ONLY_TURN
                    values = zip(coding.codes, accepted.answer.values, strict=True)
                    rows += [(*trial, name, code, value) for code, value in values]
        table = pd.DataFrame(rows, columns=[*_TRIAL, "coding", "code", "value"])
        return in_design(
            table.astype({"rep": int, "coding": str, "code": str, "value": int}), manifest
        )

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Over the labelled texts that the model has coded, of which there are `n`."""
        rows, cells = [], self._run.manifest.coding_of([])
        for name, coder in self._run.manifest.coders.items():
            codes = self._codings[name].codes
            given = (self._values(cell) for cell in cells if cell.coding == name)
            pairs = [(own.values, v) for own, v in zip(coder.labels, given, strict=True) if v]
            both = np.array(pairs, float).reshape(len(pairs), 2, len(codes))
            for code, (own, model) in zip(codes, both.T, strict=True) if coder.labels else ():
                shares = [x.mean() if pairs else np.nan for x in (own == model, own, model)]
                rows.append((name, code, len(pairs), cohen_kappa(own, model), *shares))
        return pd.DataFrame(rows, columns=_AGREEMENT)

    def _values(self, cell: Cell) -> tuple[object, ...]:
        """The model's codes for a labelled text: those of an answer with that text, if any."""
        trials = [*self._logged.twins(cell), Trial(cell, 1)]
        accepted = next(filter(None, map(self._logged.answer, trials)), None)
        return accepted.answer.values if accepted else ()

    def texts(self, name: str) -> str:
        """What a coding sorts, in words."""
        of = self._codings[name].of
        return "the explanations" if of == OF_EXPLANATION else f"the answers to “{of}”"
