"""LLM persona experiments in forecasting. docs/reference/python.md describes the API."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness._util.errors import HarnessError, InputError
from harness._util.shadowing import guard_analysis

if TYPE_CHECKING:
    from harness.api.costs import estimate
    from harness.api.pasting import export_prompts, import_answers
    from harness.api.prompts import render_prompt
    from harness.api.run import Run, drop_pending, open_run
    from harness.api.running import run_study
    from harness.api.starter import init_study
    from harness.study.design import Study
    from harness.study.files import load_study
    from harness.study.models import Model
    from harness.study.personas import Persona

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "Model": "study.models",
    "Persona": "study.personas",
    "Run": "api.run",
    "Study": "study.design",
    "drop_pending": "api.run",
    "estimate": "api.costs",
    "export_prompts": "api.pasting",
    "import_answers": "api.pasting",
    "init_study": "api.starter",
    "load_study": "study.files",
    "open_run": "api.run",
    "render_prompt": "api.prompts",
    "run_study": "api.running",
}
__all__ = [
    "HarnessError",
    "InputError",
    "Model",
    "Persona",
    "Run",
    "Study",
    "drop_pending",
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
