"""Names that a study refers to before any data are read."""

DEFAULT_STATE = "OILPRICEx"
"""The kernel's state variable: FRED-MD's oil price."""

SOURCES = ("fred-md", "bls", "own")
