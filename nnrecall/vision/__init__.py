"""Thresholds, alignment, strokes and line splitting: arrays in, arrays out."""
