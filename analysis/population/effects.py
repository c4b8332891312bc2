"""What an arm of an experiment does to the answers, against the control."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.inference.differences import POOLED, SAMPLED, Estimates, pooled
from analysis.inference.numbering import group_numbers
from analysis.inference.served import one_served
from analysis.inference.welch import ALPHA, ROUNDING, with_intervals
from analysis.population.groups import with_units
from analysis.population.lines import Lines

TRIAL = ["model", "persona", "vintage", "variant", "rep"]
_PLACE = ["model", "vintage", "question"]
_TEST = ["se", "ci_low", "ci_high", "p"]
DETAILS = [
    *("huber", "huber_se", "huber_ci_low", "huber_ci_high"),
    *("learning_rate", *(f"learning_rate_{part}" for part in _TEST), "slope", "control_slope"),
]
GAPS = ["gap", *(f"gap_{part}" for part in _TEST)]


def paired(
    answers: pd.DataFrame, posterior: tuple[str, str], prior: tuple[str, str] | None
) -> pd.DataFrame:
    """The answers to the `posterior`, each with the `prior` of the same conversation.

    Both are a question and a turn. A conversation that lacks either answer is left out. Without
    a prior, all are taken to start from zero, so that a change is the answer itself.
    """

    def answers_to(question: str, turn: str) -> pd.DataFrame:
        return answers[(answers["question"] == question) & (answers["turn"] == turn)]

    if prior is None:
        return answers_to(*posterior).assign(prior=0.0)
    keys = [*TRIAL, *answers.columns.intersection(["horizon", "condition"])]
    priors = answers_to(*prior).filter([*keys, "value", "served", "odd"])
    pairs = answers_to(*posterior).merge(priors, on=keys, suffixes=("", "_before"))
    if "served" in pairs:  # A change from one served model to another is not one of belief.
        before = pairs.pop("served_before").astype(str)
        pairs["served"] = before + " " + pairs["served"].astype(str)
    if "odd" in pairs:
        pairs["odd"] |= pairs.pop("odd_before")
    return pairs.rename(columns={"value_before": "prior"})


def comparable(pairs: pd.DataFrame, arms: Sequence[str], control: str) -> Iterator[pd.DataFrame]:
    """The answers that each arm can be compared on, with the control's. Usually that is all."""
    pairs = with_units(pairs[pairs["weight"] > 0])
    is_sample = "first_prompt" not in pairs or (pairs["first_prompt"] == SAMPLED).all()
    served = pairs.filter(["model", "question", "served"]).drop_duplicates()
    if is_sample and not served.duplicated(["model", "question"]).any():
        yield pairs[pairs["variant"].isin([*arms, control])]
        return
    for arm in arms:
        yield _one_pair(pairs, arm, control)


def _one_pair(pairs: pd.DataFrame, arm: str, control: str) -> pd.DataFrame:
    """The two arms' answers from one served model, and of the same named personas.

    An error over repetitions would not show a difference in who answered. Beside personas with
    repetitions in both arms, one with a single answer is left out too, since it allows no test.
    """
    pairs = pairs[pairs["variant"].isin([arm, control])]
    if "first_prompt" not in pairs or (pairs["first_prompt"] == SAMPLED).all():
        return one_served(pairs, _PLACE, ["variant"])
    pairs = one_served(pairs, _PLACE, ["variant", "unit"])
    reps = pairs[[*_PLACE, "unit"]].assign(
        arm=pairs["rep"].where(pairs["variant"] == arm),
        control=pairs["rep"].where(pairs["variant"] == control),
    )
    fewest = reps.groupby([*_PLACE, "unit"], observed=True).transform("nunique").min(axis=1)
    best = fewest.groupby([pairs[name] for name in _PLACE], observed=True).transform("max")
    return pairs[fewest >= best.clip(1, 2)]


@dataclass(frozen=True)
class Experiment:
    """How the arms of `paired` answers are compared. Tables have the labels of `pooled`."""

    control: str
    adjusted: bool = False
    """Whether effects allow for the prior, as they can if it came before the arm was drawn."""
    pool: Sequence[str] = ()
    in_full: bool = True
    """Whether to add the Huber estimates, the learning rates and the arms' sizes."""

    def effects(
        self, pairs: pd.DataFrame, within: Sequence[str], base: str | None = None
    ) -> pd.DataFrame:
        """For each `variant` in each group of `within`: `estimate`, its test, and the `DETAILS`.

        `gap` is the effect in a `group` less that in the group `base`.
        """
        place = group_numbers(pairs, within)
        has_control = np.bincount(place, pairs["variant"] == self.control) > 0
        pairs = pairs[has_control[place]]
        if not (pairs["variant"] != self.control).any():
            return pd.DataFrame()
        lines, keys = Lines(pairs, within), [*within, "variant"]
        effects = lines.changes(adjusted=self.adjusted).less("variant", self.control)
        table = pooled(effects, self.pool).astype(dict.fromkeys(keys, str))
        if base is not None:
            gaps = pooled(effects.less("group", base), self.pool).astype(dict.fromkeys(keys, str))
            table = table.merge(gaps[keys].assign(**_named(gaps, "gap")), "left", keys)
        if not self.in_full:
            return table
        robust = lines.robust_changes(adjusted=self.adjusted)
        figures = {"huber": robust.less("variant", self.control)}
        if pairs["prior"].any():
            figures |= self._learning(lines.slopes())
        # Each has the places of the effects, so its rows come in their order.
        details = pooled(_side_by_side(figures), self.pool)
        for name in figures:
            table = table.assign(**_named(details[details["figure"] == name], name))
        table = table.merge(self._sizes(pairs, keys), "left", keys)
        return table.reindex(columns=list(dict.fromkeys([*table, *DETAILS, *GAPS])))

    def _learning(self, slopes: Estimates) -> dict[str, Estimates]:
        """The learning rate is one less the ratio of the arm's slope to the control's.

        Noise in the prior shrinks both slopes alike, so it leaves their ratio as it is. The error
        is by the delta method. Over a slope that may be zero, a ratio could be anything.
        """
        from scipy.sparse import csr_array  # It takes longer to import than a dry run takes.

        labels = slopes.places
        place = group_numbers(labels, labels.columns.drop("variant").tolist())
        is_control = (labels["variant"] == self.control).to_numpy(bool)
        arms = np.flatnonzero(~is_control)
        controls = np.flatnonzero(is_control)[place[arms]]
        tested = with_intervals(slopes.errors())
        is_exact = (tested["se"] == 0) & (tested["estimate"].abs() > ROUNDING)
        is_told = (is_exact | ((tested["se"] > 0) & (tested["p"] < ALPHA))).to_numpy()
        own, base = slopes.values[arms], np.where(is_told, slopes.values, np.nan)[controls]

        places = labels.take(arms).reset_index(drop=True)

        def of_arms(
            values: np.ndarray, of_own: float | np.ndarray, of_base: float | np.ndarray
        ) -> Estimates:
            """With errors as if it were `of_own` × the arm's slope + `of_base` × the control's."""
            rows = np.tile(np.arange(len(arms)), 2)
            factors = np.concatenate(
                [np.broadcast_to(each, len(arms)) for each in (of_own, of_base)]
            )
            terms = csr_array((factors, (rows, np.r_[arms, controls])), (len(arms), len(labels)))
            shifts, loads = terms @ slopes.shifts, terms.power(2) @ slopes.loads
            return Estimates(places, values, shifts, loads, slopes.prompts, slopes.overlap)

        return {
            "learning_rate": of_arms(
                1 - own / base, *np.nan_to_num([-1 / base, own / base**2], nan=1)
            ),
            "slope": of_arms(own, 1.0, 0.0),
            "control_slope": of_arms(slopes.values[controls], 0.0, 1.0),
        }

    def _sizes(self, pairs: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
        """How many respondents or meetings each arm has, for each model and for the pool."""
        unit = "cluster" if "cluster" in pairs else "unit"
        rows = pairs[[*keys, unit]].drop_duplicates().astype(dict.fromkeys(keys, str))
        rows = pd.concat([rows, rows[rows["model"].isin(self.pool)].assign(model=POOLED)])
        return rows.groupby(list(keys))[unit].nunique().reset_index(name="respondents")


def _side_by_side(figures: Mapping[str, Estimates]) -> Estimates:
    """As one, with the label `figure`, since pooling has a cost that hardly grows with its rows."""
    from scipy.sparse import vstack

    each = list(figures.values())
    places = [found.places.assign(figure=name) for name, found in figures.items()]
    return Estimates(
        pd.concat(places, ignore_index=True),
        np.concatenate([found.values for found in each]),
        vstack([found.shifts for found in each], "csr"),
        vstack([found.loads for found in each], "csr"),
        each[0].prompts,
        each[0].overlap,
    )


def _named(table: pd.DataFrame, name: str) -> dict[str, np.ndarray]:
    """The columns of one figure. Where it is missing, so is its test."""
    names = {"estimate": name} | {part: f"{name}_{part}" for part in _TEST}
    is_known = table["estimate"].notna().to_numpy()
    return {
        new: np.where(is_known, table[old].to_numpy(float), np.nan)
        for old, new in names.items()
        if new in (*DETAILS, *GAPS)
    }
