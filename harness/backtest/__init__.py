"""Forecasting methods over a range of vintages, each seeing only its own."""

from harness.backtest.panel_results import PanelBacktest
from harness.backtest.panel_run import backtest_panel
from harness.backtest.results import Backtest
from harness.backtest.run import backtest

__all__ = ["Backtest", "PanelBacktest", "backtest", "backtest_panel"]
