"""What a model holds: examples, their indexes and fitted engines, and how it is stored."""
