"""Simulated vintages in FRED-MD's layout."""

import numpy as np
import pandas as pd

from harness.backtest import backtest

VINTAGES = [*(f"2000-{month:02d}" for month in range(1, 13)), "2001-07"]
MONTHS = pd.period_range("1970-01", "2001-06", freq="M")


def inflation(vintage):
    """Each vintage revises every month by its own constant, which shows whose data were used."""
    rates = (
        3 + np.random.default_rng(1).normal(size=len(MONTHS)) + np.sin(np.arange(len(MONTHS)) / 9)
    )
    return pd.Series(rates + VINTAGES.index(vintage) / 10, MONTHS)[: pd.Period(vintage, "M") - 1]


def write_vintages(folder):
    (folder / "fred-md").mkdir(parents=True)
    for vintage in VINTAGES:
        write_vintage(folder, vintage)
    return folder


def write_vintage(folder, vintage, edit=lambda table: table):
    rates = inflation(vintage)
    oil = np.exp(np.random.default_rng(2).normal(0, 0.05, len(rates)).cumsum())
    table = edit(pd.DataFrame({"CPIAUCSL": np.exp(rates.cumsum() / 1200), "OILPRICEx": oil}))
    table.index = table.index.strftime("%m/01/%Y")
    header, rows = table.to_csv(index_label="sasdate", lineterminator="\n").split("\n", 1)
    text = f"{header}\nTransform:{',6' * table.shape[1]}\n{rows}"
    (folder / "fred-md" / f"{vintage}.csv").write_text(text, encoding="utf-8")


def run(data, methods=("arma", "last-year"), last="2000-07", **options):
    return backtest("2000-01", last, methods, data_dir=data, **options)


def countries(count=6):
    """Monthly inflation with a slow swing that all countries share, as AAA, BBB and so on."""
    rng = np.random.default_rng(4)
    shared = 3 + 2 * np.sin(np.arange(len(MONTHS)) / 20)
    names = [3 * chr(ord("A") + at % 26) + "X" * (at // 26) for at in range(count)]
    return pd.DataFrame(shared[:, None] + rng.normal(0, 1.5, (len(MONTHS), count)), MONTHS, names)


def levels_of(rates):
    return 50 * np.exp(rates.cumsum() / 1200)


def write_panel(path, rates, edit=lambda levels: levels):
    """In the World Bank's layout: a row for each country, and a column for each month."""
    table = edit(levels_of(rates)).T
    table.columns = table.columns.strftime("%Y%m")
    table.insert(0, "Indicator Type", "Index")
    path.parent.mkdir(exist_ok=True)
    table.to_csv(path, index_label="Country Code")
    return path
