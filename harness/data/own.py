"""How a user describes a series of their own."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class OwnSeries(BaseModel):
    """A monthly series in a CSV file or workbook. It counts as revised data, never real-time."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    path: Path
    column: str | None = None
    """Needed when the file has several."""
    lag: int = Field(default=1, ge=0, le=12)
    """Months until publication: with 1, vintage 2021-04 sees up to 2021-03."""
    kind: Literal["level", "rate"] = "level"
    """As a state variable, a level enters by its annualized growth and a rate as it stands."""
    sheet: str | None = None
    """Needed when several sheets hold such a table."""
    dates: Literal["month-first", "day-first"] | None = None
    """Needed when the file does not settle what 01/02/2021 means."""
    decimal: Literal[".", ","] | None = None
    """Needed when the file does not settle what 1,234 means."""
