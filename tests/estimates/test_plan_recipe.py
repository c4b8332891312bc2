"""The manual's way from a trial run through `plan` to the full study."""

import random
import re
from collections import Counter

import pytest

import harness
from tests.manual import blocks, commands
from tests.studies import write

DOLLARS = r" *\$[0-9.]+"


@pytest.mark.recipe
def test_from_a_trial_run_to_the_full_study(cli, server, no_results):
    seen = Counter()

    def respond(call):
        """The same noise in whatever order the calls come."""
        seen[call.prompt] += 1
        return call.answer(round(random.Random(f"{call.prompt}{seen[call.prompt]}").gauss(3, 1), 2))

    server.respond = respond
    own = blocks("docs/cost.md")
    start = [title for _, title, _ in own].index("gap.toml")
    study, trial, shown, full = (text for *_, text in own[start : start + 4])
    write("gap.toml", study)
    run, plan = commands(trial)
    assert cli(f"{run} --no-report").status == 0
    # Price lists change, so the dollars are held to the bill below.
    printed = cli(plan).out
    assert re.sub(DOLLARS, "", printed) == re.sub(DOLLARS, "", shown), printed

    before = harness.open_run("runs/gap")
    [row] = before.plan(detect=0.5).itertuples()
    assert cli(f"{commands(full)[0]} --no-report").status == 0
    after = harness.open_run("runs/gap")
    assert (after.study.reps, server.count) == (row.need, 32 + row.calls)
    assert after.spent - before.spent == pytest.approx(row.cost, rel=0.1)
