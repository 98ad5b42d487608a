"""Draws the pictures that the shipped nets learn from, and trains the nets on them."""
