import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.studies import GPT, ROOT, small_study, write


def python(*arguments, path=()):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *path])}
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)


@pytest.mark.parametrize("package", ["harness", "analysis"])
def test_a_package_has_at_most_ten_loose_modules(package):
    assert len(list((ROOT / package).glob("[!_]*.py"))) <= 10


def test_help_loads_nothing_heavy(workspace):
    done = python("-X", "importtime", "-m", "harness", "--help")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"pandas", "numpy", "pydantic", "openai", "anthropic", "jinja2"}


def test_a_users_analysis_file_is_passed_over_or_named(workspace):
    write("analysis.py", "raise SystemExit('the wrong analysis')")
    assert python("-m", "harness", "prompt", "--study", "pilot").returncode == 0
    assert "analysis.py hides" in python("-c", "import harness").stderr


def test_a_provider_and_a_method_from_another_package(server, tmp_path):
    plugin = tmp_path / "site"
    write(plugin / "extra-1.dist-info/METADATA", "Name: extra\nVersion: 1")
    write(
        plugin / "extra-1.dist-info/entry_points.txt",
        "[persona_harness.providers]\nmine = extra:Mine\n"
        "[persona_harness.methods]\ntwo = extra:two",
    )
    write(
        plugin / "extra.py",
        """
import pandas as pd
from analysis.methods.base import Forecast
from harness.providers.openai_chat import OpenAIChat

class Mine(OpenAIChat):
    def parameters(self, model, schema):
        return super().parameters(model, schema) | {"user": "plugged in"}

def two(history, horizon):
    return Forecast(pd.Series(2.0, history.months_ahead(horizon)))
""",
    )
    small_study(models=[GPT.replace("openai", "mine")], reps=1)
    done = python("-m", "harness", "run", "--study", "s.toml", "--no-report", path=[str(plugin)])
    assert done.returncode == 0, done.stderr
    assert [call.body["user"] for call in server.calls] == ["plugged in"] * 3
    command = "-m harness compare --source bls --vintage 2021-01 --method two --format csv"
    assert "\ntwo,2," in python(*command.split(), path=[str(plugin)]).stdout


def test_every_package_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    required = [*project["dependencies"], "distributed"]  # The extra `dask` brings that one.
    declared = {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in required}
    imported = set()
    for path in (*ROOT.glob("harness/**/*.py"), *ROOT.glob("analysis/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
                imported.add(name.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "harness", "analysis"}
    assert "pandas" in imported
    packages = packages_distributions()
    for name in imported:
        providers = {each.lower().replace("_", "-") for each in packages.get(name, [name])}
        assert providers & declared, name
