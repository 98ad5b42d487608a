"""Laying an example over a picture, and asking where they differ in a way that matters."""
