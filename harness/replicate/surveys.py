"""What people expected and attended to, from the publishers' own files."""

import pandas as pd

from analysis import surveys
from harness.data import surveys as files
from harness.replicate.findings import Findings, Score
from harness.replicate.inputs import Inputs
from harness.replicate.plots import REALIZED, over_time
from harness.replicate.years import YEAR, between, in_year, year_mean
from harness.report import style
from harness.report.document import Block, Figure, Table
from harness.report.published import published
from harness.report.style import Key

_AGES = {
    "over_60": Key("over 60", style.VERMILION),
    "40_to_60": Key("40 to 60", style.GREY, line=":"),
    "under_40": Key("under 40", style.BLUE, line="--"),
}


def professionals(inputs: Inputs) -> Findings:
    """The mean and spread of the professionals' forecasts in each quarter."""
    forecasts = files.spf(inputs.folder)["CPI2"]
    year = pd.period_range(f"{YEAR}Q1", periods=4, freq="Q", name="survey")
    quarters = surveys.spf_by_quarter(forecasts).reindex(year)
    note = "The mean of the four surveys' forecasts for their own quarter."
    scores = {"spf": Score(surveys.spf_year_mean(forecasts, YEAR), note)}
    scores |= {f"spf-iqr-{n}": Score(iqr) for n, iqr in enumerate(quarters["iqr"], start=1)}
    caption = "Survey of Professional Forecasters (Philadelphia Fed): this quarter's CPI, percent."
    return Findings([Table("spf", caption, quarters.reset_index())], scores)


def households(inputs: Inputs) -> Findings:
    """Households' expectations and uncertainty, by age."""
    expected, unsure = files.sce(inputs.folder), files.sce(inputs.folder, "uncertainty")
    gap = surveys.age_gap(expected)
    surer = -surveys.age_gap(unsure)
    scores = {
        "sce-gap-before": Score(between(gap, 2013, 2019).mean()),
        "sce-gap-2024": Score(year_mean(gap, 2024)),
        "sce-uncertainty": Score(
            surer.median(),
            f"The SCE's median from {surer.index[0]} to {surer.index[-1]}. The over-60s are surer "
            f"in {(surer > 0).mean():.0%} of those months, but by 1 to 2 points in "
            f"{surer.between(1, 2).mean():.0%}.",
        ),
    }
    if in_year(gap).notna().all():
        old, young = in_year(expected["over_60"]), in_year(expected["under_40"])
        spread = unsure.reindex(old.index)
        months = (spread["over_60"] == spread.min(axis=1)).sum()
        scores |= {
            "sce-over_60": Score(old.iloc[1]),
            "sce-under_40": Score(young.iloc[1]),
            "sce-mid-year": Score(old.iloc[6]),
            "sce-under_40-highest": Score(young.max(), f"In {young.idxmax()}."),
            "sce-ordering": Score(float((old > young).all())),
            "sce-gap": Score((old - young).max(), f"In {(old - young).idxmax()}."),
            "sce-uncertainty-2021": Score(
                float(spread["over_60"].mean() == spread.mean().min()),
                f"Over the year as a whole, and in {months} of its months.",
            ),
        }
    panels = [
        over_time(
            {key: expected[age] for age, key in _AGES.items()},
            "Expected",
            "Median expected inflation, percent",
        ),
        over_time({REALIZED: gap}, "Over 60 less under 40", "Gap in medians, percentage points"),
        over_time(
            {key: unsure[age] for age, key in _AGES.items()},
            "Uncertainty",
            "Uncertainty, percentage points",
        ),
    ]
    caption = "Survey of Consumer Expectations (New York Fed): inflation a year ahead, by age."
    table = expected.join(gap).reindex(in_year(gap).index).reset_index(names="month")
    medians = Table("sce", f"Median expectations in {YEAR}, in percent.", table, folded=True)
    return Findings([Figure("sce", caption, panels, list(_AGES.values())), medians], scores)


def supply_chains(inputs: Inputs) -> Findings:
    """Pressure on supply chains at the end of 2020."""
    pressure = files.gscpi(inputs.folder)
    high = pressure[pressure > 4]
    note = "Ours is from the New York Fed's current file, and each release revises the past."
    if len(high):
        note += f" There it first passes 4 in {high.index[0]}."
    score = Score(
        float(in_year(pressure, YEAR - 1).iloc[-1]),
        note,
        cause="Perhaps revisions: ours is today's.",
    )
    panel = over_time({REALIZED: between(pressure, 2018, 2023)}, unit="Index, standard deviations")
    caption = "The Global Supply Chain Pressure Index (New York Fed), as revised."
    return Findings([Figure("gscpi", caption, [panel])], {"gscpi": score})


def oil(inputs: Inputs) -> Findings:
    """The two episodes side by side."""
    inflation, price = inputs.realized(), inputs.vintage(inputs.outcomes).series("OILPRICEx")
    eras = {"1970s": (1972, 1981), "2020s": (2018, 2023)}
    key = Key("oil", style.ORANGE)
    panels = [
        *(over_time({REALIZED: between(inflation, *e)}, f"CPI, {n}") for n, e in eras.items()),
        *(
            over_time({key: between(price, *e)}, f"Oil, {n}", "Oil price, dollars a barrel")
            for n, e in eras.items()
        ),
    ]
    return Findings([Figure("oil", "Inflation and the price of oil.", panels, height=1.9)])


def attention(inputs: Inputs) -> Findings:
    """The user's series of attention to inflation, such as Google Trends."""
    table = files.attention(inputs.folder)
    panels = [
        over_time({REALIZED: between(s, 2019, 2023)}, str(n), "Attention, in the file’s units")
        for n, s in table.items()
    ]
    return Findings([Figure("attention", "Attention to inflation, monthly means.", panels)])


def institutions(inputs: Inputs) -> Findings:
    """The figures that no public file lets us compute again."""
    cited = published().query("topic == 'Institutions'")
    scores = dict.fromkeys(cited.index, Score(note="Cited from the paper."))
    scores["fomc-wording"] = Score(note="The paper's index of sentiment is not among the data.")
    caption = f"Forecasts of {YEAR}, averaged over the year's releases. Cited, not computed."
    table = cited.drop("fomc-wording")[["figure", "value", "unit", "source"]]
    blocks: list[Block] = [Table("institutions", caption, table)]
    for month in inputs.folder.available("cbo"):
        if month.startswith(str(YEAR)):
            projected = surveys.fourth_quarter_inflation(files.cbo(inputs.folder, month), YEAR)
            found = f"The CBO's {month} workbook gives {projected:.2f}, fourth quarter on fourth."
            scores["cbo"] = Score(note=f"{scores['cbo'].note} {found}")
            blocks.append(found)
    return Findings(blocks, scores)
