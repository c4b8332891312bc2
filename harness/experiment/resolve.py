"""Filling in a study: every persona and model that it names, and every default."""

from analysis.methods.learning import AGE_AT_CAREER_START
from harness._util.errors import unknown
from harness._util.files import named_files
from harness.providers.resolve import resolve_model
from harness.study.design import Study
from harness.study.personas import Persona, load_persona
from harness.study.prompt import TemplateSet
from harness.study.wording import Wording


def resolve(study: Study, wording: Wording) -> Study:
    """A study that refers to no persona file or model spec outside itself."""
    cohorts = study.cohorts.names if study.cohorts else {}
    names, folders = study.persona_names, wording.search_path(study.folders)
    known = {*study.persona, *cohorts, *named_files("personas", ".toml", *folders)}
    compared = [name for contrast in study.contrasts.values() for name in contrast.personas or ()]
    for name in (*names, *(study.gap or ()), *compared):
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

    resolved = {
        "personas": names,
        "persona": {name: persona(name) for name in names},
        "model": {label: resolve_model(label, study.model) for label in study.models},
        "data": study.data.resolved(),
    }
    return study.model_copy(update=resolved)
