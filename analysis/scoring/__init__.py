"""Forecasts set against outcomes."""
