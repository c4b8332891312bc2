"""What is derived from a run: tidy tables, caveats, files and terminal text."""
