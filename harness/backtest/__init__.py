"""Forecasting methods over a range of vintages, each seeing only its own."""

from harness.backtest.results import Backtest
from harness.backtest.run import backtest

__all__ = ["Backtest", "backtest"]
