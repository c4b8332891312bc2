"""CPU time to read FRED-MD vintages, beside pandas. Takes its files from HARNESS_DATA."""

import time
from collections.abc import Callable

import pandas as pd

from harness.data import DataFolder

TWO = ["CPIAUCSL", "OILPRICEx"]
TEN = [*TWO, "UNRATE", "INDPRO", "PAYEMS", "M2SL", "FEDFUNDS", "GS10", "PPICMM", "HOUST"]


def main() -> None:
    folder = DataFolder(offline=True)
    months = folder.available()[:302]
    if not months:
        raise SystemExit("Set HARNESS_DATA to a data folder with FRED-MD vintages.")

    def with_pandas(month: str, names: list[str] | None) -> object:
        wanted = names and ["sasdate", *names]
        return pd.read_csv(folder.file("fred-md", month), skiprows=[1], usecols=wanted)

    def seconds(read: Callable[[str, list[str] | None], object], names: list[str] | None) -> float:
        times = []
        for _ in range(3):
            start = time.process_time()
            for month in months:
                read(month, names)
            times.append(time.process_time() - start)
        return min(times)

    whole = seconds(with_pandas, None)
    print(f"| {len(months)} vintages | Ours, checked and hashed | `read_csv` | with `usecols` |")
    print("| --- | --- | --- | --- |")
    for label, names in [("2 series", TWO), ("10 series", TEN), ("All series", None)]:
        ours = seconds(lambda month, series: folder.vintage(month, series=series), names)
        picked = seconds(with_pandas, names) if names else whole
        print(f"| {label} | {ours:.2f} s | {whole:.2f} s | {picked:.2f} s |")


if __name__ == "__main__":
    main()
