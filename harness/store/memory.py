"""What a run folder records on purpose. All else is derived again from the study, at each run."""

from typing import Literal, NamedTuple

from harness._util.settings import Settings
from harness.study.design import Variant
from harness.study.models import Model
from harness.study.personas import Persona

Unit = Literal["person", "document", "reading", "meeting"]
"""What is drawn into an arm. Format 2 drew each reading of a document by a person."""


class Asked(Settings):
    """What commands have asked for, whether or not its answers are in the results now."""

    vintages: list[str] = []
    live: list[str] | None = []
    """Those that were asked for as "latest". Format 2 did not say, which is None."""
    unkept: list[str] = []
    """The live vintages of format 2 whose data could not be recovered."""
    only: dict[str, list[str]] = {}
    """For a vintage at which a population was never asked whole, those who were."""
    models: dict[str, Model] = {}
    """As each was last defined, with the study's own first."""
    personas: dict[str, Persona | None] = {}
    """Those that the study does not list. One that a flag added is None, and is looked up again.
    One from another study that shares the folder is as that study defined it."""
    variants: dict[str, Variant] = {}
    """Those of other studies that share the folder."""


class Assignment(Settings):
    """One draw of respondents into numbered arms."""

    seed: int
    strata: list[str]
    unit: Unit
    namings: list[dict[str, Variant]]
    """Each set of variants that these arms have stood for, by number. The last is today's."""
    arms: dict[str, int]
    """By respondent."""
    factor: str = ""
    """For a factor's levels, its name when they were first drawn."""


class Draws(Settings):
    """Every draw that was ever made, so that undoing an edit finds its draw again."""

    samples: dict[str, list[str]] = {}
    """The ids in the order in which they were drawn, by the mark of what they were drawn from."""
    assignments: list[Assignment] = []


class Slot(NamedTuple):
    """Where a trial stands in a design, whatever its request."""

    model: str
    persona: str
    vintage: str
    variant: str
    turn: str
    rep: int


class Replacement(NamedTuple):
    """A trial that stands in for a paid answer, and that the user has not yet agreed to buy."""

    key: str
    slot: Slot
