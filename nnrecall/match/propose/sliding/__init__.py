"""Proposing where in a larger picture an example may lie. Nothing here says what is sure."""
