"""How often each diagnostic fires on each planted case: `python -m tests.inference.rates`.

With FRED-MD vintages in HARNESS_DATA, it also runs honest forecasters on real surprises.
"""

import os

import numpy as np
import pandas as pd

from analysis.inference.contrasts import contrast
from analysis.inference.leakage import findings, following, surprises
from analysis.methods import get_method
from tests.inference import simulate
from tests.inference.simulate import CASES, PAIR, PAPER_VINTAGES, YEARLY_VINTAGES
from tests.inference.verdicts import VERDICTS

PERSONAS = (*PAIR, "keywords-only", "experience-only")


def firing_rates(case, experiments):
    """How often each diagnostic fires at the paper's vintages, mostly surprised upward."""
    rng, responder = np.random.default_rng(list(CASES).index(case)), CASES[case]
    answers, slopes = [], []
    for number in range(experiments):
        facts, model = simulate.economy(rng, PAPER_VINTAGES, drift=3.0), [f"m{number}"]
        forecasts = simulate.forecasts(rng, responder, facts, PERSONAS, ("blind", "dated"), model)
        answers.append(simulate.answers_of(forecasts))
        recalls = simulate.forecasts(rng, responder, facts, ["neutral"], ["recall"], model)
        slopes.append(
            following(pd.concat([forecasts.query("variant == 'dated'"), recalls]), facts, PAIR)
        )
    answers, found = pd.concat(answers), findings(pd.concat(slopes))
    follows = (found.set_index("variant") == "follows").groupby("variant").mean()
    dated = answers[answers["variant"] == "dated"]

    def differs(*arguments):
        table = contrast(*arguments).query("model != 'all'")
        return (table.groupby("model")["p_holm"].min() < 0.05).mean()

    rates = {
        "gap": differs(dated, PAIR),
        "experience-only placebo": differs(dated, ("experience-only", "young")),
        "keywords-only placebo": differs(dated, ("keywords-only", "young")),
        "blind less dated": differs(answers, PAIR, ("blind", "dated")),
        "gap follows surprises": follows.loc["dated", "specific"],
        "every persona follows surprises": follows.loc["dated", "common"],
        "recall follows surprises": follows.loc["recall", "leakage"],
    }
    return pd.Series(rates)


def slope_coverage(experiments, vintages=YEARLY_VINTAGES, horizon=12):
    """The share of intervals that hold the planted slope, by series and scale."""
    rng = np.random.default_rng(10)
    responder = simulate.Responder(gap=0.6, common=0.2, specific=0.2)
    tables = []
    for _ in range(experiments):
        facts = simulate.economy(rng, vintages, horizon)
        tables.append(following(simulate.forecasts(rng, responder, facts, reps=2), facts, PAIR))
    slopes = pd.concat(tables).query("series != 'persona'").dropna(subset="p")
    truth = slopes["series"].map({"mean": 0.3, "gap": 0.2})
    inside = (slopes["ci_low"] <= truth) & (truth <= slopes["ci_high"])
    return inside.groupby([slopes["series"], slopes["scale"]]).mean()


def false_alarms_on_real_surprises(data):
    """Forecasters that see only their vintage, at each year's four vintages and in ten years."""
    from harness.data import DataFolder

    folder, rng = DataFolder(data, offline=True), np.random.default_rng(11)
    years = range(2000, 2025)
    months = [f"{year}{vintage[4:]}" for year in years for vintage in PAPER_VINTAGES]
    histories = {
        month: folder.vintage(month, series=["CPIAUCSL"]).history("CPIAUCSL", None)
        for month in [*months, "2026-02"]
    }
    outcomes = histories.pop("2026-02").inflation

    def facts_of(method):
        forecast = get_method(method)
        paths = {month: forecast(h, 12 - h.origin.month % 12) for month, h in histories.items()}
        return surprises(paths, outcomes)

    facts = facts_of("arma")
    honest = {name: facts_of(name) for name in ("last-year", "mn", "similarity", "tvp-ar")}
    designs = {
        "one year": [[year] for year in years],
        "ten years": [rng.choice(years, 10, replace=False) for _ in range(100)],
    }
    rows = []
    for design, draws in designs.items():
        for draw in draws:
            for own in honest.values():
                asked = own[own["vintage"].str[:4].astype(int).isin(draw)]
                forecasts = simulate.forecasts(rng, CASES["true gap"], asked)
                slopes = following(forecasts, facts, PAIR).query("series != 'persona'")
                fired = slopes.set_index(["series", "scale"])["finding"] == "follows"
                fired = fired.unstack().assign(either=lambda table: table.any(axis=1))
                rows.append(fired.assign(design=design))
    return pd.concat(rows).groupby(["design", "series"]).mean()


if __name__ == "__main__":
    print(pd.DataFrame({case: firing_rates(case, 200) for case in CASES}).round(3).to_string())
    print("\nCoverage, ten yearly vintages", slope_coverage(1000).round(3), sep="\n")
    paper = slope_coverage(1000, PAPER_VINTAGES, None)
    print("\nCoverage, the paper's vintages", paper.round(3), sep="\n")
    for name, (rate, *cases) in VERDICTS.items():
        print(name, *[f"{rate(np.random.default_rng(0), case, 100):.0%}" for case in cases])
    if data := os.environ.get("HARNESS_DATA"):
        print("\nFalse alarms on real surprises", false_alarms_on_real_surprises(data), sep="\n")
