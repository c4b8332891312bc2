"""The reasons in the answers, as another model has coded them."""

from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from analysis.inference.differences import POOLED, means
from harness.report import statements
from harness.report.analyses.base import Analysis
from harness.report.cells import number
from harness.report.document import Block, Section, Table
from harness.report.finding import Finding, Rank
from harness.report.paper.references import Claim
from harness.report.prose import counted, listed, sentences
from harness.results.answers import ONLY_TURN
from harness.results.codes import Coded, progress
from harness.results.estimates import Estimator, level_table, stacked

_TOPIC = "The model-labelled codes."
_IN_OPENING = 4
_MOST_CODES = 12
_WITHIN = ["question", "turn", "model", "vintage"]
_PLACE = {"turn": "Turn", "variant": "Variant", "persona": "Persona"}
_INTERVAL = {"ci_low": "95% from", "ci_high": "to"}


class Codes(Analysis):
    """Each code is a question of its own among the estimates, whose mean is a share of texts."""

    title = "Model-labelled codes"

    def applies(self) -> bool:
        return bool(self.study.coding)

    def estimates(self) -> Iterable[pd.DataFrame]:
        return [self._estimates]

    @cached_property
    def _coded(self) -> Coded:
        return Coded(self.run)

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        tables = []
        for _, rows in self._coded.rows.groupby("coding", sort=False):
            each = Estimator(self.run, rows, together=True)
            tables += [each.gap, each.contrasts, each.factors, each.groups]
            # An arm's effect has no turn of its own, and must not mix those before and after it.
            for turn, own in rows.groupby("turn", observed=True):
                arms = Estimator(self.run, own, together=True).arms
                tables.append(arms.assign(turn=turn) if len(self.study.turns) > 1 else arms)
        return stacked(tables)

    @cached_property
    def _shares(self) -> pd.DataFrame:
        """For everyone, in each arm and for each persona, pooled over models and vintages."""
        respondents, columns = self.run.respondents, ["question", *_PLACE, "n", "value", *_INTERVAL]
        rows, tables = respondents.as_survey(self._coded.rows), []
        splits = [(respondents.without_outsiders(rows), list[str]())]
        if len(self.study.arms) > 1:
            splits.append((splits[0][0], ["variant"]))
        if len(respondents.shown) > 1:
            named = self._coded.rows[self._coded.rows["persona"].isin(respondents.named)]
            splits.append((named.assign(weight=1.0), ["persona"]))
        for own, apart in splits:
            if len(own):
                table = level_table(means(own, [*apart, *_WITHIN]), self.run.manifest.pool)
                each = table.groupby(["question", *_PLACE], sort=False)
                tables.append(pd.DataFrame([statements.lead(found) for _, found in each]))
        table = stacked(tables)[columns]
        order = pd.Categorical(table["question"], self._coded.rows["question"].cat.categories)
        table = table.take(order.argsort(kind="stable")).reset_index(drop=True)
        return table.assign(ci_low=table["ci_low"].clip(0), ci_high=table["ci_high"].clip(None, 1))

    def findings(self) -> Iterable[Finding]:
        for name, coding in self.study.coding.items():
            turn = self.study.turns_coded(coding)[-1].name or ONLY_TURN
            yield Finding(_TOPIC, self._overview(name, turn), Rank.CODES)
            yield from self._differences(name, turn)
            yield Finding(_TOPIC, self._checked(name), Rank.CODES)
        coded, asked = progress(self.run)[["answered", "asked"]].sum()
        if 0 < coded < asked:
            yield Finding(_TOPIC, f"Only {coded:,} of {asked:,} texts are coded.", Rank.CODES)

    def _overview(self, name: str, turn: str) -> str:
        shares, texts = _of(self._shares, name), self._coded.texts(name)
        shares = shares[(shares[list(_PLACE)] == [turn, POOLED, POOLED]).all(axis=1)]
        if len(self.study.turns) > 1:
            texts += f" in turn “{turn}”"
        if shares.empty:
            return f"None of {texts} is coded yet for “{name}”."
        each = (f"“{_code(row)}” in {row['value']:.0%}" for _, row in shares.iterrows())
        model = self.study.coding[name].model
        return f"Of {texts}, the model {model} finds {listed(each, _MOST_CODES)}."

    def _differences(self, name: str, turn: str) -> Iterable[Finding]:
        """Those of the last coded turn, and any that the study declares."""
        table = _of(self._estimates, name)
        is_declared = table["estimate"].isin(self.study.contrasts)
        is_whole = table["variant"].eq(POOLED) | ~table["estimate"].isin(
            self.run.respondents.groups
        )
        others = table[~is_declared & is_whole & table["turn"].isin([turn, POOLED])]
        each = [*statements.comparisons(table[is_declared]), *statements.comparisons(others)]
        tested = [row for row in map(statements.lead, each) if pd.notna(row["p_adjusted"])]
        clear = list(filter(statements.is_clear, tested))
        for row in clear[:_IN_OPENING]:
            yield Finding(_TOPIC, _said(row), Rank.CODES, row)
        if more := len(clear[_IN_OPENING:]):
            said = f"results/estimates.csv has {counted(more, 'more clear difference')}."
            yield Finding(_TOPIC, said, Rank.CODES)
        elif tested and not clear:
            count = counted(len(tested), "difference")
            said = f"Of {count} in these shares, none is clear {statements.CORRECTED}."
            yield Finding(_TOPIC, said, Rank.CODES)

    def _checked(self, name: str) -> str:
        table = self._coded.agreement
        table = table[(table["coding"] == name) & (table["n"] > 0)]
        if table.empty:
            return "The codes have not been checked against labels of your own."
        each = (
            f"{'undefined' if pd.isna(kappa) else number(kappa, 2)} for “{code}”"
            for code, kappa in zip(table["code"], table["kappa"], strict=True)
        )
        texts = counted(int(table["n"].iloc[0]), "text")
        return f"Against your own labels of {texts}, Cohen’s κ is {listed(each, _MOST_CODES)}."

    def tables(self) -> Iterable[Table]:
        return [
            Table("codes", "Each text’s model-labelled codes.", self._coded.codes),
            *self._shown,
        ]

    @cached_property
    def _shown(self) -> list[Table]:
        shares = self._shares.rename(columns={"value": "share"})
        places = {key: heading for key, heading in _PLACE.items() if shares[key].nunique() > 1}
        columns = {"question": "Code", **places, "share": "Share", **_INTERVAL}
        caption = "The share of texts with each model-labelled code."
        note = (
            "Models and vintages are weighted equally. The intervals leave out the coder’s errors."
        )
        tables = [Table("code_shares", caption, shares, columns, note=note)]
        if len(self._coded.agreement):
            caption = "Agreement of the model-labelled codes with the study’s own labels."
            columns = {"coding": "Coding", "code": "Code", "n": "Texts", "kappa": "Cohen’s κ"}
            columns |= {"agreement": "Agree", "own_share": "Own share", "model_share": "Model’s"}
            note = "κ is undefined where both give one and the same label to every text."
            tables.append(
                Table("code_agreement", caption, self._coded.agreement, columns, note=note)
            )
        return tables

    def notebook(self) -> dict[str, pd.DataFrame]:
        shown = (table for table in self._shown if len(table.frame))
        return {table.caption: table.frame[list(table.columns or ())] for table in shown}

    def sections(self) -> Iterable[Section]:
        rows = [
            (f"{name}.{code}", meaning, coding.model)
            for name, coding in self.study.coding.items()
            for code, meaning in coding.codes.items()
        ]
        columns = {"question": "Code", "meaning": "Meaning", "coder": "Coded by"}
        frame, caption = pd.DataFrame(rows, columns=list(columns)), "The model-labelled codes."
        blocks: list[Block] = [sentences(*(each.sentence for each in self.findings()))]
        blocks += [Table("code_meanings", caption, frame, columns), *self._shown]
        return [Section(self.title, blocks)]

    def methods(self) -> Iterable[Claim]:
        for name, coding in self.study.coding.items():
            codes = listed((f"“{code}”" for code in coding.codes), 100)
            yield Claim(
                f"The codes of “{name}” are model-labelled. The model “{coding.model}” read "
                f"{self._coded.texts(name)}, one text in each call, and said of {codes} whether "
                "each applies. It was shown the codes’ meanings, and not the respondent, the "
                "variant or the question."
            )
            checked = self._checked(name).replace("labels of your own", "other labels")
            yield Claim(checked.replace("your own labels", "our own labels"))
        if self._estimates["p_value"].notna().any():
            yield Claim(
                "We compare the share of texts with a code as we do a mean answer, and Holm’s "
                "correction also covers the codes of one coding. The intervals take the codes as "
                "given, and leave out the coder’s errors.",
                ("holm1979",),
            )


def _of(table: pd.DataFrame, coding: str) -> pd.DataFrame:
    return table[table["question"].astype(str).str.startswith(f"{coding}.")]


def _code(row: pd.Series) -> str:
    return str(row["question"]).partition(".")[2]


def _said(row: pd.Series) -> str:
    what = f"“{row['high']}” less “{row['low']}”"
    if row["variant"] != POOLED:
        what += " in “{}”".format(row["variant"].replace(" − ", "” less the same in “"))
    if row["estimate"] != row["high"]:
        what += f" ({row['estimate']})"
    return (
        f"In the share with “{_code(row)}”{statements.in_turn(row)}, {what} is "
        f"{statements.size(row)}, which is clearly {row['verdict']} than zero."
    )
