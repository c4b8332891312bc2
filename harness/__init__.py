"""LLM persona experiments in forecasting. docs/python.md describes the API."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.errors import HarnessError, InputError
from harness.shadowing import guard_analysis

if TYPE_CHECKING:
    from harness.costs import estimate
    from harness.experiment import run_study
    from harness.models import Model
    from harness.pasting import export_prompts, import_answers
    from harness.personas import Persona
    from harness.plan import render_prompt
    from harness.run import Run, open_run
    from harness.starter import init_study
    from harness.study import Study
    from harness.study_files import load_study

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "Model": "models",
    "Persona": "personas",
    "Run": "run",
    "Study": "study",
    "estimate": "costs",
    "export_prompts": "pasting",
    "import_answers": "pasting",
    "init_study": "starter",
    "load_study": "study_files",
    "open_run": "run",
    "render_prompt": "plan",
    "run_study": "experiment",
}
__all__ = [
    "HarnessError",
    "InputError",
    "Model",
    "Persona",
    "Run",
    "Study",
    "estimate",
    "export_prompts",
    "import_answers",
    "init_study",
    "load_study",
    "open_run",
    "render_prompt",
    "run_study",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


guard_analysis()
