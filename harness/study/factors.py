"""Factors: parts of the prompt that vary on their own. Each mix of their levels is one variant."""

import math
from itertools import product

from harness._util.errors import InputError
from harness.study.design import Study, Variant
from harness.study.personas import Respondent

MAX_VARIANTS = 5_000
_JOIN = "+"


def crossed(study: Study) -> Study:
    """With a variant for each arm and mix of levels, named as in `control+calm+fed`."""
    if not study.factor:
        return study
    arms = study.arms
    count = len(arms) * math.prod(len(factor.levels) for factor in study.factor.values())
    if count > MAX_VARIANTS:
        raise InputError(
            f"The factors {', '.join(study.factor)} make {count:,} versions of the prompt. The "
            f"limit is {MAX_VARIANTS:,}."
        )
    variants: dict[str, Variant] = {}
    for arm, variant in arms.items():
        for names in product(*(factor.levels for factor in study.factor.values())):
            levels = dict(zip(study.factor, names, strict=True))
            texts = {factor: study.factor[factor].levels[level] for factor, level in levels.items()}
            label = _JOIN.join(names if list(arms) == ["base"] else [arm, *names])
            if label in variants or len(label) > 100:
                raise InputError(
                    f"The levels {label!r} make no name of their own. Give them shorter names, "
                    f"without {_JOIN!r}."
                )
            update = {"values": variant.values | texts, "arm": arm, "levels": levels}
            variants[label] = variant.model_copy(update=update)
    return study.model_copy(update={"variants": variants})


class Conditions:
    """The variants that a respondent is asked: those of their arm and their drawn levels."""

    def __init__(self, variants: dict[str, Variant]) -> None:
        self._variants = variants
        self._found: dict[object, list[str]] = {}

    def of(self, respondent: Respondent) -> list[str]:
        drawn = respondent.variant, respondent.levels
        if drawn not in self._found:
            self._found[drawn] = [
                name
                for name, variant in self._variants.items()
                if respondent.variant in (None, variant.arm or name)
                and all(variant.levels[factor] == level for factor, level in respondent.levels)
            ]
        return self._found[drawn]
