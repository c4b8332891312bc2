"""Defaults that the command line shows without loading the library."""

DEFAULT_CONCURRENCY = 8
MAX_CONCURRENCY = 1000
DEFAULT_MAX_COST = 20.0
