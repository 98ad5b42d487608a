"""Draws seven-segment displays, and trains the display reader's net on nothing else."""
