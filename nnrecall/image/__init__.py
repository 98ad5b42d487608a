"""Ink and paper, poses and descriptors: arrays in, arrays out."""
