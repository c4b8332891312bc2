"""LLM persona experiments in forecasting."""
