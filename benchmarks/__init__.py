"""Accuracy and speed, measured beside other programs: run `python -m benchmarks`."""
