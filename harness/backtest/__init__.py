"""Forecasting methods over a range of vintages, each seeing only its own."""

from harness.backtest.results import Backtest
from harness.backtest.run import backtest, backtest_panel

__all__ = ["Backtest", "backtest", "backtest_panel"]
