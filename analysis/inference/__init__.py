"""The persona gap, and the tests of whether it is real."""
