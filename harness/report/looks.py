"""The colour and marker of each persona, model, arm and turn, in all of a run's figures."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from analysis.inference.gap import POOLED
from harness.report import style
from harness.report.style import Key
from harness.results.results import Results
from harness.study.personas import NOBODY

REAL_ANSWERS = Key("Real answers", style.INK, "D", hollow=True)


class Looks:
    """They follow from the run's design, and never from which of them a figure has room for."""

    def __init__(self, run: Results) -> None:
        study = run.study
        shown = [*run.respondents.shown, *(study.gap or ())]
        personas = style.persona_keys([] if shown in ([NOBODY], [POOLED]) else shown)
        self._kinds = {"persona": personas}
        self._kinds["model"] = self._new(study.models)
        turns = [turn.name for turn in study.turns]
        for kind, names in {"variant": list(study.arms), "turn": turns}.items():
            if len(names) > 1:
                self._kinds[kind] = self._new(names)
        if not personas:
            # With nobody to tell apart, a mean is that of the model, or of all the models.
            model, *more = self._kinds["model"].values()
            mean = self._new([POOLED])[POOLED] if more else model
            personas[shown[0]] = replace(mean, label="All models" if more else model.label)

    @property
    def personas(self) -> dict[str, Key]:
        return self._kinds["persona"]

    def of(self, kind: str, names: Iterable[str]) -> dict[str, Key]:
        """A look for each of `names`, which are values of the column `kind`.

        What the design does not name, such as a benchmark or a contrast, gets one that is free.
        """
        names = list(dict.fromkeys(names))
        known = self._kinds.get(kind, {}) | {REAL_ANSWERS.label: REAL_ANSWERS}
        beside = [known[name] for name in names if name in known]
        keys = known | self._new([name for name in names if name not in known], beside)
        return {name: keys[name] for name in names}

    def _new(self, names: Iterable[str], beside: Sequence[Key] = ()) -> dict[str, Key]:
        """They differ most from each other and from those `beside` them, and then from the rest."""
        taken = [key for keys in self._kinds.values() for key in keys.values()]
        looks = Counter((key.colour, key.marker) for key in taken)
        colours = Counter(key.colour for key in taken)
        keys: dict[str, Key] = {}
        for name in names:
            near = [*beside, *keys.values()]
            near_colours = Counter(key.colour for key in near)
            near_markers = Counter(key.marker for key in near)
            colour = min(style.PALETTE, key=lambda it: (near_colours[it], colours[it]))
            marker = min(style.MARKERS, key=lambda it: (looks[colour, it], near_markers[it]))
            keys[name] = Key(name, colour, marker)
            looks[colour, marker] += 1
        return keys
