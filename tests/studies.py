"""Small studies on the bundled data, and a look inside their run folders."""

import json
import subprocess
import sys
from pathlib import Path

from harness.study.answers.date import Date
from harness.study.answers.form import Form, Item

CLAUDE, GPT = "anthropic:claude-opus-5-5", "openai:gpt-6.2-sol"
ROOT = Path(__file__).resolve().parents[1]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def small_study(*lines, models=(GPT,), reps=2, vintages=("2021-04",)):
    """Writes study `s`, whose default run folder is runs/s."""
    head = f"models = {json.dumps(models)}\nreps = {reps}\nvintages = {json.dumps(vintages)}\n"
    return write("s.toml", 'extends = "pilot"\n' + head + "\n".join(lines))


def log_of(run="runs/s"):
    lines = Path(run, "calls.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def csv_files(run):
    files = {path.name: path.read_bytes() for path in Path(run, "results").glob("*.csv")}
    assert files, f"{run} has no results"
    return files


def start(arguments, **options):
    """The program in a process of its own."""
    code = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); from harness.cli.main import main; main()"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([sys.executable, "-c", code, *arguments.split()], **pipes, **options)


def paper_form(months, task="forecast"):
    """The form of an answer to the paper's question."""
    item = Item(question="inflation", field="forecast", periods=months, takes_tables=True)
    if task == "date":
        item = Item(question="inflation", field="month", answer=Date())
    return Form(explanation="explanation", task=task, items=(item,))
