"""Whether a study's first and last answers are a prior and a posterior, alike in every arm."""

from collections.abc import Iterable

from harness.study.design import Study
from harness.study.templates import keys_used


def told_apart(study: Study, texts: Iterable[str]) -> bool:
    """Whether any of these templates uses a value in which the arms differ."""
    first, *others = study.arms.values()
    keys = {key for each in (first, *others) for key in each.values}
    told = [key for key in keys if any(o.values.get(key) != first.values.get(key) for o in others)]
    return any(keys_used(text, "values", told) for text in texts)


def texts_up_to(study: Study, turn: str) -> list[str]:
    """Those of the turns and their questions, that can come up to this turn."""
    names, questions = [each.name for each in study.turns], study.questions
    turns = study.turns[: names.index(turn) + 1 if turn in names else None]
    if any(each.name in study.shuffle for each in turns):
        turns += [each for each in study.turns if each.name in study.shuffle]
    return [each.text for each in turns] + [questions[q].text for each in turns for q in each.ask]


def is_reordered(study: Study) -> bool:
    """Whether the arms differ in the last turn, and also in an earlier one that asks the same.

    That is how orders that are written by hand look. Their last turns are different cases.
    """
    *earlier, last = study.turns
    alike = (turn.text for turn in earlier if set(turn.ask) & set(last.ask))
    return told_apart(study, [last.text]) and told_apart(study, alike)


def why_no_prior(study: Study, first: str, last: str) -> str:
    """Why these two turns are no prior and posterior. It is empty if they are."""
    if {first, last} & set(study.shuffle):
        return "the turns are shuffled"
    if told_apart(study, texts_up_to(study, first)):
        return "the arms differ before the first answer is given"
    if is_reordered(study):
        return "the arms differ in several of the turns that ask it, as different orders do"
    return ""
