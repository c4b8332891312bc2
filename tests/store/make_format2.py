"""How the folders in format2/ were made. Their answers are simulated, and they are never remade.

git worktree add OLD 009a536 && cd format2 && PYTHONPATH=OLD python ../make_format2.py
"""

import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pandas as pd

import harness
from tests.server import Say, Server
from tests.studies import CLAUDE, GPT, start, write

README = """\
# Run folders of format 2

Commit 009a536 wrote these folders, through `../make_format2.py`. They are never made again.

Every answer is simulated by `tests/server.py`, and none came from the model that it names. The
people, the price indices and the benchmark's forecasts are made up.

`NAME.toml` is the study of `runs/NAME`, and `NAME-results/` holds the tables that the release gave.
`batch-collected-results/` holds those that it gave once the open batches had come back.
`server.json` holds the server's batches, and `shuffled-requests.json` the requests of that study.
"""
PEOPLE = """vintages = ["2021-10"]
reps = 1
system = ["persona"]
population.file = "people.csv"
population.id = "id"
population.weight = "weight"
population.text = "You are {{ age }} years old, and you {{ owner }} your home."
population.labels.owner = { 0 = "rent", 1 = "own" }"""
EXPERIMENT = """
[question.expected]
text = "What rate of inflation do you expect over the next 12 months, in percent?"
bounds = [-25, 100]

[[turn]]
name = "prior"
ask = ["expected"]

[[turn]]
name = "posterior"
text = "{{ values.news }} Now answer again."
ask = ["expected"]

[variants.control]
values.news = "The United States has 50 states."

[variants.target]
values.news = "The Federal Reserve aims for inflation of 2% a year."
"""
PRICES = """personas = []
reps = 2
outcomes = "latest"

[data]
source = "own"
region = "Ruritanian"
own.cpi = { path = "FILE", column = "cpi" }

[question.cpi]
series = "cpi"
label = "CPI inflation"
horizons = [0, 1]
"""
STUDIES = {
    "arms": f"""models = ["{GPT}"]
assign = "random"
strata = ["owner"]
{PEOPLE}
population.sample = 8
{EXPERIMENT}""",
    "shuffled": f"""models = ["{CLAUDE}", "{GPT}"]
{PEOPLE}
population.sample = 4

[question.expected]
text = "How will prices change over the next 12 months?"
answer = "choice"
shuffle = true
choices = {{ "Go down" = -1, "Stay the same" = 0, "Rise a little" = 2, "Rise a lot" = 6 }}
""",
    "scored": f"""models = ["{GPT}"]
vintages = ["2023-01", "2023-04", "2023-07"]
{PRICES.replace("FILE", "prices.csv")}""",
    "live": f"""models = ["{GPT}"]
vintages = ["latest"]
{PRICES.replace("FILE", "live-prices.csv")}""",
    "batch": f"""models = ["{CLAUDE}", "{GPT}"]
{PEOPLE}
population.sample = 3
{EXPERIMENT}""",
}


class HoldsSecondTurns(Server):
    """Batches of first turns end at once, and those of second turns stay out."""

    holding = True

    def _view(self, batch):
        self.hold_batches = self.holding and "Now answer again" in json.dumps(batch["requests"])
        return super()._view(batch)


def write_inputs():
    write("README.md", README)
    for name, text in STUDIES.items():
        write(f"{name}.toml", f'description = "Made-up data and simulated answers."\n{text}')
    draw = random.Random(2)
    people = [f"made-up-{n:02},{1 + n % 3 / 2},{20 + 3 * n},{n % 2}\n" for n in range(1, 17)]
    write("people.csv", "id,weight,age,owner\n" + "".join(people))
    months = pd.period_range("2012-01", "2024-04", freq="M", name="month")
    growth = pd.Series([1 + draw.gauss(0.0025, 0.0015) for _ in months], months, name="cpi")
    prices = (100 * growth.cumprod()).round(3)
    prices.to_csv("prices.csv")
    forecasts = [
        f"cpi,{month},{month + ahead},{draw.gauss(3, 0.5):.1f}\n"
        for month in pd.PeriodIndex(["2023-01", "2023-04", "2023-07"], freq="M")
        for ahead in (0, 1)
    ]
    write("consensus.csv", "question,vintage,period,value\n" + "".join(forecasts))
    return prices


def keep_results(run, name):
    Path(name).mkdir()
    for path in Path(run, "results").glob("*.csv"):
        shutil.move(path, name)
    shutil.rmtree(Path(run, "results"))


assert Path(harness.__file__).is_relative_to(os.environ["PYTHONPATH"]), harness.__file__
prices = write_inputs()

with HoldsSecondTurns(lambda call: Say("No numbers.") if call.serial == 3 else None) as server:
    os.environ.update(server.env)
    assert harness.run_study("arms.toml", report=False).complete

    server.calls.clear()
    assert harness.run_study("shuffled.toml", report=False).complete
    write("shuffled-requests.json", json.dumps([call.body for call in server.calls]))

    scored = harness.run_study("scored.toml", report=False)
    scored.score(["arma", "consensus.csv"])

    # The file's last month decides the vintage: April's file ends in March, and May's in April.
    prices[:"2024-03"].to_csv("live-prices.csv")
    assert harness.run_study("live.toml", report=False).complete
    prices["2023-06"] = round(prices["2023-06"] + 0.2, 3)
    prices.to_csv("live-prices.csv")
    live = harness.run_study("live.toml", report=False)
    assert set(live.answers["vintage"]) == {"2024-04", "2024-05"}

    process = start("run --study batch.toml --batch --no-report")
    while len(server.batches) < 4:
        assert process.poll() is None, process.communicate()
        time.sleep(0.1)
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    process.communicate()
    held = {"url": server.url, "batches": server.batches, "files": server.files}
    write("server.json", json.dumps(held))

    server.holding, bought = False, server.count
    shutil.copytree("runs/batch", "collected")
    assert harness.run_study("batch.toml", out="collected", report=False).complete
    assert server.count == bought
    keep_results("collected", "batch-collected-results")
    shutil.rmtree("collected")

for run in Path("runs").iterdir():
    (run / ".lock").unlink(missing_ok=True)
    keep_results(run, f"{run.name}-results")
