"""Filling in a study: every persona and model that it names, and every default."""

from analysis.learning import AGE_AT_CAREER_START
from harness._util.errors import unknown
from harness._util.files import named_files
from harness.providers.resolve import resolve_model
from harness.study.design import Study
from harness.study.personas import Persona, load_persona
from harness.study.prompt import TemplateSet


def resolve(study: Study) -> Study:
    """A study that refers to no persona file or model spec outside itself."""
    cohorts = study.cohorts.names if study.cohorts else {}
    names = study.personas or list(cohorts)
    known = {*study.persona, *cohorts, *named_files("personas", ".toml", *study.folders)}
    compared = [name for contrast in study.contrasts.values() for name in contrast.personas or ()]
    for name in (*names, *(study.gap or ()), *compared):
        if name not in known:
            raise unknown("persona", name, known)
    templates = TemplateSet(*study.folders)

    def persona(name: str) -> Persona:
        if name in study.persona:
            return study.persona[name]
        if study.cohorts and name in cohorts:
            year, born = cohorts[name], cohorts[name] - AGE_AT_CAREER_START
            values = {"career_start": year, "born": born, "region": study.data.region}
            text = templates.render(study.cohorts.template, values)
            return Persona(text=text, career_start=f"{year}-01")
        return load_persona(name, *study.folders)

    resolved = {
        "personas": names,
        "persona": {name: persona(name) for name in names},
        "model": {label: resolve_model(label, study.model) for label in study.models},
        "data": study.data.resolved(),
    }
    return study.model_copy(update=resolved)
