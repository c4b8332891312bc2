import pytest


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    """The page, its figures and the fits of statistical methods take seconds, and are not read."""
    monkeypatch.setattr("harness.report.write.page", lambda document: "")
    monkeypatch.setattr("harness.report.drawing.figure_files", lambda figure, stamp: {})
    monkeypatch.setattr("harness.report.methods.METHODS", ("last-year",))
