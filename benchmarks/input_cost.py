"""What each design pays for input, against the least that prompt caching allows.

    python benchmarks/input_cost.py [--only NAME]... [--model NAME]...
                                    [--inspect PYTHON] [--edsl PYTHON]

Every run is a fresh process at the default concurrency, on the server in benchmarks/billing. The
answers are simulated. A call takes 10 to 30 simulated seconds, at 100 times real speed.

NAME is a design (shuffled, turns, arms), a built-in study, "designs" or "studies". Studies that
need FRED-MD read the folder in HARNESS_DATA. A peer runs only if PYTHON names the interpreter of
its own environment. It is held to the limit of our prompts, since the work is the same.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from billing import Account, BillingServer
from peers import cache_designs as made_up

HERE = Path(__file__).resolve().parent
MODELS = {
    "claude": "anthropic:claude-opus-5-5",
    "gpt": "openai:gpt-6.2-sol",
    "openrouter": "openrouter:anthropic/claude-opus-5.5",
    "responses": "openai-responses:gpt-6.1-sol",
    "mistral": "mistral:mistral-medium-latest",
}
PEOPLE = """
vintages = ["2021-10"]
reps = 1
[population]
file = "people.csv"
id = "id"
text = "{{ text }}"
[documents]
path = "documents.csv"
"""
NUMBER = f'[question.expected]\ntext = "{made_up.NUMBER}"\n'
TURN = '[[turn]]\nname = "%s"\ntext = "%s"\nask = ["expected"]\n'
FIRST_TURN = '[[turn]]\nname = "prior"\nask = ["expected"]\n'
SHUFFLED = f"""{PEOPLE}
[question.expected]
text = "{made_up.CHOICE}"
answer = "choice"
choices = {json.dumps(made_up.CHOICES)}
shuffle = true
"""
TURNS = f'system = ["persona"]{PEOPLE}{NUMBER}{FIRST_TURN}' + "".join(
    TURN % (f"news-{number}", news) for number, news in enumerate(made_up.NEWS)
)
ARMS = (
    f'control = "arm-0"\nsystem = ["persona"]{PEOPLE}{NUMBER}{FIRST_TURN}'
    + TURN % ("posterior", "{{ values.news }}")
    + "".join(
        f'[variants.arm-{i}]\nvalues.news = "{news}"\n' for i, news in enumerate(made_up.ARMS)
    )
)
# For each: its respondents and its study.
DESIGNS = {
    "shuffled": (made_up.RESPONDENTS, SHUFFLED),
    "turns": (made_up.TALKERS, TURNS),
    "arms": (made_up.RESPONDENTS, ARMS),
}
STUDIES = sorted(path.stem for path in (HERE.parent / "studies").glob("*.toml"))
PEERS = ("inspect", "edsl")
PEER_MODELS = ("claude", "gpt", "openrouter")


class RunError(Exception):
    pass


def billed(command: list[str], folder: str) -> dict[str, Account]:
    """Each model's account, after a run on a server of its own."""
    with BillingServer() as server:
        variables = os.environ | server.variables
        command = [part.replace("{url}", server.url) for part in command]
        done = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)
    if done.returncode or server.refused:
        raise RunError(f"{done.stdout[-500:]}{done.stderr[-1500:]}{server.refused[:1] or ''}")
    return {name: server.accounts[spec.partition(":")[2]] for name, spec in MODELS.items()}


def ours(name: str, models: list[str]) -> dict[str, Account]:
    with tempfile.TemporaryDirectory() as folder:
        study, specs = name, [MODELS[model] for model in models]
        if name in DESIGNS:
            study, (people, text) = "study.toml", DESIGNS[name]
            rows = "".join(f'r{i},"{made_up.persona(i)}"\n' for i in range(people))
            files = {
                study: f"models = {json.dumps(specs)}\n{text}",
                "people.csv": f"id,text\n{rows}",
                "documents.csv": f"date,text\n2021-09-01,{made_up.DOCUMENT}\n",
            }
            for file, content in files.items():
                Path(folder, file).write_text(content, encoding="utf-8")
        flags = ["--study", study, "--max-cost", "5000", "--no-report"]
        flags += [f"--model={spec}" for spec in specs]
        return billed([sys.executable, "-m", "harness", "run", *flags], folder)


def theirs(peer: str, python: str, design: str, model: str, setting: str) -> Account:
    with tempfile.TemporaryDirectory() as folder:
        driver = str(HERE / "peers" / f"run_{peer}_cache.py")
        common = ["{url}/v1", "0", "0", folder]
        python = str(Path(python).absolute())
        return billed([python, driver, *common, design, MODELS[model], setting], folder)[model]


def show(name: str, model: str, tool: str, account: Account, limit: float) -> None:
    calls = len(account.calls)
    print(
        f"| {name} | {model} | {tool} | {calls:,} | {account.uncached // calls:,} "
        f"| {account.uncached / limit:.2f} | {account.paid / limit:.2f} |",
        flush=True,
    )


def main() -> None:
    groups = {"designs": list(DESIGNS), "studies": STUDIES}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=[*groups, *DESIGNS, *STUDIES])
    parser.add_argument("--model", action="append", choices=MODELS)
    parser.add_argument("--inspect", metavar="PYTHON")
    parser.add_argument("--edsl", metavar="PYTHON")
    options = parser.parse_args()
    models = options.model or list(PEER_MODELS)
    peers = {peer: python for peer in PEERS if (python := getattr(options, peer))}
    if data := os.environ.get("HARNESS_DATA"):
        os.environ["HARNESS_DATA"] = str(Path(data).resolve())
    print("| Study | Model | Tool | Calls | Tokens a call | No cache / limit | Paid / limit |")
    print("| --- | --- | --- | ---: | ---: | ---: | ---: |")
    failed = []
    for name in (name for only in options.only or groups for name in groups.get(only, [only])):
        if not data and name in STUDIES and needs_downloads(name):
            print(f"| {name} | | Skipped: set HARNESS_DATA to a folder with its data | | | | |")
            continue
        try:
            accounts = ours(name, models)
        except RunError as error:
            print(f"{name} did not run. {error}", file=sys.stderr)
            failed.append(name)
            continue
        for model in models:
            limit = accounts[model].limit
            show(name, model, "persona-harness", accounts[model], limit)
            if name not in DESIGNS or model not in PEER_MODELS:
                continue
            for peer, python in peers.items():
                for setting in ("default", "tuned"):
                    account = theirs(peer, python, name, model, setting)
                    show(name, model, f"{peer}, {setting}", account, limit)
    if failed:
        sys.exit(f"These did not run: {', '.join(failed)}.")


def needs_downloads(study: str) -> bool:
    return study not in ("households", "information", "information-local", "local", "pilot")


if __name__ == "__main__":
    main()
