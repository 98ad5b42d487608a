"""Pictures, labels and model files: the only code that touches the disk."""
