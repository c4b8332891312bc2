"""The order in which trials are asked."""

from harness.store.manifest import Trial

# Few enough that a cached prefix is used again before it expires, and enough to warm side by side.
_VINTAGES_AT_A_TIME = 8


def interleaved(trials: list[Trial]) -> list[Trial]:
    """Every persona once before any twice, and a different one first in each repetition.

    A run that stops early, or a model that drifts, then bears on all personas and variants alike.
    The sort is stable, so the turns of a conversation stay in order.
    """
    vintages = {v: i for i, v in enumerate(sorted({trial.cell.vintage for trial in trials}))}
    personas = {p: i for i, p in enumerate(dict.fromkeys(trial.cell.persona for trial in trials))}

    def position(trial: Trial) -> tuple[int, int, int, int]:
        vintage = vintages[trial.cell.vintage]
        turn = (personas[trial.cell.persona] + trial.rep - 1) % len(personas)
        return vintage // _VINTAGES_AT_A_TIME, trial.rep, vintage, turn

    return sorted(trials, key=position)
