"""The report's sections on a population or an experiment."""
