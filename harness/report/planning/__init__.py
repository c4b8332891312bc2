"""From a small run to the size and the cost of the full study."""
