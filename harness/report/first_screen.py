"""What every output opens with: the study's own question, its answer and the main limit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.report.document import Block, Bullets, Section
from harness.report.finding import (
    THE_FINDING,
    THE_LIMIT,
    THE_QUESTION,
    Finding,
    Lead,
    Rank,
    by_topic,
    leading_rank,
    meeting_aim,
    memory_aim,
    ranked,
)
from harness.report.prose import sentences
from harness.report.statements import weights_once
from harness.report.view import View

Point = tuple[str, str]
"""A topic and its sentences."""


@dataclass(frozen=True)
class Opening:
    question: str
    found: Sequence[Point]
    """What the first screen says was found."""
    limit: str
    in_full: Sequence[Point]
    """Every other finding."""
    lead: Lead | None

    @property
    def points(self) -> list[Point]:
        """For the terminal and the notebook."""
        return [(THE_QUESTION, self.question), *self.found, *self.in_full, (THE_LIMIT, self.limit)]

    @property
    def first_screen(self) -> list[Block]:
        points, limit = [(THE_QUESTION, self.question), *self.found], (THE_LIMIT, self.limit)
        if self.lead and self.lead.exhibit:
            return [Bullets(points), self.lead.exhibit, Bullets([limit])]
        return [Bullets([*points, limit])]

    @property
    def sections(self) -> list[Section]:
        return [Section("The results in full", [Bullets(self.in_full)])] if self.in_full else []

    @property
    def held_in(self) -> dict[str, Sequence[str]]:
        lead = self.lead
        return {lead.exhibit.name: lead.held_in} if lead and lead.exhibit else {}


def opened(
    views: Sequence[View], findings: Sequence[Finding], lead: Lead | None, arms: Lead | None
) -> Opening:
    """Without a lead, the findings of the leading rank are the first screen's.

    An experiment's `arms` get their answer there too, unless it declared its own contrasts.
    """
    ordered, rank = ranked(findings), leading_rank(findings)
    frame = by_topic(each for each in ordered if each.rank in (Rank.QUESTION, Rank.LIMIT))
    results = [each for each in ordered if Rank.QUESTION < each.rank < Rank.LIMIT]
    first = [] if lead else [each for each in results if each.rank == rank]
    # Whether the model answers like people decides what a later test is worth.
    before = [each for each in results if each.rank == Rank.PEOPLE < rank]
    topics = {each.topic for each in [*before, *first]}
    found = by_topic(
        replace(each, topic=THE_FINDING) if first and each.topic == first[0].topic else each
        for each in results
        if each.topic in topics
    )
    if lead:
        found[THE_FINDING] = lead.answer
    if lead and arms and Rank.CONTRASTS < lead.rank < arms.rank:
        found[f"The arms, against “{views[0].study.control}”."] = arms.answer
    others = by_topic(each for each in results if each.topic not in topics)
    every = found | others
    points = list(zip(every, weights_once(every.values()), strict=True))
    count = len(points) - len(others)
    limit = sentences(lead.limit if lead else "", frame[THE_LIMIT])
    return Opening(
        sentences(lead.aim if lead else _aim(views, rank), frame[THE_QUESTION]),
        points[:count],
        lead.limit if lead and lead.is_whole_limit else limit,
        points[count:],
        lead,
    )


def _aim(views: Sequence[View], rank: Rank) -> str:
    """The question of a study that has no lead."""
    study, run = views[0].study, views[0].run
    noun = "forecast" if any(view.words.noun == "forecast" for view in views) else "answer"
    if not any(variant.task == "forecast" for variant in study.variants.values()):
        return "What does a language model know already?"
    if rank == Rank.MEETINGS:
        return meeting_aim(noun)
    if rank in (Rank.MEMORY, Rank.MEMORY_ALONE):
        return memory_aim(noun)
    if study.control:
        return "Does what a language model is told change its answers?"
    if study.factor:
        return f"Does a language model’s {noun} depend on how it is asked?"
    if rank == Rank.PEOPLE:
        return "Does a language model answer as the survey’s real respondents did?"
    if study.documents and study.documents.each:
        return "What does a language model expect once it has read a document?"
    if run.respondents.sampled:
        return "What does a language model answer in the place of a survey’s respondents?"
    if len(study.personas) > 1:
        return f"Does a language model’s {noun} depend on who it is told it is?"
    if all(view.words.is_past for view in views):
        return "What does a language model know of past figures?"
    return f"What does a language model {noun}?"
