"""Who is asked: personas, cohorts or a population's rows, and the variant of each."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from analysis.methods.learning import AGE_AT_CAREER_START
from analysis.population.codes import code_text
from harness._util.errors import InputError, unknown
from harness._util.files import named_files
from harness.data.names import vintage_month
from harness.experiment.draws import assigned, sampled, with_levels
from harness.store.memory import Draws, Unit
from harness.study.design import Study, same_region
from harness.study.documents import Document
from harness.study.microdata.people import People
from harness.study.personas import NOBODY, Persona, Respondent, load_persona
from harness.study.population import Population
from harness.study.templates import TemplateSet
from harness.study.wording import Wording


class Everyone(NamedTuple):
    respondents: list[Respondent]
    draws: Draws
    """With whatever had to be drawn for them."""
    population: Population | None
    """With the labels that its file has."""


def respondents(
    study: Study,
    personas: Mapping[str, Persona],
    documents: list[Document],
    draws: Draws,
    asked: Sequence[str],
    is_live: bool,
) -> Everyone:
    """They are drawn for the study's vintages, and also take part in those that were `asked`."""
    found = [Respondent(name, persona) for name, persona in personas.items()]
    vintages = sorted({*study.vintages, *asked})
    if population := study.population:
        table = People(study, population, list(map(vintage_month, vintages)))
        chosen = table.taking_part
        if population.sample:
            chosen, draws = sampled(study, chosen, population.sample, draws, is_live)
        found = [*map(_beside_population, found), *table.respondents(chosen)]
        for name in personas.keys() & chosen.keys():
            raise InputError(f"{name!r} is both a persona and an id in {population.file}.")
        population = population.model_copy(update={"labels": table.labels(found)})
    people = {person.id: [person] for person in found}
    unit: Unit = "person"
    if study.documents and study.documents.each:
        new = {name: study.documents.shown_at(documents, name) for name in vintages}
        people = {person.id: _readings(person, new) for person in found}
        if len(found) == 1 and not population:  # With a single reader, the documents are drawn.
            people = {reading.id: [reading] for reading in people[found[0].id]}
            unit = "document"
    people = {name: own for name, own in people.items() if own}
    if any(factor.assign == "random" for factor in study.factor.values()):
        people, draws = with_levels(study, people, unit, draws)
    found = [each for own in people.values() for each in own]
    if study.assign == "random" and population and population.meeting:
        # Members hear each other, so a meeting is drawn into an arm as one.
        meetings: dict[str, list[Respondent]] = {}
        for each in found:
            name = code_text(each.persona.attribute(population.meeting))
            meetings.setdefault(f"meeting {name}", []).append(each)
        placed, draws = assigned(study, meetings, "meeting", draws)
        found = list(map({each.id: each for each in placed}.__getitem__, (e.id for e in found)))
    elif study.assign == "random":
        found, draws = assigned(study, people, unit, draws)
    return Everyone(found, draws, population)


def load_personas(
    study: Study,
    wording: Wording,
    others: Mapping[str, Persona | None],
    stored: Mapping[str, Persona],
) -> dict[str, Persona]:
    """The study's personas, and those of `others` that can be had, in the order of `others`.

    One of `others` that is None is looked up. If its file is gone, it is as `stored` has it.
    """
    cohorts = study.cohorts.names if study.cohorts else {}
    folders = wording.search_path(study.folders)
    known = {*study.persona, *cohorts, *named_files("personas", ".toml", *folders), NOBODY}
    compared = [name for contrast in study.contrasts.values() for name in contrast.personas or ()]
    for name in (
        *study.persona_names,
        *(() if study.population else (*(study.gap or ()), *compared)),
    ):
        if name not in known:
            raise unknown("persona", name, known)
    templates = TemplateSet(*folders)

    def persona(name: str) -> Persona:
        if name in study.persona:
            return study.persona[name]
        if study.cohorts and name in cohorts:
            year, born = cohorts[name], cohorts[name] - AGE_AT_CAREER_START
            values = {"career_start": year, "born": born, "region": study.data.region}
            text = templates.render(study.cohorts.template, values)
            return Persona(text=text, career_start=f"{year}-01")
        if name not in known and name in stored:
            return stored[name]
        return load_persona(name, *folders)

    region = study.data.region
    found = {name: _in_region(name, persona(name), region) for name in study.persona_names}
    for name in others.keys() - found.keys():
        with suppress(InputError):  # A persona that the command leaves out must not stop it.
            found[name] = _in_region(name, others[name] or persona(name), region)
    return {name: found[name] for name in (*others, *found) if name in found}


def _in_region(name: str, persona: Persona, region: str) -> Persona:
    if persona.region is None or same_region(persona.region, region):
        return persona
    if not (persona.portable and persona.text):
        raise InputError(
            f"The story of persona {name!r} is set in the region {persona.region!r}, and this "
            f"study's is {region!r}. Write personas of your own, or make them from the cohort "
            "template: personas = [] and cohorts = { career_starts = [1970, 2005] }."
        )
    text, *wordings = (t.replace(persona.region, region) for t in (persona.text, *persona.wordings))
    return persona.model_copy(update={"text": text, "wordings": wordings, "region": region})


def _beside_population(named: Respondent) -> Respondent:
    """The answer without a persona is a point of comparison, and counts for nobody."""
    if named.id != NOBODY:
        raise InputError(
            f"The study has a population, and also lists the persona {named.id!r}, who would be "
            f'counted among its people. Remove `personas`, or keep only "{NOBODY}" in it.'
        )
    return replace(named, persona=named.persona.model_copy(update={"weight": 0.0}))


def _readings(reader: Respondent, new: Mapping[str, list[Document]]) -> list[Respondent]:
    """One for each document that is new at a vintage in which the reader takes part."""
    documents = {
        document
        for vintage, own in new.items()
        if reader.months is None or vintage_month(vintage) in reader.months
        for document in own
    }
    found = []
    for document in sorted(documents):
        name, added = document.id, {"document_date": document.date}
        if reader.id != NOBODY:
            name, added = f"{reader.id}/{name}", {"reader": reader.id} | added
        persona = _with_attributes(reader.persona, added)
        found.append(replace(reader, id=name, persona=persona, document=document, is_sampled=True))
    return found


def _with_attributes(persona: Persona, added: Mapping[str, str]) -> Persona:
    waves = {month: _with_attributes(wave, added) for month, wave in persona.waves.items()}
    attributes = {**persona.attributes, **added}
    return persona.model_copy(update={"attributes": attributes, "waves": waves})
