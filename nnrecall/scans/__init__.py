"""Telling ink from damage on a scanned or photographed page, with no model."""
