"""Who is asked: personas, cohorts or a population's rows, and the variant of each."""

from collections import Counter
from dataclasses import replace

from analysis.methods.learning import AGE_AT_CAREER_START
from harness._util.errors import InputError, unknown
from harness._util.files import named_files
from harness._util.output import tell
from harness.data.names import vintage_month
from harness.store.manifest import Manifest
from harness.study.definitions import digest, draw_marks
from harness.study.design import Study, same_region
from harness.study.documents import Document
from harness.study.personas import NOBODY, Persona, Respondent, load_persona
from harness.study.population import column_name, read_population
from harness.study.templates import TemplateSet
from harness.study.wording import Wording


def respondents(
    study: Study, wording: Wording, documents: list[Document], earlier: Manifest | None
) -> list[Respondent]:
    """All of them. Those that `earlier` sampled or assigned keep their place in a larger study."""
    same = {
        name
        for name, mark in draw_marks(study).items()
        if earlier and earlier.definitions.get(name) == mark
    }
    found = [Respondent(name, persona) for name, persona in _personas(study, wording).items()]
    if population := study.population:
        also = [*study.strata, *filter(None, (each.human for each in study.question.values()))]
        rows = read_population(population, study.located(population.file), also, study.first_month)
        members = set(earlier.listed_personas) if earlier and "sample" in same else set()
        if population.sample:
            months = set(map(vintage_month, study.vintages))
            rows = [row for row in rows if row.months is None or row.months & months]
        found = [_beside_population(each) for each in found]
        found += _sampled(rows, population.sample, study.seed, members)
        for name in (name for name, count in Counter(r.id for r in found).items() if count > 1):
            raise InputError(f"{name!r} is both a persona and an id in {population.file}.")
    if study.documents and study.documents.each:
        found = [_reading(respondent, document) for respondent in found for document in documents]
    if study.assign == "random":
        cells = earlier.cells if earlier and "assignment" in same else []
        found = _assigned(study, found, {cell.persona: cell.variant for cell in cells})
    return found


def _personas(study: Study, wording: Wording) -> dict[str, Persona]:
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
        return load_persona(name, *folders)

    return {
        name: _in_region(name, persona(name), study.data.region) for name in study.persona_names
    }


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


def _sampled(
    rows: list[Respondent], size: int | None, seed: int, members: set[str]
) -> list[Respondent]:
    """A simple random sample, in the file's order. A larger one holds the smaller."""
    if size is None:
        return rows
    if size > len(rows):
        raise InputError(f"population.sample is {size:,}, and there are only {len(rows):,} rows.")
    drawn = sorted((row.id not in members, digest("sample", seed, row.id), row.id) for row in rows)
    chosen = {name for _, _, name in drawn[:size]}
    if chosen != {name for _, _, name in sorted(drawn, key=lambda draw: draw[1])[:size]}:
        tell(
            "The table has changed, and the sample keeps those who were drawn before. For a draw "
            "from the table as it is now, change `seed` or use another --out."
        )
    return [row for row in rows if row.id in chosen]


def _reading(respondent: Respondent, document: Document) -> Respondent:
    name = document.id if respondent.id == NOBODY else f"{respondent.id}/{document.id}"
    reader = {"reader": respondent.id} if respondent.id != NOBODY else {}
    attributes = {**respondent.persona.attributes, **reader, "document_date": document.date}
    persona = respondent.persona.model_copy(update={"attributes": attributes})
    return replace(respondent, id=name, persona=persona, document=document, is_sampled=True)


def _assigned(study: Study, found: list[Respondent], earlier: dict[str, str]) -> list[Respondent]:
    """In a random order, each goes to the variant that has fewest of their stratum."""
    counts, variants = Counter[object](), {}
    for each in sorted(
        found, key=lambda r: (r.id not in earlier, digest("order", study.seed, r.id))
    ):
        stratum = tuple(each.persona.attributes.get(column_name(name)) for name in study.strata)
        ranks = [
            (counts[stratum, name], counts[name], digest(study.seed, each.id, name), name)
            for name in study.variants
        ]
        variants[each.id] = variant = earlier.get(each.id) or min(ranks)[-1]
        counts.update([(stratum, variant), variant])
    return [replace(each, variant=variants[each.id]) for each in found]
