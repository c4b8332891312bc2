import pytest


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    """The page, its figures and the fits of statistical methods take seconds, and are not read."""
    monkeypatch.setattr("harness.report.write.page", lambda document: "")
    monkeypatch.setattr("harness.report.drawing.figure_files", lambda figure, stamp: {})
    monkeypatch.setattr("harness.report.methods.METHODS", ("last-year",))
    monkeypatch.setattr("harness.report.write.table_latex", lambda table, stamp: "")


@pytest.fixture
def no_report(monkeypatch):
    """For a test that needs none of the report's own tables."""
    monkeypatch.setattr("harness.report.run_report.write_report", lambda run, export: None)
