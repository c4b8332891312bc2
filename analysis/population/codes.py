"""How a code is spelled. The reader of a population and its groups look up labels by it."""


def code_text(value: object) -> str:
    """A value as a person would write it: `4` for 4.0."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)
