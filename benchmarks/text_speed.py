"""CPU seconds for the text indicators, on simulated answers of 250 words.

The answers are the pilot's labelled sentences, shuffled, with other figures and a tenth of the
words moved about, so that few sentences occur twice.
"""

import csv
import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from analysis.text import score_texts
from analysis.text.vader import vader_score
from harness.wordlists import load

LABELS = Path(__file__).resolve().parents[1] / "tests" / "text" / "model_labels.csv"
SIZES = (60, 2_400, 24_000)
WORDS = 250


def simulated_answers(count: int) -> list[str]:
    with LABELS.open(encoding="utf-8", newline="") as file:
        pool = [row["text"] for row in csv.DictReader(file)]
    draw = random.Random(count)
    answers = []
    for _ in range(count):
        text = re.sub(
            r"\d+\.\d", lambda _: f"{draw.uniform(0, 20):.2f}", " ".join(draw.sample(pool, 25))
        )
        words = text.split()[:WORDS]
        for place in draw.sample(range(len(words)), len(words) // 10):
            words[place] = draw.choice(words)
        answers.append(" ".join(words))
    return answers


def all_indicators(answers: list[str]) -> object:
    return score_texts(answers, load().matcher)


def vader_alone(answers: list[str]) -> object:
    return list(map(vader_score, answers))


def seconds(work: Callable[[list[str]], object], answers: list[str]) -> float:
    """CPU time in a new process, so that no cache is warm."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_timed, work, answers).result()


def _timed(work: Callable[[list[str]], object], answers: list[str]) -> float:
    start = time.process_time()
    work(answers)
    return time.process_time() - start


def main() -> None:
    print("| Answers | All indicators (s) | Of which VADER (s) |\n| --- | --- | --- |")
    for size in SIZES:
        answers = simulated_answers(size)
        every, vader = (seconds(work, answers) for work in (all_indicators, vader_alone))
        print(f"| {size:,} | {every:.2f} | {vader:.2f} |")


if __name__ == "__main__":
    main()
