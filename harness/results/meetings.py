"""What each meeting answered to one question, and how that changed as its members talked."""

from functools import cached_property

import pandas as pd

from analysis.inference import meetings
from analysis.inference.differences import SAMPLED, means
from analysis.inference.numbering import group_numbers
from harness.results.answers import level_column
from harness.results.estimates import EstimatedResults, level_table, stacked
from harness.results.verdicts import judged

MEETING = ["model", "vintage", "variant", "levels", "committee", "rep"]
ESTIMATES = {measure: f"meeting {measure}" for measure in meetings.MEASURES}


class QuestionInMeetings:
    """For a question that is answered with a number or a choice."""

    def __init__(self, run: EstimatedResults, name: str, *, keep_odd: bool = True) -> None:
        self._run, self.name, self._keep_odd = run, name, keep_odd
        self.has_scores = run.study.questions[name].is_numeric

    @cached_property
    def turns(self) -> list[str]:
        """The first and the last to ask it if members heard each other in between, or the last."""
        study, asking = self._run.study, self._run.turns_of[self.name]
        first, last = asking[0], asking[-1]
        names = [turn.name for turn in study.turns]
        between = names[names.index(first) + 1 : names.index(last) + 1]
        is_ordered = not {first, last} & set(study.shuffle)
        return [first, last] if is_ordered and study.quoted.keys() & between else [last]

    @cached_property
    def votes(self) -> pd.DataFrame:
        """A row for each member's answer in each turn, summed up as the others hear it."""
        run, respondents = self._run, self._run.respondents
        answers = run.answer_table[run.answer_table["question"] == self.name]
        answers = respondents.without_outsiders(answers) if respondents.has_committees else answers
        votes = answers.drop_duplicates("answer").set_index("answer")
        if len(votes) < len(answers):
            votes["value"] = answers.groupby("answer")["value"].mean()
            if run.study.questions[self.name].choices:
                votes["text"] = answers.groupby("answer")["text"].agg("; ".join)
        if self.has_scores:
            votes = votes.dropna(subset="value")
        votes = votes if self._keep_odd else votes[~votes["odd"]]
        levels = pd.Series("", votes.index, str)
        for name, factor in run.study.factor.items():
            if factor.assign == "all":
                levels += f"{name}=" + votes[level_column(name)].astype(str) + " "
        committees = respondents.committees.take(votes["member"].to_numpy())
        votes = votes.assign(levels=levels.str.strip(), committee=committees)
        keys = [*MEETING, "first_prompt"]
        return votes.assign(meeting=group_numbers(votes, keys)).reset_index(drop=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Its rows of `meetings.csv`."""
        table = meetings.described(self.votes).assign(question=self.name)
        labels = self.votes.drop_duplicates("meeting")[["meeting", *MEETING]]
        table = labels.merge(table).sort_values(["meeting", "turn"], ignore_index=True)
        figures = table.columns.drop(["meeting", *MEETING, "question"])
        return table[[*MEETING, "question", *figures]]

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each measure in the last turn, less the first."""
        if len(self.turns) < 2 or self.sittings.empty:
            return stacked([])
        (before, after), pool = self.turns, self._run.manifest.pool
        labels = {"high": after, "low": before, "turn": "all", "question": self.name}
        tables = []
        for measure, name in ESTIMATES.items():
            if self.sittings[measure].notna().any():
                found = meetings.change(self.sittings, measure, before, after)
                tables.append(judged(found, pool, estimate=name, **labels))
        return stacked(tables)

    def levels(self, measure: str) -> pd.DataFrame:
        """Its mean over the meetings in each of `turns`, in the columns of `estimates`."""
        rows = self.sittings.assign(value=self.sittings[measure]).dropna(subset="value")
        if rows.empty:
            return stacked([])
        found = means(rows, ["model", "vintage", "variant", "turn"])
        table = level_table(found, self._run.manifest.pool)
        if measure != "median":
            is_share = measure == "dissent" or not self.has_scores
            ends = ["ci_low", "ci_high"]
            table[ends] = table[ends].clip(0, 1 if is_share else None)
        return table

    @cached_property
    def dissent(self) -> pd.DataFrame:
        """Each member's, in the last turn."""
        votes = meetings.with_dissent(self.votes[self.votes["turn"] == self.turns[-1]])
        members = votes.groupby(["model", "question", "variant", "persona"], observed=True)
        return members.agg(
            meetings=("meeting", "size"), dissent=("dissent", "mean"), above=("above", "mean")
        ).reset_index()

    @cached_property
    def sittings(self) -> pd.DataFrame:
        """Each meeting in each of `turns`, among those who answered them all, and how it counts."""
        votes = self.votes[self.votes["turn"].isin(self.turns)]
        votes = meetings.in_both(votes, self.turns) if self.turns[1:] else votes
        labels = votes.drop_duplicates("meeting").set_index("meeting")
        labels = labels[[*MEETING, "first_prompt", "overlap"]]
        # A meeting that two served models spoke in is of a kind of its own.
        served = votes["served"].cat.codes.groupby(votes["meeting"])
        labels["served"] = served.min().astype(str) + " " + served.max().astype(str)
        labels["unit"] = labels["committee"].cat.codes
        if self._run.respondents.has_committees:
            labels["first_prompt"] = SAMPLED
        return meetings.described(votes).join(labels, on="meeting")
