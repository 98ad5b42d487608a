"""Restore, classify and read bitmaps with classic neural networks."""

__version__ = "0.1.0"
