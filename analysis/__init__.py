"""Pure computation on pandas and numpy objects. Nothing here imports `harness`."""
