"""Hashes of the things behind a prompt, which tell an edit from an unchanged study.

Each is built from a written list of fields, so that a new setting changes none. A setting that
came after format 1 enters only when it is not at its default.
"""

import json

from pydantic import BaseModel

from harness._util.files import sha256
from harness.study.design import Study, Variant

_QUESTION = (
    "series label text transform frequency horizons year_end answer quantiles bins choices "
    "shuffle bounds"
)


def digest(*values: object) -> str:
    return sha256(json.dumps(values, sort_keys=True))


def mark(*values: object) -> str:
    """A digest long enough to tell that a definition has changed."""
    return digest(*values)[:16]


def study_marks(study: Study) -> dict[str, str]:
    """The definitions that hold at every vintage, by name."""
    found = {"data": data_mark(study), "questions": _questions_mark(study)}
    found |= {"sample": sample_mark(study), "assignment": _assignment_mark(study)}
    found |= _own_marks(study, study.series)
    found |= {f"model {label}": mark(study.model[label].identity) for label in study.models}
    for name, persona in study.persona.items():
        for number, text in enumerate([persona.text, *persona.wordings]):
            found[f"persona {name}, wording {number}"] = mark((text, persona.text_before))
    return found


def data_mark(study: Study) -> str:
    asked = _fields(study.data, "source target target_label region months", "adjusted survey")
    columns = [_fields(column, "series name label unit") for column in study.data.columns]
    return mark(asked | {"columns": columns}, study.horizon)


def _questions_mark(study: Study) -> str:
    if not (study.question or study.turn) and study.explanation == "first":
        return "paper"  # As format 1 has it, which knew no other question.
    questions = {name: _fields(question, _QUESTION) for name, question in study.question.items()}
    turns = [_fields(turn, "name text ask") for turn in study.turn]
    return mark(questions, turns, *filter(None, [study.shuffle, _fields(study, "", "explanation")]))


def sample_mark(study: Study) -> str:
    """What the sample is drawn from."""
    return mark(study.seed, study.population and _fields(study.population, "id filter vintages"))


def _assignment_mark(study: Study) -> str:
    arms = sorted(study.arms) if study.assign == "random" else None
    return mark(arms and (study.seed, study.strata, arms))


def series_mark(study: Study, question: str) -> str:
    """What says which figures a question's history and outcomes are."""
    asked = study.questions[question]
    target = _fields(asked, "series transform frequency")
    own = _own_marks(study, [asked.series or ""])
    return mark(target, _fields(study.data, "source", "adjusted"), own)


def scene_marks(study: Study) -> tuple[str, str]:
    """Of what a vintage is to show and which periods are asked, and of how its files are read."""
    questions = {
        name: _fields(question, "series label transform frequency horizons year_end")
        for name, question in study.questions.items()
        if question.series
    }
    documents = study.documents and _fields(study.documents, "each ahead")
    shows_data = any(variant.shows_data for variant in study.variants.values())
    shown = mark(data_mark(study), study.data.state, questions, documents, shows_data)
    used = {name.casefold() for name in (*study.series, study.data.state)}
    own = {
        name: series.model_dump(mode="json", exclude_defaults=True)
        for name, series in study.data.own.items()
        if name.casefold() in used
    }
    return shown, mark(own, study.documents and _fields(study.documents, "path date text"))


def _own_marks(study: Study, series: list[str]) -> dict[str, str]:
    used, later = {name.casefold() for name in series}, "adjusted rebased where periods frequency"
    return {
        f"series {name}": mark(
            own.path.as_posix(),
            _fields(own, "column lag sheet dates decimal", f"{later} last_actual"),
        )
        for name, own in study.data.own.items()
        if name.casefold() in used
    }


def prompt_mark(
    study: Study, variant: Variant, names: dict[str, str], sources: dict[str, str]
) -> str:
    templates = _fields(variant.templates, "data instructions persona")
    fields = _fields(variant, "task hide_dates wording values", "hide") | {"templates": templates}
    if study.documents:
        fields["documents"] = _fields(study.documents, "path label date text each ahead")
    return mark(fields | _fields(study, "", "system memory"), names, sources)


def _fields(settings: BaseModel, always: str, later: str = "") -> dict[str, object]:
    kept = settings.model_dump(mode="json", include=set(always.split()))
    return kept | settings.model_dump(
        mode="json", include=set(later.split()), exclude_defaults=True
    )
