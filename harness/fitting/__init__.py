"""The one driver that fits methods at vintages, for `compare`, `backtest` and `score`."""
