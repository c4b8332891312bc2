"""How a user describes a series of their own."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from harness._util.settings import Month, Settings
from harness.data.names import Frequency
from harness.data.settings import TableSettings


def _listed(months: object) -> object:
    return months.split(",") if isinstance(months, str) else months


Months = Annotated[tuple[Month, ...], BeforeValidator(_listed)]


class Meaning(Settings):
    """What a user knows of a series. Each setting settles one doubt about it."""

    kind: Literal["level", "rate", "index"] = "level"
    """As a state variable, a level enters by its annualized growth and a rate as it stands. An
    index is a level that is taken for one even if it looks like a rate."""
    frequency: Frequency | None = None
    """Needed when the file repeats a quarter's or a year's value for each month."""
    adjusted: bool | None = None
    """Whether the publisher has adjusted it for the seasons. By default a test decides."""
    shocks: Months = ()
    """The months in which a jump is real."""
    rebased: Months = ()
    """The first month on each new base. The parts are linked there."""


class OwnSeries(TableSettings, Meaning):
    """A series in a CSV file or workbook. It is real-time only if the file holds editions."""

    path: Path
    lag: int = Field(default=1, ge=0, le=12)
    """Months from a period's last until publication: with 1, vintage 2021-04 sees up to 2021-03."""
