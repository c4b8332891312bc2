"""Errors, periods, files and settings, which every layer uses."""
