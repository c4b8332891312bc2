"""Refusing factors, orders, memories and meetings that cannot do what the study says."""

from harness._util.errors import InputError, unknown
from harness.study.coding import OF_EXPLANATION
from harness.study.design import Study
from harness.study.explanation import check_own_words
from harness.study.personas import NOBODY
from harness.study.templates import keys_named, quotes_explanations

# The columns of responses.csv, and the names that estimates.csv and variance.csv use.
_TAKEN = (
    "model persona vintage variant rep turn question value weight period horizon text odd position "
    "respondent other gap accuracy all"
)


def check_design(study: Study) -> None:
    _check_factors(study)
    _check_shuffle(study)
    _check_memory(study)
    _check_peers(study)
    _check_explanation(study)
    if any(None in keys_named(text, "respondent") for text in study.texts):
        raise InputError("A text uses `respondent` whole. Name a column, as in respondent.age.")


def _check_explanation(study: Study) -> None:
    texts = {f"Turn {turn.name!r}": turn.text for turn in study.turn}
    texts |= {f"Question {name!r}": question.text for name, question in study.question.items()}
    for where, text in texts.items():
        check_own_words(text, where, study.explanation, bool(study.questions_in_words))
    if study.is_explained:
        return
    for name, coding in study.coding.items():
        if coding.of == OF_EXPLANATION:
            raise InputError(
                f'Coding {name!r} codes the explanations, but the study has explanation = "none". '
                'Set explanation = "last", or code a question with answer = "text".'
            )
    for turn in study.turn:
        if turn.name in study.quoted and quotes_explanations(turn.text):
            raise InputError(
                f"Turn {turn.name!r} quotes the others' explanations, but the study has "
                'explanation = "none". Take them out of its text, or set explanation = "last".'
            )


def _check_factors(study: Study) -> None:
    for name in study.factor:
        if name in _TAKEN.split() or name in study.variants or name in study.contrasts:
            raise InputError(f"Factor {name!r} needs another name, since the results use that one.")
        has_gap = study.gap or any(each.personas for each in study.contrasts.values())
        if study.factor[name].assign == "random" and has_gap:
            raise InputError(
                f"Factor {name!r} is drawn, so its effect would pass for a gap between two "
                'personas. Cross it, with assign = "all".'
            )
        for arm, variant in study.variants.items():
            if name in variant.values:
                raise InputError(f"{name!r} is both a factor and one of the values of {arm!r}.")


def _check_shuffle(study: Study) -> None:
    names = [turn.name for turn in study.turn]
    for name in study.shuffle:
        if name not in names:
            raise InputError(f"shuffle: {unknown('turn', name, names)}")
    if len(study.shuffle) == 1:
        raise InputError("`shuffle` names the turns that trade places, so it needs two or more.")
    if study.compare and {*names[:1], *names[-1:]} & set(study.shuffle):
        raise InputError("`compare` needs a first and a last turn that are not shuffled.")


def _check_memory(study: Study) -> None:
    if not study.memory:
        for name, variant in study.variants.items():
            if "memory" in variant.hide:
                raise InputError(f"Variant {name!r} hides `memory`, but the study has none.")
        return
    if not any(variant.remembers for variant in study.variants.values()):
        raise InputError("The study has `memory`, but no variant shows it.")
    if study.documents and study.documents.each:
        raise InputError(
            "`memory` follows a respondent from vintage to vintage, and with documents.each every "
            "reading is a respondent of its own. Leave one of the two out."
        )


def _check_peers(study: Study) -> None:
    for name, question in study.question.items():
        if keys_named(question.text, "peers"):
            raise InputError(f"Question {name!r} uses `peers`, which only a turn's text can.")
    quoted = study.quoted
    for turn in study.turn:
        if turn.name not in quoted:
            continue
        if turn is study.turn[0]:
            raise InputError(f"Turn {turn.name!r} uses `peers`, but nobody has answered before it.")
        for name in filter(None, keys_named(turn.text, "peers")):
            if name not in quoted[turn.name]:
                raise InputError(
                    f"Turn {turn.name!r} uses peers.{name}, which no earlier turn asks."
                )
            used = [each for each in ("median", "mean") if f"{name}.{each}" in turn.text]
            if used and not study.questions[name].is_numeric:
                raise InputError(
                    f"Turn {turn.name!r} uses the {used[0]} of {name!r}, whose answers are no "
                    f"numbers. Go through peers.{name}.answers instead."
                )
        if moving := [
            name for name in (turn.name, *quoted[turn.name].values()) if name in study.shuffle
        ]:
            raise InputError(
                f"Turn {moving[0]!r} cannot be shuffled, since a meeting takes it together."
            )
    population = study.population
    if population and population.meeting and not quoted:
        raise InputError("population.meeting has no use, since no turn's text uses `peers`.")
    if population and population.meeting and population.sample:
        raise InputError(
            "population.sample would break up the meetings. Choose some with population.filter."
        )
    if quoted and population and NOBODY in study.personas:
        raise InputError(f'"{NOBODY}" is no member of a meeting. Take it out of `personas`.')
