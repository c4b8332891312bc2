"""What a run loses to a server that turns calls away, at the default concurrency.

    python benchmarks/throttle.py

The loopback server takes 0.1 s for an answer, and its answers are simulated. Times run from the
first call to the last.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness
from tests.server import Call, Http, Server, error

CALLS = 600
Respond = Callable[[Call], Http | None]


def at_random(share: float) -> Respond:
    dice = random.Random(0)
    return lambda call: (
        error(429, headers={"retry-after-ms": "50"}) if dice.random() < share else None
    )


def steady(per_second: float, says_when: bool) -> Respond:
    """A bucket that refills evenly, and holds a quarter of a second's calls."""
    level, filled = 1.0, time.monotonic()

    def respond(call: Call) -> Http | None:
        nonlocal level, filled
        level, filled = min(level + (call.at - filled) * per_second, per_second / 4), call.at
        if level >= 1:
            level -= 1
            return None
        wait = {"retry-after-ms": f"{1000 * (1 - level) / per_second:.0f}"}
        return error(429, headers=wait if says_when else {})

    return respond


def measure(respond: Respond, calls: int = CALLS) -> tuple[float, float]:
    """Seconds taken, and calls turned away for each answer."""
    with Server(respond, latency=0.1) as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(server.env)
        study = Path(folder, "study.toml")
        study.write_text('extends = "pilot"\nmodels = ["openai:gpt-6.2-sol"]', encoding="utf-8")
        options = {"vintages": ["2021-04"], "reps": calls // 3, "report": False}
        run = harness.run_study(study, out=Path(folder, "run"), **options)
        assert run.complete
        return server.calls[-1].at - server.calls[0].at, server.count / calls - 1


if __name__ == "__main__":
    base, _ = measure(at_random(0))
    print("| The server | Result | Calls turned away for each answer |\n| --- | --- | ---: |")
    seconds, refused = measure(at_random(1 / 3))
    name = "Turns away a random third, and asks for a wait of 50 ms"
    print(f"| {name} | {seconds / base:.2f} times as long as with none | {refused:.2f} |")
    for rate, says_when in ((40, True), (10, True), (40, False)):
        seconds, refused = measure(steady(rate, says_when), rate * 9)
        name = (
            f"Allows {rate} a second, and {'says' if says_when else 'does not say'} when to retry"
        )
        print(f"| {name} | {9 / seconds:.0%} of the allowed rate | {refused:.2f} |")
