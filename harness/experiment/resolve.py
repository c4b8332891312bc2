"""Filling in a study's defaults, and the checks that come before any data are read.

These are not validators of `Study`, since a study in a run folder must open under any later rule.
"""

from datetime import date

from harness._util.errors import InputError, unknown
from harness.data import DataFolder
from harness.data.names import LATEST
from harness.experiment.checks import check_design
from harness.providers.resolve import resolve_model
from harness.study.design import DEFAULT_REGION, Study, same_region
from harness.study.factors import crossed
from harness.study.priors import is_reordered

_CONTROL = "control"


def resolve(study: Study, folder: DataFolder) -> Study:
    """A study with every model defined, every default filled in, and no "latest" vintage."""
    study = study.model_copy(update={"variants": study.arms})
    check_design(study)
    _check_questions(study)
    _check_variants(study)
    _check_region(study, folder)
    control = study.control or (_CONTROL if _CONTROL in study.variants else None)
    prior, posterior = study.turns[0].ask, study.turns[-1].ask
    is_experiment = len(study.turns) > 1 and (study.compare or set(prior) & set(posterior))
    says_what = study.contrasts or study.shuffle or study.quoted or is_reordered(study)
    if is_experiment and len(study.variants) > 1 and control is None and not says_what:
        raise InputError('Name the variant that effects are measured against: control = "NAME".')
    study = crossed(study).model_copy(
        update={
            "control": control,
            "model": {label: resolve_model(label, study.model) for label in study.models},
            "data": study.data.resolved(has_target=study.asks_data_target),
        }
    )
    if LATEST not in study.vintages:
        return study
    now = f"{date.today():%Y-%m}"
    newest = (
        folder.newest(study.data.source, study.own_series, study.series) if study.series else now
    )
    vintages = dict.fromkeys(newest if name == LATEST else name for name in study.vintages)
    return study.model_copy(update={"vintages": list(vintages)})


def _check_questions(study: Study) -> None:
    asked = [name for turn in study.turns for name in turn.ask]
    for turn in study.turn:
        for name in turn.ask:
            if name not in study.questions:
                raise InputError(
                    f"Turn {turn.name!r}: {unknown('question', name, study.questions)}"
                )
        if len(set(turn.ask)) < len(turn.ask):
            raise InputError(f"Turn {turn.name!r} asks a question twice.")
    if len({turn.name for turn in study.turn}) < len(study.turn):
        raise InputError("Two turns have the same name.")
    fields = (question.answer_fields.get("forecast") for question in study.questions.values())
    taken = {"explanation", "reasoning", *filter(None, fields)}
    for name, question in study.question.items():
        if name.casefold() in taken:
            raise InputError(f"Question {name!r} needs another name: the answer has such a field.")
        taken.add(name.casefold())
        if name not in asked:
            raise InputError(f"No turn asks the question {name!r}.")
        if question.human and not study.population:
            raise InputError(
                f"Question {name!r} names a column in `human`, but there is no population."
            )
    for name, turn in zip(study.compare or (), (study.turns[0], study.turns[-1]), strict=False):
        if name not in turn.ask:
            raise InputError(f"`compare` names {name!r}, which turn {turn.name!r} does not ask.")
    if study.strata and not (study.assigns_at_random and study.population):
        raise InputError('`strata` needs a population, and assign = "random".')


def _check_variants(study: Study) -> None:
    if study.control and study.control not in study.variants:
        raise InputError(f"control: {unknown('variant', study.control, study.variants)}")
    for name, contrast in study.contrasts.items():
        for variant in contrast.variants or ():
            if variant not in study.variants or study.variants[variant].task != "forecast":
                raise InputError(f"contrast {name!r}: {variant!r} is no forecast variant.")
    has_series = all(question.series for question in study.questions.values())
    for name, level in study.variants.items():
        if level.task != "forecast" and (len(study.turns) > 1 or not has_series):
            raise InputError(
                f"Variant {name!r}: its task needs one turn, and questions with a series."
            )
        if level.task == "date" and not study.data.months:
            raise InputError(f"Variant {name!r} asks for the date of a table, and none is shown.")


def _check_region(study: Study, folder: DataFolder) -> None:
    """Or the prompt would give American figures another country's name."""
    data = study.data
    if same_region(data.region, DEFAULT_REGION):
        return
    if study.asks_data_target and not data.target:
        raise InputError(
            f"The region is {data.region!r}, but the target is still the U.S. CPI. Name your own "
            "series under [data.own], and set data.target to it."
        )
    own = {name.casefold() for name in data.own}
    for name, question in study.question.items():
        if not (series := question.series) or series.casefold() in own:
            continue
        fetched = (
            folder.file("series", series.upper()),
            folder.path / "real-time" / f"{series.upper()}.csv",
        )
        if not any(path.is_file() for path in fetched):
            raise InputError(
                f"The region is {data.region!r}, but question {name!r} would take {series} from "
                "U.S. data. Name your own series under [data.own]."
            )
