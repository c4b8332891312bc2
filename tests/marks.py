"""Which tests are slow, by their place and their fixtures. `-m "not slow"` runs the others."""

from fnmatch import fnmatchcase

# Patterns for the start of a test's id, after `tests/`. A test of any of these kinds is also slow.
KINDS = {
    "browser": ("report/test_browser.py", "report/test_firefox.py", "report/test_run_to_page.py"),
    "tex": (
        "paper/test_methods.py::test_the_pilot",
        "report/test_latex.py::*_within_the_margins",
        "report/test_document.py::test_text_stays_text_in_latex",
        "*::test_*_compile",
        "report/test_run_report.py::test_names_stay_text_in_exports",
    ),
    "kill": (
        "runner/test_crashes.py::test_2400_trials",
        "runner/test_crashes.py::test_a_signal",
        "runner/test_crashes.py::test_ctrl_c",
        "runner/test_batches.py::test_a_restart",
        "study/test_conversations.py::test_a_kill",
    ),
    "recipe": ("test_recipes.py", "study/test_examples.py::test_an_example_runs"),
    "slow": (
        "backtest/test_resume.py",
        "backtest/test_workers.py",
        "experiment/test_folders.py",
        "experiment/test_pasting.py",
        "experiment/test_pilot.py",
        "inference/test_leakage.py::test_slope_intervals_cover",
        "inference/test_studies.py",
        "methods/test_no_look_ahead.py",
        "ml/test_parallel.py",
        "ml/test_forecasts.py::test_the_manual",
        "paper/",
        "replicate/",
        "report/test_findings.py",
        "report/test_questions.py",
        "report/test_run_report.py",
        "scoring/test_score.py",
        "test_layout.py",
    ),
}
# Whole studies, and the publishers' files.
SLOW_FIXTURES = {"server", "shared_data", "pilot", "risky_run", "conversing"}


def marks_of(test):
    """The names of the marks that a collected test should have."""
    name = test.nodeid.removeprefix("tests/")
    marks = {
        kind
        for kind, patterns in KINDS.items()
        if any(fnmatchcase(name, f"{pattern}*") for pattern in patterns)
    }
    if marks or SLOW_FIXTURES.intersection(test.fixturenames):
        marks.add("slow")
    return marks
